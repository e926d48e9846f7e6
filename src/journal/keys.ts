import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";

const encoder = new TextEncoder();

/** One short, opaque key from several parts. Stored records are found by it, so its form can never change. */
export function deriveKey(...parts: readonly (string | number)[]): string {
  return bytesToHex(sha256(encoder.encode(JSON.stringify(parts))).subarray(0, 16));
}

/** The key of a worker's record of a queued call, where the caller may hold the call's own key in the same store. */
export function workerKeyOf(key: string): string {
  return deriveKey("worker", key);
}

/** The key of an agent's run. */
export function runKeyOf(actor: string, runId: string): string {
  return deriveKey("run", actor, runId);
}

export function threadKeyOf(actor: string, agent: string, threadId: string): string {
  return deriveKey("thread", actor, agent, threadId);
}

/** The run id of a thread's turn. It holds the thread's key, so that whatever knows the run can find the thread. */
export function turnIdOf(threadKey: string, name: string): string {
  return `turn-${threadKey}-${name}`;
}

/** The key of the thread that a run is a turn of, if it is one. */
export function threadKeyIn(runId: string): string | undefined {
  return /^turn-([0-9a-f]{32})-[0-9a-f]{16}$/.exec(runId)?.[1];
}

/** The key of the run of an agent that is called as a tool. */
export function nestedRunKeyOf(callKey: string): string {
  return deriveKey("nested run", callKey);
}

/** The key of a nested call or a step. `path` names its place below the outermost call, whose own path is empty. */
export function keyAt(rootKey: string, path: string): string {
  return path === "" ? rootKey : deriveKey(rootKey, path);
}
