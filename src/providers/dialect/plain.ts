import type { Draft, Step } from "./draft.js";
import { typesOf } from "./node.js";
import * as steps from "./steps.js";

const KEYWORDS = steps.vocabulary(
  ..."type description enum items anyOf properties required additionalProperties".split(" "),
);

/** llama.cpp closes an object that does not say otherwise, which would leave a free-form one empty. */
const keepMapsOpen: Step = (node, draft) => {
  const empty = Object.keys(node.properties ?? {}).length === 0 && node.properties !== draft.root.properties;
  return empty && typesOf(node).includes("object") ? { additionalProperties: true, ...node } : node;
};

/** The little that local servers all keep: Ollama drops other keywords, and llama.cpp fails on some. */
export function makePlain(draft: Draft): void {
  draft.apply((node) => steps.simplifyCombinators(steps.inlineReferences(node, draft), draft));
  draft.apply(steps.constToEnum);
  draft.apply(steps.tuplesToLists);
  steps.restate(KEYWORDS, draft);
  draft.apply(steps.declareRequired);
  draft.apply(keepMapsOpen);
}
