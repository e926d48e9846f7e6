import { isRecord } from "../../protocol/json.js";
import { type Draft, type Step, Unsendable } from "./draft.js";
import { type Node, PATH, propertyOf, typesOf } from "./node.js";
import * as steps from "./steps.js";

export const STRICT_KEYWORDS: steps.Vocabulary = steps.vocabulary(
  ..."type title description properties required additionalProperties items anyOf".split(" "),
  ..."enum const $ref $defs".split(" "),
);

export const STRICT_FORMATS: readonly unknown[] = "date-time time date duration email hostname ipv4 ipv6 uuid".split(
  " ",
);

/** Whether a pattern does without lookaround, backreferences and named groups, which a grammar cannot hold. */
export function isRegular(pattern: unknown): boolean {
  return typeof pattern === "string" && !/\(\?[=!<]|\\[1-9kpP]/.test(pattern);
}

/** Closes an object, unless that would take away keys which the tool declares that it takes. */
const closeObjects: Step = (node, draft) => {
  const refuse = (reason: string): never => {
    throw new Unsendable(node[PATH], reason);
  };
  if (node.anyOf || node.$ref) return node;
  const types = typesOf(node);
  if (types.length === 0) refuse("it takes a value of any type");
  if (types.includes("array") && !node.items) refuse("it is a list of values of any type");
  if ([node.const, ...(node.enum ?? [])].some((value) => isRecord(value) || Array.isArray(value))) {
    refuse("it lists objects or arrays as its values");
  }
  if (!types.includes("object")) return draft.describe(node, "properties", "required", "additionalProperties");

  const { properties = {}, additionalProperties } = node;
  // At the root, no properties is how a tool says that it takes no arguments.
  const empty = Object.keys(properties).length === 0 && properties !== draft.root.properties;
  if (additionalProperties || (additionalProperties === undefined && empty)) {
    refuse("it is a map, or an object that takes keys of any name");
  }
  const undeclared = node.required?.find((name) => !propertyOf(node, name));
  if (undeclared !== undefined) refuse(`it requires "${undeclared}" without declaring it`);
  if (additionalProperties === undefined) draft.note(node, "The object was closed to keys that it does not declare.");
  return { ...node, properties, additionalProperties: false };
};

/** What the strict modes of OpenAI and Anthropic have in common. */
export function makeStrict(draft: Draft, known: steps.Vocabulary): void {
  draft.apply(steps.simplifyCombinators);
  draft.apply(steps.tuplesToLists);
  steps.restate(known, draft);
  draft.apply(closeObjects);
}

/** Folds a figure over a schema through its references, visiting each definition once. A recursion adds nothing. */
export function foldSchema(draft: Draft, figure: (node: Node, children: number[]) => number): number {
  const known = new Map<string, number>();
  const visit = (node: Node): number => {
    if (node.$ref === undefined) {
      const children = [
        ...Object.values(node.properties ?? {}),
        ...(node.anyOf ?? []),
        ...(node.items ? [node.items] : []),
      ];
      return figure(node, children.map(visit));
    }
    if (!known.has(node.$ref)) known.set(node.$ref, 0).set(node.$ref, visit(draft.target(node.$ref)));
    return known.get(node.$ref) ?? 0;
  };
  return visit(draft.root);
}

export function sum(figures: readonly number[]): number {
  return figures.reduce((total, figure) => total + figure, 0);
}
