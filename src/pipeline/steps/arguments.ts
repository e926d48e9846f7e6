import type { Reading } from "../../protocol/arguments.js";
import type { Awaitable } from "../../protocol/awaitable.js";
import { CallError } from "../../protocol/errors.js";
import type { Issue, ToolResult } from "../../protocol/result.js";
import type { Call } from "../call.js";
import { failure, textByPolicy } from "../results.js";
import { abortedOf, within } from "../waiting.js";

export function readArguments(call: Call): Awaitable<ToolResult | undefined> {
  if (call.request.truncated) {
    const message = `The call to "${call.name}" was cut off before it was complete, so it did not run. Send it again, shorter if you can.`;
    return refuse(call, "truncated_arguments", message);
  }
  return readInput(call, call.request.arguments);
}

/** Reads what the model sent, or what middleware changed it to. */
export function readInput(call: Call, sent: unknown): Awaitable<ToolResult | undefined> {
  const { signals } = call.lineage;
  const aborted = abortedOf(signals);
  if (aborted) throw aborted;
  const reading = call.tool.reader.read(sent, call.entry.settings);
  if (!(reading instanceof Promise)) return accept(call, reading);
  return within(reading, signals, call.patience, "its arguments to be checked").then((read) => accept(call, read));
}

function accept(call: Call, reading: Reading): ToolResult | undefined {
  if (!reading.ok) return refuse(call, reading.code, reading.message, reading.issues);
  const isFirst = call.sent === undefined;
  if (isFirst) call.sent = reading.json;
  call.repairs = isFirst ? reading.repairs : [...call.repairs, ...reading.repairs];
  call.input = reading.json;
  call.parsed = reading.value;
  return undefined;
}

function refuse(
  call: Call,
  code: "invalid_arguments" | "truncated_arguments",
  message: string,
  issues?: Issue[],
): ToolResult {
  const text = textByPolicy(call, code, () => new CallError(code, message, { issues, callId: call.callId }));
  return failure(call, code, text ?? message, issues);
}
