import { canonicalJson } from "../../protocol/canonical-json.js";
import { isRecord } from "../../protocol/json.js";
import type { Config, Reply } from "./reply.js";

/** A graph with a checkpointer may enter a tool's node again, and only such a graph can pause. */
export function isCheckpointed({ configurable }: Config): boolean {
  return Boolean(configurable?.["__pregel_checkpointer"]);
}

/**
 * Names one call in one thread. A resume from an earlier checkpoint forks the thread and gets a new task id, so the
 * ids of the messages, which a fork keeps, come first.
 */
export function idsOf({ configurable, metadata, toolCall, state }: Config, found: Reply | undefined): string[] {
  // These ids find calls that are already stored, so they must not change. Use the reply only if it is in `messages`.
  const given: unknown = isRecord(state) ? state.messages : state;
  const reply = Array.isArray(given) && given.includes(found?.message) ? found : undefined;
  const origin = reply?.message.id ? [reply.previous?.id, reply.message.id] : configurable?.["__pregel_task_id"];
  const path = metadata?.["langgraph_path"] as unknown[] | undefined;
  // Two calls of one reply can be alike in everything. Each has a task of its own, or else its place in the reply.
  const hasOwnTask = path?.[0] === "__pregel_push";
  const place = hasOwnTask ? path[1] : reply?.message.tool_calls?.findIndex(({ args }) => args === toolCall?.args);
  return [
    "langgraph",
    canonicalJson([configurable?.["thread_id"], origin, place, toolCall?.id, toolCall?.name, toolCall?.args]),
  ];
}

const latestCalls = new WeakMap<object, Promise<unknown>>();

/**
 * LangGraph matches answers to a task's interrupts by their order alone, and `ToolNode` runs a reply's calls at once
 * in one task. So that no call takes another's answer, each interrupts only once those before it have ended.
 */
export function inTurn<T>({ configurable }: Config, run: (turn: Promise<unknown>) => Promise<T>): Promise<T> {
  const task = (configurable?.["__pregel_scratchpad"] ?? {}) as object;
  const turn = latestCalls.get(task) ?? Promise.resolve();
  const running = run(turn);
  const ended = turn.then(() => running.catch(passOnInterrupt));
  // The last call's end has nobody waiting for it.
  ended.catch(() => {});
  latestCalls.set(task, ended);
  return running;
}

function passOnInterrupt(thrown: unknown): void {
  if ((thrown as { is_bubble_up?: boolean } | undefined)?.is_bubble_up) throw thrown;
}
