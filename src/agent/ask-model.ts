import type { Lineage } from "../pipeline/frame.js";
import type { ToolCall } from "../protocol/call.js";
import { secretId } from "../protocol/ids.js";
import type { Delta, Model, ModelReply, ModelRequest } from "../protocol/model.js";
import { within } from "../protocol/waiting.js";
import { announce } from "./events.js";

/** Asks the model, and sends the pieces of its reply as events of the step. */
export async function askModel(
  model: Model,
  { system, messages, tools, toolChoice }: Omit<ModelRequest, "signal" | "onDelta">,
  lineage: Lineage,
  stepId: string,
): Promise<ModelReply> {
  const { signals, listeners } = lineage;
  let isOver = false;
  const onDelta = (delta: Delta): void => {
    if (!isOver) announce(lineage, { type: "model_delta", id: stepId, delta });
  };
  try {
    const reply = model.generate({
      system,
      messages,
      tools,
      ...(toolChoice && { toolChoice }),
      signal: signals[0],
      onDelta: listeners.length > 0 ? onDelta : undefined,
    });
    // A model that ignores its signal must not hold up an abort.
    return tidyReply(await (signals.length > 0 ? within(reply, signals, Infinity) : reply));
  } finally {
    isOver = true;
  }
}

/** A reply fit for the history: each call has an id of its own, and a finish of no known kind counts as cut off. */
function tidyReply(reply: Partial<ModelReply>): ModelReply {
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
