import { type Dialect, dialect } from "../dialect/dialect.js";
import { type Draft, type Step, Unsendable } from "../dialect/draft.js";
import { LEAVE_OUT } from "../dialect/fit.js";
import { mapValues, type Node, nodesOf, OMITTED_BY, PATH, tell, TOLD, typesOf, without } from "../dialect/node.js";
import { makePlain } from "../dialect/plain.js";
import { giveArraysItems, isolateReferences, vocabulary, type Vocabulary } from "../dialect/steps.js";
import { foldSchema, isRegular, makeStrict, STRICT_FORMATS, STRICT_KEYWORDS, sum } from "../dialect/strict.js";

/** OpenAI compiles every pattern, strict or not, and refuses the request over syntax that only JavaScript has. */
function takesPattern(pattern: unknown): boolean {
  return isRegular(pattern) && !/\\(u\{|c[a-z])|\[\^\]/i.test(String(pattern));
}

const describePatterns: Step = (node, draft) => {
  const patterns = { pattern: [node.pattern ?? ""], patternProperties: Object.keys(node.patternProperties ?? {}) };
  const refused = Object.entries(patterns).flatMap(([keyword, all]) => (all.every(takesPattern) ? [] : keyword));
  const described = draft.describe(node, ...refused);
  // The keys that matched a pattern must not now count as undeclared.
  return refused.includes("patternProperties") ? without(described, "additionalProperties") : described;
};

const KEYWORDS: Vocabulary = {
  ...STRICT_KEYWORDS,
  ...vocabulary("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minItems", "maxItems"),
  pattern: takesPattern,
  format: (format) => STRICT_FORMATS.includes(format),
};

const MARKER: Node = {
  type: "object",
  properties: { [LEAVE_OUT]: { type: "boolean", enum: [true] } },
  required: [LEAVE_OUT],
  additionalProperties: false,
};

function takesNull(node: Node, draft: Draft, seen: Set<string> = new Set()): boolean {
  if (node.$ref) return !seen.has(node.$ref) && takesNull(draft.target(node.$ref), draft, seen.add(node.$ref));
  if (node.anyOf) return node.anyOf.some((branch) => takesNull(branch, draft, seen));
  return typesOf(node).includes("null") && (node.enum?.includes(null) ?? true) && (node.const ?? null) === null;
}

function or(node: Node, alternative: Node): Node {
  if (node.anyOf) return { ...node, anyOf: [...node.anyOf, alternative] };
  const { description, [TOLD]: told, [PATH]: path } = node;
  const anyOf = [{ ...without(node, "description"), [TOLD]: [] }, alternative];
  return { ...(description !== undefined && { description }), anyOf, [TOLD]: told, [PATH]: path };
}

/** Strict mode requires every property, so an optional one needs a value that stands for leaving it out. */
const requireEverything: Step = (node, draft) => {
  if (!node.properties) return node;
  const required = new Set(node.required);
  const properties = mapValues(node.properties, (property, name): Node => {
    if (required.has(name)) return property;
    if (!takesNull(property, draft)) {
      draft.note(property, "The optional property became required; null leaves it out.");
      const simple = typeof property.type === "string" && !["object", "array", "null"].includes(property.type);
      const nullable =
        simple && !property.enum && !("const" in property)
          ? { ...property, type: [...typesOf(property), "null"] }
          : or(property, { type: "null" });
      return { ...nullable, [OMITTED_BY]: "null" };
    }
    if (property[TOLD]?.includes("default: null")) {
      draft.note(property, "The optional property became required; null is its default.");
      return property;
    }
    // Here null may well mean "clear this field", which is not the same as leaving it alone.
    const words = `send {"${LEAVE_OUT}":true} to leave this out`;
    draft.note(
      property,
      `The optional property became required; null is a value of its own, so the model is to ${words}.`,
    );
    return { ...tell(or(property, MARKER), words), [OMITTED_BY]: "marker" };
  });
  return { ...node, properties, required: Object.keys(properties) };
};

function checkSize(draft: Draft): void {
  const check = (figure: number, limit: number, what: string, path = ""): void => {
    if (figure > limit) throw new Unsendable(path, `it has ${figure} ${what}, and the limit is ${limit}`);
  };
  const characters = (values: readonly unknown[]): number => sum(values.map((value) => String(value).length));
  const definitions = draft.root.$defs ?? {};
  const nodes = [draft.root, ...Object.values(definitions)].flatMap((node) => nodesOf(node));
  const names = nodes.flatMap((node) => Object.keys(node.properties ?? {}));
  const members = nodes.flatMap((node) => node.enum ?? []);
  const constants = nodes.flatMap((node) => node.const ?? []);
  const levels = foldSchema(
    draft,
    (node, below) => below.reduce((a, b) => Math.max(a, b), 0) + (node.properties || node.items ? 1 : 0),
  );
  check(levels, 10, "levels of nesting");
  check(names.length, 5000, "properties");
  check(members.length, 1000, "enum values");
  check(
    characters([...names, ...Object.keys(definitions), ...members, ...constants]),
    120_000,
    "characters of names and values",
  );
  for (const { enum: values = [], [PATH]: path } of nodes) {
    if (values.length > 250) check(characters(values), 15_000, "characters in an enum of over 250 values", path);
  }
}

function dialects(prepare?: (draft: Draft) => void): { loose: Dialect; strict: Dialect } {
  return {
    loose: dialect({
      rewrite(draft) {
        prepare?.(draft);
        draft.apply(giveArraysItems);
        draft.apply(describePatterns);
      },
    }),
    strict: dialect({
      rewrite(draft) {
        prepare?.(draft);
        makeStrict(draft, KEYWORDS);
        draft.apply(requireEverything);
        draft.apply(isolateReferences);
        checkSize(draft);
      },
    }),
  };
}

export const DIALECTS: Record<"openai" | "plain", { loose: Dialect; strict: Dialect }> = {
  openai: dialects(),
  plain: dialects(makePlain),
};
