import type { ArgumentReader, Reading, ReadSettings } from "../protocol/arguments.js";
import type { Awaitable } from "../protocol/awaitable.js";
import { isRecord } from "../protocol/json.js";
import type { StandardResult } from "../protocol/standard-schema.js";
import { inputOf } from "../schema/input.js";
import type { Input, InputDefinition } from "../schema/input.js";
import { depthLimit, exceedsBytes, tooDeep, tooLarge } from "./limits.js";
import { copyCounting, countKeys, stripsUnknownKeys, survives } from "./quick-checks.js";
import { snapshot } from "./snapshot.js";

let careful: typeof import("./careful-reader.js") | undefined;
/** The latest call that waits for code to load. Later calls wait behind it, so that locks see the order of arrival. */
let lastInLine: Promise<unknown> | undefined;

export function argumentReader(definition: InputDefinition): ArgumentReader {
  const input = inputOf(definition);
  return {
    inputSchema: input.shown,
    read(sent, settings) {
      let json: unknown;
      const text = typeof sent === "string" ? sent : undefined;
      if (text === undefined) {
        const taken = snapshot(sent, settings);
        if (!taken.ok) return taken;
        json = taken.json;
      } else if (exceedsBytes(text, settings.argumentBytes)) return tooLarge(settings);
      if (input.validate && !lastInLine) return readQuickly(input, text, json, settings);
      return afterLoading(input, () => readQuickly(input, text, json, settings));
    },
    toArguments(value) {
      if (!input.single) return value === undefined ? {} : value;
      return !input.admitsObject && isRecord(value) && Object.hasOwn(value, "input") ? value : { input: value };
    },
  };
}

/** Accepts arguments that are plainly valid and whole. Anything else goes to the careful reader. */
function readQuickly(input: Input, text: string | undefined, given: unknown, settings: ReadSettings): Awaitable<Reading> {
  let json = given;
  let keys = 0;
  if (text !== undefined) {
    keys = countKeys(text, depthLimit(settings));
    // Brackets inside Python's quotes may have been counted, so only the careful reader can refuse such text.
    if (keys < 0 && !text.includes("'")) return tooDeep(settings);
    try {
      if (keys >= 0) json = JSON.parse(text);
    } catch {
      // The careful reader repairs or explains it.
    }
  }
  if (!isRecord(json) || !input.validate) return readCarefully(input, text, json, settings);
  const tally = { keys: 0 };
  const copy = copyCounting(json, tally);
  // Fewer keys than the text holds means that one was repeated.
  if (text === undefined ? Number.isNaN(tally.keys) : tally.keys !== keys) return readCarefully(input, text, json, settings);
  const result = input.validate(copy);
  if (result instanceof Promise) return result.then((settled) => conclude(input, text, json, settings, settled));
  return conclude(input, text, json, settings, result);
}

function conclude(input: Input, text: string | undefined, json: unknown, settings: ReadSettings, result: StandardResult<unknown>): Awaitable<Reading> {
  // Plain JSON Schema lists its issues only when asked, so it is judged by whether it gave a value.
  if (input.vendor ? result.issues || !(stripsUnknownKeys(input.vendor) && survives(json, result.value)) : !("value" in result)) {
    return readCarefully(input, text, json, settings, result);
  }
  const { value } = result as { value: { input: unknown } };
  return { ok: true, json, value: input.single ? value.input : value, repairs: [] };
}

function readCarefully(input: Input, text: string | undefined, json: unknown, settings: ReadSettings, result?: StandardResult<unknown>): Awaitable<Reading> {
  if (careful) return careful.readCarefully(input, { text, json, result }, settings);
  return afterLoading(input, () => readCarefully(input, text, json, settings, result));
}

/** Loads all that a call could need in one go, so that it never has to join the line again. */
function afterLoading(input: Input, read: () => Awaitable<Reading>): Promise<Reading> {
  const loading = Promise.all([
    careful ?? import("./careful-reader.js").then((module) => (careful = module)),
    input.validate ?? import("../schema/plain-validator.js").then(({ plainValidator }) => (input.validate ??= plainValidator(input.schema))),
  ]);
  const turn = Promise.allSettled([loading, lastInLine]);
  lastInLine = turn;
  return turn.then(([loaded]) => {
    if (lastInLine === turn) lastInLine = undefined;
    if (loaded.status === "rejected") throw loaded.reason;
    return read();
  });
}
