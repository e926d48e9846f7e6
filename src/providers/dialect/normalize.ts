import { isRecord, type JsonSchema, pointerTo, setOwn } from "../../protocol/json.js";
import { modernised } from "../../schema/modernise.js";
import { referenceTargets } from "../../schema/references.js";
import { allNodes, type SchemaNode } from "../../schema/subschemas.js";
import { Unsendable } from "./draft.js";
import { DEFINITIONS, mapValues, type Node, ONE_SCHEMA, PATH, SCHEMA_LISTS, SCHEMA_MAPS, without } from "./node.js";

const TYPES = new Set<unknown>(["string", "number", "integer", "boolean", "object", "array", "null"]);
const BOOKKEEPING = ["$schema", "$id", "$anchor", "$dynamicAnchor", "$dynamicRef", "$vocabulary", "$comment"];
const DEEPEST = 200;

/** Copies a schema of any draft into normal form. It accepts the same values. */
export function normalize(given: JsonSchema): Node {
  const source = modernised(given);
  for (const node of allNodes(source).keys()) if (typeof node.$dynamicRef === "string") node.$ref ??= node.$dynamicRef;
  const paths = allNodes(source);
  const targets = referenceTargets(source);
  const names = new Map<unknown, string>();
  const taken = new Set<string>();

  const define = (from: SchemaNode, path: string): string => {
    const target = targets.get(from);
    if (target === undefined)
      throw new Unsendable(path, `its reference ${JSON.stringify(from.$ref)} is not in the schema`);
    let name = names.get(target);
    if (name === undefined) {
      name =
        paths
          .get(target as SchemaNode)
          ?.split("/")
          .at(-1)
          ?.replace(/\W/g, "_") || "Arguments";
      while (taken.has(name)) name += `_${taken.size}`;
      names.set(target, name);
      taken.add(name);
    }
    return DEFINITIONS + name;
  };

  const convert = (schema: unknown, path: string, depth: number): Node => {
    if (typeof schema === "boolean") return schema ? { [PATH]: path } : { not: {}, [PATH]: path };
    if (!isRecord(schema)) throw new Unsendable(path, `${JSON.stringify(schema)} is not a schema`);
    if (depth > DEEPEST) throw new Unsendable(path, `it is nested over ${DEEPEST} levels deep`);
    const node: Node = { ...inLatestDraft(schema), [PATH]: path };
    const unknown = [node.type ?? []].flat().find((type) => !TYPES.has(type));
    if (unknown !== undefined) throw new Unsendable(path, `${JSON.stringify(unknown)} is not a JSON Schema type`);
    if (node.$ref !== undefined) node.$ref = define(schema, path);
    for (const [keyword, value] of Object.entries(node)) {
      const here = pointerTo(path, keyword === "prefixItems" && !schema.prefixItems ? "items" : keyword);
      const child = (member: unknown, key: PropertyKey): Node => convert(member, pointerTo(here, key), depth + 1);
      if (SCHEMA_LISTS.includes(keyword)) {
        if (!Array.isArray(value)) throw new Unsendable(here, "it must be a list of schemas");
        node[keyword] = value.map(child);
      } else if (SCHEMA_MAPS.includes(keyword)) {
        if (!isRecord(value)) throw new Unsendable(here, "it must be an object of schemas");
        node[keyword] = mapValues(value, child);
      } else if (ONE_SCHEMA.includes(keyword) && !(keyword.endsWith("Properties") && typeof value === "boolean")) {
        node[keyword] = convert(value, here, depth + 1);
      }
    }
    return node;
  };

  const root = convert(source, "", 0);
  const $defs: Record<string, Node> = {};
  // Converting a target may add more, which this loop then reaches.
  for (const [target, name] of names) setOwn($defs, name, convert(target, paths.get(target as SchemaNode) ?? "", 0));
  return { ...root, $defs };
}

/** Providers check schemas against draft 2020-12, and refuse older or careless spellings that a validator forgives. */
function inLatestDraft(schema: SchemaNode): Node {
  const { additionalItems, dependencies, ...rest } = schema;
  const node = without(rest, ...BOOKKEEPING, "$defs", "definitions", "nullable");
  if (Array.isArray(node.type)) node.type = new Set(node.type).size === 1 ? node.type[0] : [...new Set(node.type)];

  if (Array.isArray(rest.items)) {
    node.prefixItems = rest.items as Node[];
    if (additionalItems === undefined) delete node.items;
    else node.items = additionalItems as Node;
  }
  if ((node.items as unknown) === false) {
    node.maxItems = Math.min(node.prefixItems?.length ?? 0, Number(node.maxItems ?? Infinity));
    delete node.items;
  }
  if (node.prefixItems?.length === 0) delete node.prefixItems;
  for (const [name, needs] of Object.entries(isRecord(dependencies) ? dependencies : {})) {
    const keyword = Array.isArray(needs) ? "dependentRequired" : "dependentSchemas";
    node[keyword] = { ...(node[keyword] as object), [name]: needs };
  }

  if (Array.isArray(node.required)) node.required = [...new Set(node.required)];
  // PHP writes an empty map as a list.
  for (const map of SCHEMA_MAPS) if (Array.isArray(node[map]) && node[map].length === 0) node[map] = {};
  for (const list of ["required", "enum", "examples"]) if (!Array.isArray(node[list])) delete node[list];
  for (const text of ["description", "title"]) if (typeof node[text] !== "string") delete node[text];
  // A list that nothing fits, or that says nothing, may not be empty.
  const empty = ["enum", "anyOf", "oneOf", "allOf"].filter(
    (list) => (node[list] as unknown[] | undefined)?.length === 0,
  );
  return { ...without(node, ...empty), ...(empty.some((list) => list !== "allOf") && { not: {} }) };
}
