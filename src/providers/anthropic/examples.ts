import { Fitting } from "../../arguments/fit.js";
import { findings } from "../../arguments/verdict.js";
import { isRecord, type JsonSchema, pointerTo } from "../../protocol/json.js";
import { Shapes } from "../../schema/shapes.js";
import { allNodes } from "../../schema/subschemas.js";
import type { Catalog, Entry } from "../wire/catalog.js";
import { aliasArguments } from "../wire/restore-arguments.js";

type Example = Record<string, unknown>;

// Only the validator checks these, and it loads too late for a wire, which is synchronous.
const UNCHECKED =
  /^(multipleOf|uniqueItems|not|if|contains|m(in|ax)Properties|propertyNames|dependent.*|unevaluated.*)$/;
const AS_IT_IS = { repair: false, fromText: false, deepest: Infinity, stopEarly: true, mayKeepStrays: false };

const judged = new WeakMap<JsonSchema, (Example | string)[]>();

/** The examples that are known to fit. Anthropic refuses a whole request for one that does not. */
export function examplesOf(entry: Entry, catalog: Catalog): Example[] {
  if (!entry.spec.examples?.length) return [];
  if (!judged.has(entry.schema)) judged.set(entry.schema, judge(entry));
  return (judged.get(entry.schema) ?? []).flatMap((example, index) => {
    if (typeof example !== "string") return [structuredClone(example)];
    catalog.note(entry.spec, `Example ${index + 1} was dropped: ${example}.`);
    return [];
  });
}

/** Each example as it is sent, or the reason why it is not. */
function judge(entry: Entry): (Example | string)[] {
  const own = new Shapes(entry.spec.inputSchema, undefined);
  const sent = new Shapes(entry.schema, undefined);
  const unchecked = [...allNodes(sent.document).keys()]
    .flatMap((node) => Object.entries(node))
    // Zod says of every map that its keys are strings.
    .find(([keyword, value]) => UNCHECKED.test(keyword) && value && JSON.stringify(value) !== '{"type":"string"}');
  return (JSON.parse(JSON.stringify(entry.spec.examples)) as unknown[]).map((example) => {
    if (!isRecord(example)) return "it is not an object";
    const aliased = aliasArguments(example, entry);
    const doubt = unchecked && `it cannot be checked against "${unchecked[0]}"`;
    return faultIn(example, own) ?? faultIn(aliased, sent) ?? doubt ?? aliased;
  });
}

function faultIn(example: Example, { root }: Shapes): string | undefined {
  const [fault] = findings(new Fitting(AS_IT_IS).fit(root, example));
  return fault && `at ${fault.keys.reduce<string>(pointerTo, "") || "the root"}, ${fault.words()}`;
}
