import type { ArgumentReader, Reading, ReadSettings } from "../protocol/arguments.js";
import type { Awaitable } from "../protocol/awaitable.js";
import { isRecord } from "../protocol/json.js";
import type { StandardResult } from "../protocol/standard-schema.js";
import { inputOf } from "../schema/input.js";
import type { Input, InputDefinition } from "../schema/input.js";
import type { Tried } from "./careful-reader.js";
import { depthLimit, exceedsBytes, tooLarge } from "./limits.js";
import {
  copyCounting,
  countColons,
  countKeys,
  MANY_LEVELS,
  MANY_MEMBERS,
  stripsUnknownKeys,
  survives,
} from "./quick-checks.js";
import { snapshot } from "./snapshot.js";
import type { Snapshot } from "./snapshot.js";

type Result = StandardResult<unknown>;

let careful: typeof import("./careful-reader.js") | undefined;
/** The latest call that waits for code to load. Later calls wait behind it, so that locks see the order of arrival. */
let lastInLine: Promise<unknown> | undefined;

export function argumentReader(definition: InputDefinition): ArgumentReader {
  const input = inputOf(definition);
  return {
    inputSchema: input.shown,
    read(sent, settings) {
      if (typeof sent === "string" && exceedsBytes(sent, settings.argumentBytes)) return tooLarge(settings);
      const taken = typeof sent === "string" ? sent : snapshot(sent, settings);
      if (typeof taken !== "string" && !taken.ok) return taken;
      if (input.validate && !lastInLine) return readQuickly(input, taken, settings);
      return afterLoading(input, () => readQuickly(input, taken, settings));
    },
    toArguments(value) {
      if (!input.single) return value === undefined ? {} : value;
      return !input.admitsObject && isRecord(value) && Object.hasOwn(value, "input") ? value : { input: value };
    },
  };
}

/** Accepts arguments that are plainly valid and whole. Anything else goes to the careful reader. */
function readQuickly(input: Input, sent: string | Snapshot, settings: ReadSettings): Awaitable<Reading> {
  const levels = Math.min(depthLimit(settings), input.vendor ? MANY_LEVELS : Infinity);
  let json: unknown;
  let keys = 0;
  if (typeof sent === "string") {
    // Short text can do no harm before it is measured.
    keys = sent.length < 1000 ? countColons(sent) : countKeys(sent, levels, input.vendor ? MANY_MEMBERS : Infinity);
    try {
      if (keys >= 0) json = JSON.parse(sent);
    } catch {
      // The careful reader repairs or explains it.
    }
  } else if (!(sent.bulky && input.vendor)) json = sent.json;
  if (!isRecord(json) || !input.validate) return readCarefully(input, sent, settings);
  const tally = { keys: 0 };
  const copy = copyCounting(json, tally, levels);
  // Fewer keys than the text holds means that one was repeated.
  const intact =
    typeof sent === "string"
      ? tally.keys === keys || tally.keys === countKeys(sent, Infinity, Infinity)
      : tally.keys >= 0;
  if (!intact) return readCarefully(input, sent, settings);
  const result = input.validate(copy);
  if (result instanceof Promise) return result.then((settled) => conclude(input, sent, settings, json, settled));
  return conclude(input, sent, settings, json, result);
}

function conclude(
  input: Input,
  sent: string | Snapshot,
  settings: ReadSettings,
  json: unknown,
  result: Result,
): Awaitable<Reading> {
  const { value } = result as { value?: { input: unknown } };
  // Plain JSON Schema lists its issues only when asked, so it is judged by whether it gave a value.
  const whole = input.vendor ? !result.issues && stripsUnknownKeys(input.vendor) && survives(json, value) : value;
  if (!whole) return readCarefully(input, sent, settings, { json, result });
  return { ok: true, json, value: input.single ? value?.input : value, repairs: [] };
}

function readCarefully(
  input: Input,
  sent: string | Snapshot,
  settings: ReadSettings,
  tried?: Tried,
): Awaitable<Reading> {
  if (careful) return careful.readCarefully(input, sent, settings, tried);
  return afterLoading(input, () => readCarefully(input, sent, settings, tried));
}

/** Loads all that a call could need in one go, so that it never has to join the line again. */
function afterLoading(input: Input, read: () => Awaitable<Reading>): Promise<Reading> {
  const loading = Promise.all([
    careful ?? import("./careful-reader.js").then((module) => (careful = module)),
    input.validate ??
      import("../schema/plain-validator.js").then(
        ({ plainValidator }) => (input.validate ??= plainValidator(input.schema)),
      ),
  ]);
  const turn = Promise.allSettled([loading, lastInLine]);
  lastInLine = turn;
  return turn.then(([loaded]) => {
    if (lastInLine === turn) lastInLine = undefined;
    if (loaded.status === "rejected") throw loaded.reason;
    return read();
  });
}
