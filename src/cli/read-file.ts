import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { UsageError } from "./exit.js";
import { messageOf } from "./text.js";

const REASONS: Record<string, string> = {
  ENOENT: "there is no such file",
  EISDIR: "it is a folder",
  EACCES: "permission is denied",
  ERR_ENCODING_INVALID_ENCODED_DATA: "it is not UTF-8 text. Save it as UTF-8",
};

export function labelOf(file: string): string {
  return file === "-" ? "standard input" : file;
}

/** The text of a file, or of standard input for `-`. */
export async function readText(file: string): Promise<string> {
  if (file === "-" && process.stdin.readableEnded) throw new UsageError("Only one file can be standard input.");
  try {
    const bytes = await (file === "-" ? buffer(process.stdin) : readFile(file));
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch (cause) {
    const reason = REASONS[(cause as NodeJS.ErrnoException).code ?? ""] ?? messageOf(cause);
    throw new UsageError(`Cannot read ${labelOf(file)}: ${reason}.`, { cause });
  }
}

export async function readJson(file: string): Promise<unknown> {
  const text = await readText(file);
  if (text.trim() === "") throw new UsageError(`Cannot read ${labelOf(file)}: it is empty.`);
  try {
    return JSON.parse(text);
  } catch (cause) {
    throw new UsageError(`Cannot read ${labelOf(file)}: it is not JSON. ${faultIn(text, messageOf(cause))}`, { cause });
  }
}

function faultIn(text: string, message: string): string {
  if (/^(data|event):/.test(text)) return "It is a stream of events: save the finished reply instead.";
  const [, fault, position] = /^(.*?)(?: in JSON)? at position (\d+)/s.exec(message) ?? [];
  if (fault === undefined) return message.replace(/, (.*) is not valid JSON$/s, " in $1").replace(/\s+/g, " ");
  const lines = text.slice(0, Number(position)).split("\n");
  return `${fault} at line ${lines.length}, column ${(lines.at(-1) as string).length + 1}.`;
}
