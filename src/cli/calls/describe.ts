import { inspect } from "node:util";
import type { ContentPart } from "../../protocol/call.js";
import type { Pause, PauseKind } from "../../protocol/pause.js";
import type { ToolResult } from "../../protocol/result.js";
import { indent, messageOf, paint, printable, printableLine, shorten } from "../text.js";

const MARKS = { ok: ["green", "✓"], error: ["red", "✗"], pending: ["yellow", "…"] } as const;

/** What a call wants at each kind of pause, to follow its tool's name. */
export const WISHES: Record<PauseKind, string> = {
  approval: "needs approval",
  question: "has a question",
  event: "waits for an event",
  client: "waits for its result from a client",
};

/** Arguments, or what a tool reported, cut to part of a line. */
export function glimpse(value: unknown, length = 100): string {
  let text: string;
  try {
    text = typeof value === "string" ? value : (JSON.stringify(value) ?? "");
  } catch {
    text = inspect(value);
  }
  return printableLine(shorten(text, length).replace(/\s+/g, " "));
}

/** An input in full: whoever approves it must see all of it. */
export function wholeInput(input: unknown): string {
  const line = JSON.stringify(input);
  return printable(line.length <= 76 ? line : JSON.stringify(input, undefined, 2));
}

export function statusOf(result: ToolResult): string {
  return result.status === "error" ? result.error.code : result.status;
}

/** The name, status and time of a call that has ended. */
export function headline(result: ToolResult, duration: number): string {
  const [colour, mark] = MARKS[result.status];
  const time = duration < 1000 ? `${Math.max(1, Math.round(duration))} ms` : `${(duration / 1000).toFixed(1)} s`;
  const details = paint("dim", result.replayed ? `replayed  ${time}` : time);
  const name = paint("bold", printableLine(result.name));
  return `${paint(colour, mark)} ${name}  ${paint(colour, statusOf(result))}  ${details}`;
}

/** What the model would read. */
export function contentOf(result: ToolResult): string {
  if (result.status === "pending") return result.pauses.map((pause) => waitOf(result.name, pause)).join("\n");
  return printable(result.content.map(partAsText).join("\n"));
}

function waitOf(caller: string, { name, kind, message }: Pause): string {
  const isOwnApproval = kind === "approval" && name === caller;
  const wait = isOwnApproval ? "It waits for approval, and has not run." : `"${name}" ${WISHES[kind]}.`;
  return printable(message === undefined ? wait : `${wait} ${message}`);
}

function partAsText(part: ContentPart): string {
  return part.type === "text" ? part.text : `[${part.mediaType}, ${Buffer.byteLength(part.data, "base64")} bytes]`;
}

export function repairsOf(result: ToolResult): string | undefined {
  if (result.status !== "ok" || result.repairs.length === 0) return undefined;
  const repairs = result.repairs.map(({ kind, path }) => kind.replaceAll("_", " ") + (path && ` at ${path}`));
  return `repaired: ${glimpse(repairs.join(", "), 200)}`;
}

/** What a tool threw, which its author needs and the model is never told. */
export function causeOf(result: ToolResult): string | undefined {
  if (result.status !== "error" || result.error.cause === undefined) return undefined;
  const { code, cause } = result.error;
  if (code !== "unexpected_error" && code !== "outcome_unknown" && code !== "invalid_output") return undefined;
  return indent(printable(`cause, hidden from the model: ${messageOf(cause)}`));
}
