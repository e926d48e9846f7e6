import { type Dialect, dialect } from "../dialect/dialect.js";
import type { Draft } from "../dialect/draft.js";
import { DEFINITIONS, mapChildren, mapValues, type Node, nodesOf, tell, without } from "../dialect/node.js";
import * as steps from "../dialect/steps.js";

const KEYWORDS: steps.Vocabulary = {
  ...steps.vocabulary("type", "title", "description", "format", "properties", "required", "additionalProperties"),
  ...steps.vocabulary("items", "prefixItems", "minItems", "maxItems", "minimum", "maximum", "anyOf", "$ref", "$defs"),
  enum: (values) => (values as unknown[]).every((value) => typeof value === "string" || typeof value === "number"),
};

/** Gemini unrolls a recursion, which it can only end at a property that is not required. */
function loosenRecursion(node: Node, draft: Draft): Node {
  const recurses = ({ $ref }: Node): boolean => $ref !== undefined && draft.isRecursive($ref);
  if (recurses(node)) {
    draft.note(node, "The recursion is open from here.");
    return tell(without(node, "$ref"), "the same shape as the enclosing value of its kind");
  }
  const next = mapChildren(without(node, "properties"), (child) => loosenRecursion(child, draft));
  if (!node.properties) return next;
  const freed = new Set<string>();
  next.properties = mapValues(node.properties, (property, name) => {
    if (!node.required?.includes(name) || !nodesOf(property).some(recurses)) return property;
    draft.note(property, "The recursive property is sent as optional.");
    freed.add(name);
    return tell(property, "required");
  });
  return node.required ? { ...next, required: node.required.filter((name) => !freed.has(name)) } : next;
}

/** For `parametersJsonSchema`, keeping to the keywords that Google lists. */
export const loose: Dialect = dialect({
  parameterNames: { refused: /\W/g, longest: 64, letterFirst: true },
  rewrite(draft) {
    draft.apply(steps.simplifyCombinators);
    draft.apply(steps.constToEnum);
    steps.restate(KEYWORDS, draft);
    draft.apply(steps.declareRequired);
    draft.apply(steps.giveArraysItems);
    const $defs = mapValues(draft.root.$defs ?? {}, (definition, name) =>
      draft.isRecursive(DEFINITIONS + name) ? loosenRecursion(definition, draft) : definition,
    );
    draft.replace({ ...draft.root, $defs });
    draft.apply(steps.isolateReferences);
  },
});
