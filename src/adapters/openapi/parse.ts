import { CORE_SCHEMA, floatCoreTag, intCoreTag, load, mapTag, mergeTag, type ScalarTagDefinition } from "js-yaml";
import type { YAMLException } from "js-yaml";
import { SetupError } from "../../protocol/errors.js";
import { isRecord, pointerTo } from "../../protocol/json.js";

export type Node = Record<string, unknown>;

/** The most characters in a document, with its aliases written out. */
export const MAX_SIZE = 64 * 2 ** 20;
const MAX_DEPTH = 200;

/** An unquoted number such as the version `1.10`, which is text after all if its schema says `type: string`. */
export class WrittenNumber extends Number {
  readonly #text: string;

  constructor(value: number, text: string) {
    super(value);
    this.#text = text;
  }

  override toString(): string {
    return this.#text;
  }
}

function keepingSpelling(tag: ScalarTagDefinition<number>): ScalarTagDefinition {
  return {
    ...tag,
    resolve(text, ...rest) {
      const value = tag.resolve(text, ...rest);
      return typeof value === "number" && String(value) !== text ? new WrittenNumber(value, text) : value;
    },
  };
}

const asKey = (key: unknown): unknown => (key instanceof WrittenNumber ? String(key) : key);
const MAP: typeof mapTag = {
  ...mapTag,
  addPair: (map, key, value) => mapTag.addPair(map, asKey(key), value),
  has: (map, key) => mapTag.has(map, asKey(key)),
};

// The core schema has no dates, so an unquoted 2022-11-28 stays the text that it is in JSON.
const YAML = CORE_SCHEMA.withTags(mergeTag, MAP, keepingSpelling(intCoreTag), keepingSpelling(floatCoreTag));

/** The data of one file, given as an object or as JSON or YAML text. `label` names the file in an error. */
export function parse(source: unknown, label: string): unknown {
  const refuse = (fault: string): never => {
    throw new SetupError(`Cannot read ${label}: ${fault}`);
  };
  const tooLarge = `it is larger than the limit of ${MAX_SIZE / 2 ** 20} MiB. Keep only the paths that you need.`;
  if (typeof source !== "string") {
    if (!isRecord(source) || ArrayBuffer.isView(source) || source instanceof Promise || source instanceof URL)
      refuse("it must be an object, or JSON or YAML text.");
    if (sizeOf(source, MAX_SIZE, refuse) > MAX_SIZE) refuse(tooLarge);
    return source;
  }
  if (source.length > MAX_SIZE) refuse(tooLarge);
  const text = source.replace(/^\uFEFF/, "");
  if (text.trim() === "") refuse("it is empty.");
  if (/^\s*\{\s*"/.test(text)) return parseJson(text, refuse);

  const data = parseYaml(text, refuse);
  const limit = Math.min(MAX_SIZE, 2 ** 21 + 20 * text.length);
  if (sizeOf(data, limit, refuse) > limit)
    refuse(`its aliases expand to over ${limit} characters. Use $ref for what is repeated.`);
  return data;
}

type Refuse = (fault: string) => never;

function parseJson(text: string, refuse: Refuse): unknown {
  try {
    return JSON.parse(text);
  } catch (thrown) {
    const { message } = thrown as SyntaxError;
    // The engine gives either the fault's position, or the ten characters on each side of it.
    const [, fault = message, position, around] =
      /^(.*?)(?:(?: in JSON)? at position (\d+)|, \.{3}"(.*)"\.* is not valid JSON)/s.exec(message) ?? [];
    const offset = around ? text.indexOf(around) + 10 : Number(position ?? text.length);
    const line = text.slice(0, offset).split("\n").length;
    return refuse(`it is not valid JSON at line ${line}. ${fault.replaceAll(/\s+/g, " ")}.`);
  }
}

function parseYaml(text: string, refuse: Refuse): unknown {
  try {
    return load(text, { schema: YAML, maxDepth: MAX_DEPTH, maxTotalMergeKeys: 10_000 + text.length });
  } catch (thrown) {
    const { reason, message, mark } = thrown as YAMLException;
    const place = mark ? ` at line ${mark.line + 1}, column ${mark.column + 1}` : "";
    return refuse(`it is not valid YAML${place}: ${reason ?? message}.`);
  }
}

/** About how long the data would be as JSON. Counting stops at the limit, so shared parts cannot make it slow. */
function sizeOf(data: unknown, limit: number, refuse: Refuse): number {
  const way: string[] = [];
  let size = 0;
  const count = (value: unknown): void => {
    size += typeof value === "string" ? value.length + 4 : 4;
    if (typeof value !== "object" || value === null) return;
    if (way.length > MAX_DEPTH) {
      const place = way.slice(0, 10).reduce(pointerTo, "");
      refuse(`it contains itself, or is over ${MAX_DEPTH} levels deep, under ${place}. Write a cycle with $ref.`);
    }
    for (const key of Object.keys(value)) {
      if (size > limit) return;
      size += key.length;
      way.push(key);
      count((value as Node)[key]);
      way.pop();
    }
  };
  count(data);
  return size;
}
