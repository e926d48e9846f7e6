// The calls that wait while a thread goes on: their stand-in results, their repeats, and their late outcomes.
import type { CallHandle } from "../../journal/call-handle.js";
import type { RecordHandle } from "../../journal/handle.js";
import { type AnyRecord, isOpen } from "../../journal/records.js";
import { inputThatRan } from "../../journal/unknown-outcomes.js";
import { allPausesAt, stillOpenPausesAt } from "../../journal/waiting-calls.js";
import { withDefaults } from "../../pipeline/defaults.js";
import type { Call } from "../../pipeline/frame.js";
import { withInput } from "../../pipeline/layers/arguments.js";
import { LINEAGE, type Parent, union } from "../../pipeline/lineage.js";
import type { Outcome } from "../../pipeline/outcome.js";
import { frameOf, runCall } from "../../pipeline/pipeline.js";
import { findTarget, prepareCall } from "../../pipeline/prepare.js";
import { rawInputOf } from "../../pipeline/recording.js";
import { pending } from "../../pipeline/results.js";
import type { ToolCall } from "../../protocol/call.js";
import { canonicalJson } from "../../protocol/canonical-json.js";
import type { ModelReply } from "../../protocol/model.js";
import type { Pause, PauseKind } from "../../protocol/pause.js";
import type { ToolResult } from "../../protocol/result.js";
import { ignore } from "../../protocol/waiting.js";
import type { LateEntry, RunEntry, WaitingCall } from "../entries.js";
import type { Driver } from "../driver.js";
import type { ThreadHistory } from "./history.js";
import { toolCallIdOf } from "./ids.js";

type InStore = Pick<RecordHandle<AnyRecord>, "store" | "patience">;

/** Whether the person in the chat, or their browser, can answer it. */
export function isForCaller({ kind, from }: Pause): boolean {
  return kind === "approval" ? from === "caller" : kind !== "event";
}

/** The pauses of a call that can still be answered. */
function openPausesAt({ store, patience }: InStore, key: string): Promise<Pause[]> {
  return allPausesAt(store, key, patience, (pause, state) => state === "waiting" && !pause.isPassed && isOpen(pause));
}

/** What a call waits for. One that has been answered and not yet resumed gives its last pause. */
export async function pausesAt(thread: InStore, key: string): Promise<Pause[]> {
  const open = await openPausesAt(thread, key);
  return open.length > 0 ? open : (await allPausesAt(thread.store, key, thread.patience)).slice(-1);
}

/** When a call next needs attention: at the first expiry of its pauses, or at once if it can go on. */
export async function dueAtOf({ store, patience }: InStore, key: string): Promise<number> {
  const pauses = await stillOpenPausesAt(store, key, patience).catch(ignore);
  return pauses?.reduce((first, { expiresAt }) => Math.min(first, expiresAt), Infinity) ?? 0;
}

/** The waiting call that this one repeats: the same tool with the same input, after repairs and defaults. */
export async function repeatedBy(call: Call, waiting: readonly WaitingCall[]): Promise<WaitingCall | undefined> {
  const candidates = waiting.filter(({ request }) => request.name === call.name);
  if (candidates.length === 0 || call.refusal || call.request.truncated) return undefined;
  async function formsOf(given: unknown): Promise<string[]> {
    const frame = await withInput(frameOf(call), given);
    // A default that a function makes differs each time, so the input as sent counts too.
    return frame.fault ? [] : [frame.input, (await withDefaults(frame)).input].map((input) => canonicalJson(input));
  }
  const own = await formsOf(call.request.arguments);
  for (const candidate of candidates) {
    if ((await formsOf(candidate.request.arguments)).some((form) => own.includes(form))) return candidate;
  }
  return undefined;
}

/** Gives a repeat the pauses of the call that it repeats. It runs nothing, even if those have just been answered. */
export async function join(thread: InStore, call: Call, { key }: WaitingCall): Promise<Outcome | undefined> {
  const pauses = await pausesAt(thread, key);
  if (pauses.length === 0) return undefined;
  return runCall({ ...call, isKeyed: false, refusal: { kind: "paused", result: pending(call, pauses), wrote: "no" } });
}

const AWAITED: Record<PauseKind | "resume", string> = {
  approval: "approval",
  question: "the user's answer to a question",
  event: "an event from outside",
  client: "the user's application to run it",
  resume: "its turn to go on",
};

/** The entry that closes the open step. */
export function standInsFor(history: ThreadHistory, nameOf: (request: ToolCall) => string): RunEntry {
  const { turn, step, reply, partial, barred } = history;
  const runId = turn?.runId as string;
  const calls: WaitingCall[] = [];
  const results: ToolResult[] = [];
  for (const [position, sent] of (reply as ModelReply).calls.entries()) {
    const earlier = partial[position];
    if (earlier && earlier.status !== "pending") continue;
    const name = earlier?.name ?? nameOf(sent);
    const waiting = earlier?.pauses[0]?.kind ?? "resume";
    const text =
      `The call to "${name}" has no outcome yet: it waits for ${AWAITED[waiting]}. Do not make it again, and do not ` +
      "say that it is done. Its outcome will come in a later message.";
    results.push({
      callId: sent.id,
      name,
      status: "ok",
      content: [{ type: "text", text }],
      artifact: { waiting },
      repairs: [],
    });
    // What kept the call from running in its step must also hold when it is taken up later.
    const mayRun = reply?.finish !== "refused" && !barred?.includes(position);
    calls.push({
      key: history.keyAt(position),
      id: toolCallIdOf(runId, step, position),
      position,
      request: mayRun ? { ...sent, name } : { ...sent, name, unreadable: `The call to "${name}" did not run.` },
      expiresAt: earlier?.approval.expiresAt,
    });
  }
  return { type: "standIns", calls, results };
}

/** Takes a waiting call through the pipeline again. Gives an entry if it ended. */
export async function resumeWaiting(
  { agent, run, context, lineage }: Driver,
  actor: string,
  { key, id, request, expiresAt = Infinity }: WaitingCall,
): Promise<{ call: Call; outcome: Outcome; entry?: LateEntry }> {
  const untrusted = union(lineage.untrusted, run.history.untrusted);
  const parent: Parent = { id: lineage.parentId as string, [LINEAGE]: { ...lineage, untrusted } };
  const call = prepareCall(
    findTarget(agent.box, request, context),
    request,
    { context, parent },
    { key, past: "resumed", mustExist: expiresAt < Date.now(), isKeyRandom: true, isLastResume: true, actor, run },
  );
  const outcome = await runCall(call);
  if (outcome.kind === "paused" || outcome.kind === "stopped") return { call, outcome };
  const record = (call.handle as CallHandle).seen?.record;
  const input = record ? inputThatRan(record) : rawInputOf(call);
  return { call, outcome, entry: { type: "late", key, id, input, results: [outcome.result] } };
}
