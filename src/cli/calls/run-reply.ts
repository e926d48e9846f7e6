import { requestOf } from "../../protocol/approval.js";
import { loadTools } from "../load-tools.js";
import type { CallingOptions } from "../options.js";
import { print, printJson } from "../output.js";
import { readJson } from "../read-file.js";
import { readReply } from "../reply/read-reply.js";
import { count, paint } from "../text.js";
import { advice, Session } from "./session.js";

export type RunOptions = CallingOptions & { strict?: boolean };

export async function runReply(file: string, replyFile: string, options: RunOptions): Promise<void> {
  const saved = await readJson(replyFile);
  const loaded = await loadTools(file, options);
  const reply = readReply(saved, replyFile, loaded, options.strict === true);
  const session = new Session(file, loaded, options);
  const key = session.isKept ? (options.key ?? reply.key()) : undefined;
  const results = await session.run((shared) => loaded.box.executeAll(reply.calls, { ...shared, key }));

  const pauses = results.flatMap((result) => (result.status === "pending" ? result.pauses : []));
  const approvals = pauses.filter(({ kind }) => kind === "approval").map(requestOf);
  // A provider refuses a turn that lacks a result, so a paused one prints nothing that could be sent.
  if (options.json) printJson(pauses.length > 0 ? { status: "paused", approvals, pauses } : reply.answer(results));
  else if (results.length === 0) print("The reply has no tool calls.");
  else if (results.length > 1) print(paint("dim", `\n${count(results.length, "call")}: ${tally(results)}`));

  if (key !== undefined && results.some(({ replayed }) => replayed)) {
    advice("Calls that had run before were replayed from the store. To run them anew, pass a new --key.");
  }
  session.advise(results, "then run this reply again");
}

function tally(results: readonly { status: string }[]): string {
  return Object.entries({ ok: "ok", error: "failed", pending: "pending" })
    .map(([status, word]) => [results.filter((result) => result.status === status).length, word] as const)
    .flatMap(([number, word]) => (number > 0 ? `${number} ${word}` : []))
    .join(", ");
}
