import type { Reading } from "../../protocol/arguments.js";
import { CallError } from "../../protocol/errors.js";
import type { Issue } from "../../protocol/result.js";
import { abortedOf, within } from "../../protocol/waiting.js";
import type { Frame, Layer } from "../frame.js";
import { type Outcome, refused } from "../outcome.js";
import { patienceOf } from "../render.js";
import { failure, refusalFrom, textByPolicy } from "../results.js";

/** Reads what the model sent. A fault only marks the frame, since the call may have run before under another schema. */
export const readArguments: Layer = {
  async run(frame, next) {
    if (frame.refusal) return next(frame);
    if (frame.request.truncated) {
      const message = `The call to "${frame.name}" was cut off before it was complete, so it did not run. Send it again, shorter if you can.`;
      return next({ ...frame, fault: refusalFor(frame, "truncated_arguments", message) });
    }
    return next(await withInput(frame, frame.request.arguments));
  },
};

/** Ends a call that was marked as refused, or has been cancelled, once its record has had its say. */
export const admit: Layer = {
  run(frame, next) {
    const aborted = abortedOf(frame.lineage.signals);
    const refusal = frame.refusal ?? frame.fault ?? (aborted && refusalFrom(frame, aborted));
    return refusal ? Promise.resolve(refusal) : next(frame);
  },
};

/** The frame with this as its input, or with the reason why it cannot be. */
export async function withInput(frame: Frame, given: unknown): Promise<Frame> {
  let reading: Reading;
  try {
    const read = frame.tool.reader.read(given, frame.entry.settings);
    reading =
      read instanceof Promise
        ? await within(read, frame.lineage.signals, patienceOf(frame), "its arguments to be checked")
        : read;
  } catch (thrown) {
    return { ...frame, fault: refusalFrom(frame, thrown) };
  }
  if (!reading.ok) return { ...frame, fault: refusalFor(frame, reading.code, reading.message, reading.issues) };
  const { json: input, value: parsed } = reading;
  const repairs = frame.repairs.length > 0 ? [...frame.repairs, ...reading.repairs] : reading.repairs;
  return { ...frame, fault: undefined, sent: frame.sent ?? input, input, parsed, repairs };
}

function refusalFor(
  frame: Frame,
  code: "invalid_arguments" | "truncated_arguments",
  message: string,
  issues?: Issue[],
): Outcome {
  const text = textByPolicy(frame, code, () => new CallError(code, message, { issues, callId: frame.callId }));
  return refused(failure(frame, code, text ?? message, issues));
}
