import { isRecord } from "../../protocol/json.js";
import type { Draft, Step } from "./draft.js";
import { flatten, merge, possible } from "./merge.js";
import { anyOf, isNever, type Node, PATH, propertyOf, TOLD, typesOf, without } from "./node.js";
import { allowConditionalKeys, extrasOf } from "./root.js";

const SHAPE = ["type", "properties", "additionalProperties", "items", "prefixItems", "enum", "const", "$ref"];
const CONSTRAINTS = new Set([
  ...SHAPE,
  ..."required anyOf oneOf allOf not if then else format pattern minLength".split(" "),
  ..."maxLength minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minItems maxItems".split(" "),
  ..."uniqueItems contains minContains maxContains unevaluatedItems minProperties maxProperties".split(" "),
  ..."propertyNames patternProperties unevaluatedProperties dependentRequired dependentSchemas".split(" "),
]);
const WORTH_TELLING = new Set([
  ...CONSTRAINTS,
  "default",
  "examples",
  "deprecated",
  "contentEncoding",
  "contentMediaType",
]);

function constraintsOf(node: Node): string[] {
  return Object.keys(node).filter((keyword) => CONSTRAINTS.has(keyword));
}

/** OpenAI refuses an array without `items`. */
export const giveArraysItems: Step = (node, draft) => {
  if (node.items || !typesOf(node).includes("array")) return node;
  draft.note(node, `An empty "items" was added.`);
  return { ...node, items: { [PATH]: node[PATH] } };
};

/** Gemini refuses a required name that is not declared, and a grammar would leave the model no way to write it. */
export const declareRequired: Step = (node, draft) => {
  const undeclared = node.required?.filter((name) => !propertyOf(node, name)) ?? [];
  if (undeclared.length === 0) return node;
  draft.note(node, `What "required" names was added to "properties".`);
  const rest = isRecord(node.additionalProperties) ? node.additionalProperties : { [PATH]: node[PATH] };
  return {
    ...node,
    properties: { ...node.properties, ...Object.fromEntries(undeclared.map((name) => [name, rest])) },
    // A free-form object must not come to look as if these were all of its keys.
    ...(Object.keys(node.properties ?? {}).length === 0 && { additionalProperties: node.additionalProperties ?? true }),
  };
};

export const inlineReferences: Step = (node, draft) => {
  if (node.$ref === undefined && !node.allOf) return node;
  draft.note(node, `"${node.allOf ? "allOf" : "$ref"}" was written out in place.`);
  return flatten(node, draft);
};

/** Leaves `anyOf` as the only combinator, with no constraint beside it or beside a reference. */
export const simplifyCombinators: Step = (given, draft) => {
  let node = given;
  const [only, ...others] = node.allOf ?? [];
  // Generators wrap a reference like this only to describe it.
  if (only?.$ref && others.length === 0 && constraintsOf(node).length === 1)
    node = { ...only, ...without(node, "allOf") };
  if (node.allOf || (node.$ref && constraintsOf(node).length > 1)) node = inlineReferences(node, draft);
  if (node.oneOf && !node.anyOf) {
    draft.note(node, `"oneOf" became "anyOf".`);
    node = { ...without(node, "oneOf"), anyOf: node.oneOf };
  }
  if (!node.anyOf) return node;

  const branches = possible(node.anyOf);
  const shapes = (branch: Node): boolean => [...SHAPE, "anyOf", "oneOf", "allOf"].some((keyword) => keyword in branch);
  if (branches.length === 0) return { ...without(node, "anyOf"), not: {} };
  if (!branches.some(shapes)) return draft.describe(node, "anyOf");
  const shared = constraintsOf(node).filter((keyword) => keyword !== "anyOf");
  if (shared.length === 0) return { ...node, anyOf: branches };
  draft.note(node, `The keywords beside "anyOf" moved into its alternatives.`);
  const common: Node = Object.fromEntries(shared.map((keyword) => [keyword, node[keyword]]));
  const spread = branches.map((branch) => merge({ ...common, [PATH]: branch[PATH] }, branch, draft));
  return { ...without(node, ...shared), anyOf: possible(spread) };
};

/** Some providers allow nothing beside a reference, not even a description. */
export const isolateReferences: Step = (node) => {
  if (node.$ref === undefined || (Object.keys(node).length === 1 && !node[TOLD]?.length)) return node;
  return { ...without(node, "$ref"), anyOf: [{ $ref: node.$ref, [PATH]: node[PATH] }] };
};

/** States the type that `properties`, `items` or a list of values only implies. */
const stateTypes: Step = (node) => {
  if (node.type || node.anyOf || node.$ref) return node;
  const typeOf = (value: unknown): string => (value === null ? "null" : Array.isArray(value) ? "array" : typeof value);
  const types = new Set(("const" in node ? [node.const] : (node.enum ?? [])).map(typeOf));
  if (types.size === 0 && node.properties) types.add("object");
  if (types.size === 0 && (node.items || node.prefixItems)) types.add("array");
  return types.size === 0 ? node : { ...node, type: types.size === 1 ? [...types][0] : [...types] };
};

/** A property that nothing fits can only be left out, so the model need not hear of it. */
const dropImpossibleProperties: Step = (node) => {
  if (!node.properties) return node;
  const kept = Object.entries(node.properties).filter(
    ([name, each]) => !isNever(each) || node.required?.includes(name),
  );
  return { ...node, properties: Object.fromEntries(kept) };
};

export const constToEnum: Step = (node, draft) => {
  if (!("const" in node)) return node;
  draft.note(node, `"const" became an "enum" of one value.`);
  return { ...without(node, "const"), enum: [node.const] };
};

export const tuplesToLists: Step = (node, draft) => {
  if (!node.prefixItems) return node;
  const hasRest = !(Number(node.maxItems) <= node.prefixItems.length);
  const members = [...node.prefixItems, ...(hasRest ? [node.items ?? { [PATH]: node[PATH] }] : [])];
  return { ...draft.describe(node, "prefixItems"), items: anyOf(members) };
};

/** Says with `additionalProperties` alone that an object takes further keys, so that a map stays a map. */
const patternsToMaps: Step = (node, draft) => {
  if (!node.patternProperties) return node;
  const additionalProperties = node.additionalProperties === undefined || anyOf(extrasOf(node));
  return { ...draft.describe(node, "patternProperties"), additionalProperties };
};

/** For each keyword that a dialect takes: `true`, or a test of its value. */
export type Vocabulary = Readonly<Record<string, true | ((value: unknown) => boolean)>>;

export function vocabulary(...keywords: string[]): Vocabulary {
  return Object.fromEntries(keywords.map((keyword) => [keyword, true]));
}

/** Says what can be said in a dialect's keywords, and the rest in words. */
export function restate(known: Vocabulary, draft: Draft): void {
  for (const step of [allowConditionalKeys, dropImpossibleProperties, stateTypes, patternsToMaps, keepOnly(known)])
    draft.apply(step);
}

/** Moves every other constraint into the description, and drops what means nothing to a model. */
function keepOnly(known: Vocabulary): Step {
  return (node: Node, draft: Draft): Node => {
    const foreign = Object.keys(node).filter((keyword) => {
      const rule = Object.hasOwn(known, keyword) && known[keyword];
      return !(rule === true || (rule && rule(node[keyword])));
    });
    const told = foreign.filter((keyword) => WORTH_TELLING.has(keyword) && !saysNothing(keyword, node[keyword]));
    return without(draft.describe(node, ...told), ...foreign);
  };
}

/** Zod bounds every integer and types every key, which would only clutter a description. */
function saysNothing(keyword: string, value: unknown): boolean {
  if (keyword === "propertyNames") return isRecord(value) && JSON.stringify(value) === '{"type":"string"}';
  return (keyword === "minimum" || keyword === "maximum") && Math.abs(Number(value)) === Number.MAX_SAFE_INTEGER;
}
