import { type Draft, Unsendable } from "./draft.js";
import { flatten, merge, possible } from "./merge.js";
import { anyOf, INLINED, isNever, type Node, PATH, propertyOf, tell, TOLD, typesOf, without } from "./node.js";

const MOST_ALTERNATIVES = 1000;

/** Makes the root a plain object with `properties`, which is all that any provider takes there. */
export function flattenRoot(draft: Draft): void {
  const { $defs } = draft.root;
  if (draft.root.allOf) draft.note(draft.root, `"allOf" at the root was merged into one object.`);
  const alternatives = alternativesOf({ ...without(draft.root, "$defs"), type: "object" }, draft, { count: 0 });
  const [first] = alternatives;
  if (!first) throw new Unsendable("", "no object of arguments can fit it");
  const root =
    alternatives.length === 1
      ? first
      : unite(
          alternatives.map((each) => allowConditionalKeys(each, draft)),
          draft,
        );
  const sendable = draft.describe(
    allowConditionalKeys(root, draft),
    "enum",
    "const",
    "not",
    "if",
    "then",
    "else",
    "unevaluatedProperties",
  );
  draft.replace({ ...sendable, type: "object", properties: root.properties ?? {}, $defs });
}

function alternativesOf(node: Node, draft: Draft, seen: { count: number }): Node[] {
  if (++seen.count > MOST_ALTERNATIVES) throw new Unsendable("", `it has over ${MOST_ALTERNATIVES} alternatives`);
  const flat = flatten(node, draft);
  const keyword = flat.anyOf ? "anyOf" : "oneOf";
  const branches = flat[keyword];
  if (!branches) return isNever(flat) || !typesOf(flat).includes("object") ? [] : [flat];
  return possible(branches).flatMap((branch) =>
    alternativesOf({ ...merge(without(flat, keyword), branch, draft), [INLINED]: flat[INLINED] }, draft, seen),
  );
}

/** One object with the properties of every alternative. Which of them go together is said in words. */
function unite(alternatives: readonly Node[], draft: Draft): Node {
  draft.note(draft.root, "The union at the root became one object; its alternatives moved into the description.");
  const names = new Set(alternatives.flatMap((each) => Object.keys(each.properties ?? {})));
  const properties = [...names].map((name): [string, Node] => [
    name,
    anyOf(alternatives.flatMap((each): Node[] => [propertyOf(each, name) ?? extrasOf(each)].flat())),
  ]);
  const extras = alternatives.flatMap(extrasOf);
  const closed = alternatives.every((each) => each.additionalProperties === false);
  const united: Node = {
    type: "object",
    ...(draft.root.description !== undefined && { description: draft.root.description }),
    properties: Object.fromEntries(properties),
    required: [...names].filter((name) => alternatives.every((each) => each.required?.includes(name))),
    ...(extras.length > 0 ? { additionalProperties: anyOf(extras) } : closed && { additionalProperties: false }),
    [PATH]: "",
  };
  return tell(
    united,
    `send one of these sets of arguments: ${alternatives.map((each) => outline(each, draft)).join(" or ")}`,
  );
}

/** Keys that only a condition declares would be lost once it is put into words, so the object is marked as open. */
export function allowConditionalKeys(node: Node, draft: Draft): Node {
  const conditions = [
    node.if,
    node.then,
    node.else,
    ...Object.values(node.dependentSchemas ?? {}),
    ...(node.oneOf ?? []),
  ];
  const parts = new Set(conditions.filter((each) => each !== undefined) as Node[]);
  for (const part of parts) {
    const inner = [part.then, part.else, part.$ref && draft.target(part.$ref), part.allOf, part.anyOf, part.oneOf];
    for (const each of inner.flat()) if (each) parts.add(each as Node);
  }
  const declaresMore = (part: Node): boolean =>
    extrasOf(part).length > 0 || Object.keys(part.properties ?? {}).some((name) => !propertyOf(node, name));
  const opens =
    node.additionalProperties === undefined && (node.unevaluatedProperties || [...parts].some(declaresMore));
  return opens ? { ...node, additionalProperties: true } : node;
}

/** The schemas of the keys that an object expressly takes beyond its properties. */
export function extrasOf(node: Node): Node[] {
  const rest = (node.additionalProperties ?? node.unevaluatedProperties) as Node | boolean | undefined;
  return [...Object.values(node.patternProperties ?? {}), ...(rest ? [rest === true ? {} : rest] : [])];
}

function outline(alternative: Node, draft: Draft): string {
  const { properties = {}, required = [] } = alternative;
  const fields = [...new Set([...Object.keys(properties), ...required])].map((name) => {
    const property = flatten(propertyOf(alternative, name) ?? {}, draft);
    const values = "const" in property ? [property.const] : property.enum;
    const fixed = values ? `: ${values.map((value) => JSON.stringify(value)).join(" | ")}` : "";
    return `${name}${required.includes(name) ? "" : "?"}${fixed}`;
  });
  const shape = ["type", "properties", "required", "additionalProperties", "title", "description"];
  const others = Object.keys(alternative).filter((keyword) => !shape.includes(keyword));
  const { description = draft.root.description, [TOLD]: told = [] } = draft.describe(alternative, ...others);
  const remarks = description === draft.root.description ? told : [description, ...told];
  return `{ ${fields.join(", ")} }${remarks.length > 0 ? ` [${remarks.join("; ")}]` : ""}`;
}
