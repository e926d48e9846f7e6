import type { ToolCall } from "../protocol/call.js";
import { canonicalJson } from "../protocol/canonical-json.js";
import type { ToolResult } from "../protocol/result.js";

const LIMIT = 4;

/** Notices a model that keeps making one failing call. */
export class Repeats {
  #failures = new Map<string, number>();
  /** Set once a call has failed too often. */
  error: Error | undefined;

  count(calls: readonly ToolCall[], results: readonly ToolResult[]): void {
    const before = this.#failures;
    // Progress wipes the slate, except for the calls that failed again beside it.
    const after = results.some(({ status }) => status === "ok") ? new Map<string, number>() : new Map(before);
    for (const [position, result] of results.entries()) {
      if (result.status !== "error") continue;
      const { name, arguments: sent } = calls[position] as ToolCall;
      const which = `${name} ${typeof sent === "string" ? sent : canonicalJson(sent)}`;
      const count = (before.get(which) ?? 0) + 1;
      after.set(which, count);
      if (count >= LIMIT) {
        this.error = new Error(
          `The model repeated a failing call to "${result.name}" (${result.error.code}) ${count} times, so the run was stopped.`,
        );
      }
    }
    this.#failures = after;
  }
}
