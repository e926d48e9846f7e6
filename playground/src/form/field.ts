import { isRecord } from "../../../src/protocol/json.js";
import type { SchemaNode } from "../../../src/schema/subschemas.js";
import { alternativesOf, entriesOf, listOf } from "./alternatives.js";

/** A place in the arguments, and every form that its value may take. */
export type Field = { options: Option[]; description?: string; default?: unknown };

/** `isTag` marks the constant that says which object of a union this is. */
export type Member = { name: string; isRequired: boolean; isTag: boolean; field: Field };

// What lies inside a list or an object is read on demand, since a schema may be recursive.
export type Constant = { kind: "constant"; label: string; value: unknown };
export type Typed = { kind: "string" | "number"; label: string };
export type ListOption = { kind: "list"; label: string; fixedPlaces: number; itemAt: (index: number) => Field };
export type ObjectOption = { kind: "object"; label: string; members: () => Member[]; otherKeys: () => Field };
export type Option = Constant | Typed | ListOption | ObjectOption;

const EVERY_TYPE = ["string", "number", "boolean", "null", "array", "object"];

export function fieldOf(schema: unknown, root: unknown = schema): Field {
  const alternatives = alternativesOf(schema, root);
  const notNull = alternatives.filter(({ type }) => type !== "null");
  const options = new Map<unknown, Option>();
  for (const option of alternatives.flatMap((node) => optionsOf(node, root, notNull.length > 1))) {
    options.set(identityOf(option), option);
  }
  // One alternative's description or default says nothing of the others.
  const shared = (keyword: string): unknown =>
    notNull.every((node) => node[keyword] === notNull[0]?.[keyword]) ? notNull[0]?.[keyword] : undefined;
  const description = shared("description");
  return {
    options: withDistinctLabels([...options.values()]),
    description: typeof description === "string" ? description : undefined,
    default: shared("default"),
  };
}

function withDistinctLabels(options: readonly Option[]): Option[] {
  const seen = new Map<string, number>();
  return options.map((option) => {
    const times = (seen.get(option.label) ?? 0) + 1;
    seen.set(option.label, times);
    return times === 1 ? option : { ...option, label: `${option.label} (${times})` };
  });
}

/** Two kinds of string are the same box to type in, while two kinds of object are different forms. */
function identityOf(option: Option): unknown {
  if (option.kind === "constant") return JSON.stringify(option.value);
  return option.kind === "list" || option.kind === "object" ? option : option.kind;
}

function optionsOf(node: SchemaNode, root: unknown, isInUnion: boolean): Option[] {
  if ("const" in node) return [constant(node.const)];
  if (Array.isArray(node.enum)) return node.enum.map(constant);
  return typesOf(node).flatMap((type): Option[] => {
    if (type === "null") return [constant(null)];
    if (type === "boolean") return [constant(true), constant(false)];
    if (type === "number" || type === "integer") return [{ kind: "number", label: type }];
    if (type === "array") return [listOption(node, root)];
    if (type === "object") return [objectOption(node, root, isInUnion)];
    return [{ kind: "string", label: "string" }];
  });
}

function typesOf(node: SchemaNode): unknown[] {
  if (node.type !== undefined) return [...listOf(node.type), ...(node.nullable === true ? ["null"] : [])];
  if (node.properties ?? node.additionalProperties) return ["object"];
  return (node.items ?? node.prefixItems) ? ["array"] : EVERY_TYPE;
}

function constant(value: unknown): Constant {
  // Anything but a plain word keeps its quotes, so that "1" and 1, or "null" and null, can be told apart.
  const isWord =
    typeof value === "string" && /^(?!(true|false|null|string|number|integer)$)\p{L}[\w\p{L}./-]*$/u.test(value);
  return { kind: "constant", label: isWord ? value : JSON.stringify(value), value };
}

function listOption(node: SchemaNode, root: unknown): ListOption {
  const [first, rest] = Array.isArray(node.items) ? [node.items, node.additionalItems] : [node.prefixItems, node.items];
  const { type } = isRecord(rest) ? rest : {};
  const end = typeof node.maxItems === "number" ? node.maxItems : Infinity;
  return {
    kind: "list",
    label: typeof type === "string" ? `list of ${type}s` : "list",
    fixedPlaces: listOf(first).length,
    itemAt: (index) => fieldOf(index < end && (listOf(first)[index] ?? rest), root),
  };
}

function objectOption(node: SchemaNode, root: unknown, isInUnion: boolean): ObjectOption {
  const required = listOf(node.required).map(String);
  const patterned = entriesOf(node.patternProperties).map(([, schema]) => schema);
  // An object that lists its properties seldom means to take others, even where it does not forbid them.
  const others = { anyOf: [...patterned, node.additionalProperties ?? (!node.properties && patterned.length === 0)] };
  const schemas = new Map(entriesOf(node.properties));
  for (const [name, schema] of conditionalProperties(node)) if (!schemas.has(name)) schemas.set(name, schema);
  for (const name of required) if (!schemas.has(name)) schemas.set(name, node.additionalProperties || true);
  const [tag] = [...schemas].flatMap(([name, schema]) =>
    onlyValueOf(schema, root).map(({ label }) => ({ name, label })),
  );
  const title = typeof node.title === "string" ? node.title : undefined;
  const keys = required.length > 0 ? required : [...schemas.keys()];
  return {
    kind: "object",
    label: tag?.label ?? title ?? (keys.length > 0 ? `{ ${keys.join(", ")} }` : "object"),
    members: () =>
      Array.from(schemas, ([name, schema]) => ({
        name,
        isRequired: required.includes(name),
        isTag: isInUnion && name === tag?.name,
        field: fieldOf(schema, root),
      })).filter(({ field }) => field.options.length > 0),
    otherKeys: () => fieldOf(others, root),
  };
}

/** The form does not judge conditions. It offers their properties, and the tool says which were needed. */
function conditionalProperties(node: SchemaNode): [string, unknown][] {
  const dependent = entriesOf(node.dependentSchemas ?? node.dependencies).map(([, schema]) => schema);
  return [node.then, node.else, ...dependent].filter(isRecord).flatMap(({ properties }) => entriesOf(properties));
}

/** The one value that a schema allows, or nothing. */
function onlyValueOf(schema: unknown, root: unknown): Constant[] {
  const [node, another] = alternativesOf(schema, root);
  const values = !node || another ? [] : "const" in node ? [node.const] : listOf(node.enum);
  return values.length === 1 ? values.map(constant) : [];
}
