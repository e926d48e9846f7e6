import { canonicalJson } from "../protocol/canonical-json.js";
import type { Branch, JsonType, Shape } from "../schema/branch.js";
import { patternOf } from "../schema/subschemas.js";
import { nearest } from "../protocol/nearest.js";
import { isObject, Numeral } from "./numeral.js";
import { clip } from "./refusal.js";

const NOUNS: Record<JsonType, string> = {
  string: "a string",
  integer: "an integer",
  number: "a number",
  boolean: "true or false",
  null: "null",
  array: "an array",
  object: "an object",
};

/** A value as a message may quote it: at most 80 characters. */
export function quote(value: unknown): string {
  if (value instanceof Numeral) return clip(value.text, 80);
  if (typeof value === "string") return clip(JSON.stringify(value.slice(0, 80)), 80);
  return Array.isArray(value) ? "an array" : isObject(value) ? "an object" : String(value);
}

/** As many words as fit in a short line, those nearest to `sent` first when not all do. */
function listOf(words: readonly string[], sent: unknown): string {
  const ordered =
    typeof sent === "string" && words.join(", ").length > 600 ? nearest(JSON.stringify(sent), words, 200) : words;
  let length = 0;
  const shown = ordered.filter((word) => (length += word.length + 2) <= 602);
  return shown.join(", ") + (shown.length < words.length ? ` and ${words.length - shown.length} more` : "");
}

/** What a place takes, in words: `an integer or null`, or `one of "a", "b"`. */
export function expectation({ branches }: Shape, sent?: unknown, detailed = true): string {
  if (branches.length === 0) return "no value";
  if (branches.some(({ types }) => types.size === Object.keys(NOUNS).length)) return "a value";
  const members = [
    ...new Set(
      branches.flatMap((branch) => [...(branch.members ?? [])].map((member) => clip(canonicalJson(member), 120))),
    ),
  ];
  const nouns = branches.flatMap((branch) =>
    [...(branch.members ? [] : branch.types)]
      .filter((type) => type !== "integer" || !branch.types.has("number"))
      .map((type) => NOUNS[type] + (detailed ? detail(branch, type) : "")),
  );
  const listed = members.length > 1 ? [`one of ${listOf(members, sent)}`] : members;
  return [...listed, ...new Set(nouns)].join(" or ");
}

function detail(branch: Branch, type: JsonType): string {
  if (type === "object" && branch.fields.size > 0) return ` ${outline(branch)}`;
  const item = type === "array" ? branch.slot(0) : undefined;
  return item?.standing === "mapped" ? ` (each item ${expectation(item.shape, undefined, false)})` : "";
}

/** An object's fields, as `{ kind: "circle", radius, label? }`. */
export function outline(branch: Branch): string {
  const fields = [...branch.fields].map((key) => {
    const members = branch
      .slot(key)
      .shape.branches.flatMap((choice) => [...(choice.members ?? [undefined, undefined])]);
    return `${key}${branch.required.has(key) ? "" : "?"}${members.length === 1 ? `: ${quote(members[0])}` : ""}`;
  });
  return `{ ${clip(fields.join(", "), 200)} }`;
}

export function unknownMember(branch: Branch, key: string | number, holder: object): string {
  if (typeof key === "number") return "unexpected item: the array is too long";
  const fields = [...branch.fields].filter((field) => branch.slot(field).standing !== "forbidden");
  if (fields.length === 0) return "unknown field; leave it out";
  const unsent = fields.filter((field) => !Object.hasOwn(holder, field));
  const [closest] = nearest(key, unsent.length > 0 ? unsent : fields, 1);
  return `unknown field; the nearest is ${quote(closest)} (fields: ${clip(fields.join(", "), 200)})`;
}

type Bound = readonly [keyword: string, holds: (measure: number, bound: number) => boolean, words: string];

const sized = (suffix: string, unit: string): Bound[] => [
  [`min${suffix}`, (size, bound) => size >= bound, `at least # ${unit}`],
  [`max${suffix}`, (size, bound) => size <= bound, `at most # ${unit}`],
];
const NUMBER_BOUNDS: Bound[] = [
  ["minimum", (value, bound) => value >= bound, "at least #"],
  ["maximum", (value, bound) => value <= bound, "at most #"],
  ["exclusiveMinimum", (value, bound) => value > bound, "more than #"],
  ["exclusiveMaximum", (value, bound) => value < bound, "less than #"],
];
const STRING_BOUNDS = sized("Length", "characters");
const LIST_BOUNDS = sized("Items", "items");
const patterns = new WeakMap<object, RegExp>();

/** The first bound or pattern of a branch that a value breaks, in words. */
export function brokenBound({ parts }: Branch, value: unknown): string | undefined {
  const bounds =
    typeof value === "number"
      ? NUMBER_BOUNDS
      : typeof value === "string"
        ? STRING_BOUNDS
        : Array.isArray(value)
          ? LIST_BOUNDS
          : [];
  for (const part of parts) {
    for (const [keyword, holds, words] of bounds) {
      const bound = part[keyword];
      if (typeof bound === "number" && !holds(measure(value), bound)) return words.replace("#", String(bound));
    }
    if (typeof value !== "string" || typeof part.pattern !== "string") continue;
    if (!patterns.has(part)) patterns.set(part, patternOf(part.pattern));
    if (!patterns.get(part)?.test(value)) return patternInWords(part.pattern, part.format);
  }
  return undefined;
}

const FORMAT_HINTS = new Map([
  ["date-time", ", such as 2026-03-04T10:00:00Z"],
  ["date", ", such as 2026-03-04"],
]);

/** A pattern may be narrower than its format, so it is shown beside it unless it is too long to help. */
function patternInWords(pattern: string, format: unknown): string {
  if (typeof format !== "string") return `a string that matches ${clip(pattern, 200)}`;
  const named = `a string in the format ${quote(format)}`;
  return pattern.length > 100 ? named + (FORMAT_HINTS.get(format) ?? "") : `${named} that matches ${pattern}`;
}

function measure(value: unknown): number {
  if (typeof value === "string") return value.replace(/[\ud800-\udbff][\udc00-\udfff]/g, "_").length;
  return Array.isArray(value) ? value.length : (value as number);
}
