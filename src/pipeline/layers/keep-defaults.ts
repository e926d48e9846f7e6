import { deriveKey } from "../../journal/keys.js";
import { isSame, withDefaults } from "../defaults.js";
import type { Frame, Layer, Next } from "../frame.js";
import type { Outcome } from "../outcome.js";
import { spellingOf } from "../recording.js";
import { withInput } from "./arguments.js";

/** Gives a parent that is entered again the defaults that it had, though a function makes them or a deploy changed them. */
export const keepDefaults: Layer = {
  appliesTo: ({ tool }) => Boolean(tool.injection.nests) && !tool.once && !tool.remote,
  run: (frame, next) =>
    frame.journal && !isSame(frame.input, frame.tool.reader.toArguments(frame.parsed))
      ? withKeptDefaults(frame, next)
      : next(frame),
};

async function withKeptDefaults(frame: Frame, next: Next): Promise<Outcome> {
  const { journal, path, asked = frame.input } = frame;
  const id = deriveKey(path, spellingOf(frame.input));
  const kept = journal?.defaultsOf(id);
  if (kept !== undefined) {
    const again = await withInput(frame, kept);
    return next(again.fault ? frame : { ...again, repairs: frame.repairs, asked });
  }
  const { input } = await withDefaults(frame);
  if (!isSame(input, frame.input)) await journal?.add({ type: "defaults", id, input });
  return next({ ...frame, input, asked });
}
