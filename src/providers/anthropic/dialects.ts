import type { NameRule } from "../dialect/aliases.js";
import { type Dialect, dialect } from "../dialect/dialect.js";
import { type Step, Unsendable } from "../dialect/draft.js";
import { PATH, typesOf } from "../dialect/node.js";
import type { Vocabulary } from "../dialect/steps.js";
import { foldSchema, isRegular, makeStrict, STRICT_FORMATS, STRICT_KEYWORDS, sum } from "../dialect/strict.js";

const parameterNames: NameRule = { refused: /[^\w.-]/g, longest: 64 };

const KEYWORDS: Vocabulary = {
  ...STRICT_KEYWORDS,
  default: true,
  minItems: (count) => count === 0 || count === 1,
  format: (format) => format === "uri" || STRICT_FORMATS.includes(format),
  // Word boundaries and large repeat counts are refused too.
  pattern: (pattern) => isRegular(pattern) && !/\\[bB]|\{(\d*,)?\d{3}/.test(String(pattern)),
};

const refuseRecursion: Step = (node, draft) => {
  if (node.$ref !== undefined && draft.isRecursive(node.$ref)) throw new Unsendable(node[PATH], "it is recursive");
  return node;
};

/** What the strict tools of one request may have between them. */
export const BUDGETS: Readonly<Record<string, number>> = {
  "strict tools": 20,
  "optional parameters": 24,
  "parameters with a union type": 16,
};

export const loose: Dialect = dialect({ parameterNames });

export const strict: Dialect = dialect({
  parameterNames,
  rewrite(draft) {
    draft.apply(refuseRecursion);
    makeStrict(draft, KEYWORDS);
  },
  costs: (draft) => ({
    "strict tools": 1,
    "optional parameters": foldSchema(
      draft,
      ({ properties = {}, required = [] }, below) => sum(below) + Object.keys(properties).length - required.length,
    ),
    "parameters with a union type": foldSchema(
      draft,
      (node, below) => sum(below) + (node.anyOf || typesOf(node).length > 1 ? 1 : 0),
    ),
  }),
});
