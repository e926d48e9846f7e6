import type { ToolCall } from "../protocol/call.js";
import { secretId } from "../protocol/ids.js";
import type { ModelReply } from "../protocol/model.js";

/** A reply fit for the history: each call has an id of its own, and a finish of no known kind counts as cut off. */
export function tidyReply(reply: Partial<ModelReply>): ModelReply {
  if (typeof reply !== "object" || reply === null)
    throw new TypeError("A model's generate() must resolve to { text, calls, finish }.");
  const finish = reply.finish === "stop" || reply.finish === "refused" ? reply.finish : "truncated";
  const ids = new Set<string>();
  const calls = (reply.calls ?? []).map((call): ToolCall => {
    // Nine letters and digits fit every provider's rule for an id.
    const id = typeof call.id === "string" && call.id !== "" && !ids.has(call.id) ? call.id : secretId().slice(0, 9);
    ids.add(id);
    if (finish === "truncated") return { ...call, id, truncated: true };
    return id === call.id ? call : { ...call, id };
  });
  return { text: reply.text ?? "", calls, finish, usage: reply.usage, native: reply.native };
}
