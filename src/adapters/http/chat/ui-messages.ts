// A thread as the AI SDK's `UIMessage`s: for each turn the user's message, and one reply that holds all its steps.
// This file alone decides what a browser may see.
import {
  type AskedPause,
  type CallView,
  deriveKey,
  isForCaller,
  type MessageView,
  type ThreadView,
} from "../../../core.js";
import type { ContentPart } from "../../../protocol/call.js";
import { type OkResult, textOf, type ToolResult } from "../../../protocol/result.js";

type Approval = { id: string; requestReason?: string };

type ToolState =
  | { state: "input-available" }
  | { state: "approval-requested"; approval: Approval }
  | { state: "output-denied"; approval: Approval & { approved: false } }
  | { state: "output-available"; output: unknown }
  | { state: "output-error"; errorText: string };

/** The SDK's client runs, and sends again, every call that is not `providerExecuted`. */
export type ToolPart = ToolState & { type: string; toolCallId: string; input: unknown; providerExecuted: boolean };
export type TextPart = { type: "text"; text: string; state?: "done" };
type FilePart = { type: "file"; mediaType: string; url: string };

type UserMessage = { id: string; role: "user"; parts: (TextPart | FilePart)[] };
/** It has no `step-start` parts, since the client can change a call only while it is in the message's last step. */
export type Reply = {
  id: string;
  role: "assistant";
  parts: (TextPart | ToolPart)[];
  metadata?: { status: ThreadView["status"] };
};

export type UiTurn = {
  runId: string;
  /** How many of its steps are stored. */
  steps: number;
  content: ContentPart[];
  user: UserMessage;
  reply: Reply;
  /** The pauses that the caller was asked, by the `toolCallId` of the part that shows each. */
  asked: Map<string, { pause: AskedPause; isCallOver: boolean }>;
};

export function turnsOf({ messages, status }: ThreadView): UiTurn[] {
  const turns: UiTurn[] = [];
  for (const message of messages) {
    if (message.role === "user") turns.push(turnOf(message));
    if (message.role !== "assistant") continue;
    const turn = turns.at(-1) as UiTurn;
    turn.steps = message.step;
    if (message.text !== "") turn.reply.parts.push({ type: "text", text: message.text, state: "done" });
    for (const call of message.calls) addCall(turn, call);
  }
  const latest = turns.at(-1);
  if (latest && status !== "done" && status !== "paused") latest.reply.metadata = { status };
  return turns;
}

export function uiMessagesOf(view: ThreadView): (UserMessage | Reply)[] {
  return turnsOf(view).flatMap(({ user, reply }) =>
    reply.parts.length > 0 || reply.metadata ? [user, reply] : [user],
  );
}

function turnOf({ id, runId, key, content }: Extract<MessageView, { role: "user" }>): UiTurn {
  const parts = content.map((part): TextPart | FilePart =>
    part.type === "text"
      ? { type: "text", text: part.text }
      : { type: "file", mediaType: part.mediaType, url: `data:${part.mediaType};base64,${part.data}` },
  );
  const reply: Reply = { id: `${id}-reply`, role: "assistant", parts: [] };
  return { runId, steps: 0, content, user: { id: key ?? id, role: "user", parts }, reply, asked: new Map() };
}

/** The call's own part, and one for each question or nested call that it put to the caller. */
function addCall({ reply, asked }: UiTurn, call: CallView): void {
  const { toolCallId, result, waiting, isRepeat, ranWith } = call;
  // A repeat asks again where the user is looking, except for a client call, which the browser would run twice.
  const pauses = call.asked.filter((pause) => isForCaller(pause) && !(isRepeat && pause.kind === "client"));
  const own = pauses.findLast(({ isNested }) => !isNested);
  const isCallOver = result !== undefined;

  let state: ToolState = { state: "input-available" };
  if (own && (own.isOpen || own.decision?.approved === false)) state = stateOfPause(own, toolCallId);
  else if (result) state = stateOfResult(result);
  else if (waiting) state = { state: "output-available", output: { waiting } };
  const name = own?.name ?? result?.name ?? call.name;
  const input = own?.decision?.input ?? own?.input ?? ranWith ?? parsed(call.arguments);
  reply.parts.push(partOf(toolCallId, name, input, state, own));
  if (own) asked.set(toolCallId, { pause: own, isCallOver });

  for (const pause of pauses.filter(({ isNested }) => isNested)) {
    const id = `${toolCallId}-${publicIdOf(pause, toolCallId)}`;
    const { kind, message, schema } = pause;
    const [tool, shown] = kind === "question" ? ["ask_user", { message, schema }] : [pause.name, pause.input];
    reply.parts.push(partOf(id, tool, shown, stateOfPause(pause, id), pause));
    asked.set(id, { pause, isCallOver });
  }
}

function partOf(toolCallId: string, name: string, input: unknown, state: ToolState, pause?: AskedPause): ToolPart {
  const isForBrowser = pause?.isOpen === true && pause.kind !== "approval";
  return { type: `tool-${name}`, toolCallId, input, providerExecuted: !isForBrowser, ...state };
}

/** Names a pause in one part. Its own id would let the holder answer it wherever the application takes such ids. */
export function publicIdOf({ id }: AskedPause, toolCallId: string): string {
  return deriveKey("shown", id, toolCallId).slice(0, 12);
}

function stateOfPause(pause: AskedPause, toolCallId: string): ToolState {
  const { kind, isOpen, answer, decision, message } = pause;
  const approval = { id: publicIdOf(pause, toolCallId), ...(message !== undefined && { requestReason: message }) };
  if (isOpen) return kind === "approval" ? { state: "approval-requested", approval } : { state: "input-available" };
  if (decision?.approved === false) return { state: "output-denied", approval: { ...approval, approved: false } };
  if (decision) return { state: "output-available", output: { approved: true } };
  if (answer && !answer.error) return { state: "output-available", output: answer.value };
  return { state: "output-error", errorText: answer?.error?.message ?? "This no longer waits for an answer." };
}

function stateOfResult(result: ToolResult): ToolState {
  return result.status === "ok"
    ? { state: "output-available", output: outputOf(result) }
    : { state: "output-error", errorText: textOf(result) };
}

/** What the model got: as a value where that is a value's JSON, as parts where it holds media, and else as text. */
function outputOf(result: OkResult): unknown {
  if (result.ui !== undefined) return result.ui;
  if (result.content.some(({ type }) => type !== "text")) return result.content;
  return typeof result.artifact === "string" ? textOf(result) : parsed(textOf(result));
}

function parsed(sent: string | object): unknown {
  try {
    return typeof sent === "string" ? JSON.parse(sent) : sent;
  } catch {
    return sent;
  }
}
