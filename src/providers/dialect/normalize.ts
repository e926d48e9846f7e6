import { isRecord, type JsonSchema, pointerTo, setOwn } from "../../protocol/json.js";
import { Unsendable } from "./draft.js";
import { DEFINITIONS, mapValues, type Node, ONE_SCHEMA, PATH, SCHEMA_LISTS, SCHEMA_MAPS, without } from "./node.js";
import { referenceFinder } from "./references.js";

const TYPES = new Set<unknown>(["string", "number", "integer", "boolean", "object", "array", "null"]);
const BOOKKEEPING = ["$schema", "$id", "$anchor", "$dynamicAnchor", "$vocabulary", "$comment", "$defs", "definitions"];
const DEEPEST = 200;

/** Copies a schema of any draft into normal form. It accepts the same values. */
export function normalize(source: JsonSchema): Node {
  const find = referenceFinder(source);
  const names = new Map<string, string>();
  const targets = new Map<string, { schema: unknown; path: string }>();

  const define = (reference: unknown, from: string): string => {
    const target = typeof reference === "string" ? find(reference, from) : undefined;
    if (!target) throw new Unsendable(from, `its reference ${JSON.stringify(reference)} is not in the schema`);
    let name = names.get(target.path);
    if (name === undefined) {
      name = target.path.slice(target.path.lastIndexOf("/") + 1).replace(/\W/g, "_") || "Arguments";
      while (targets.has(name)) name += `_${targets.size}`;
      names.set(target.path, name);
      targets.set(name, target);
    }
    return DEFINITIONS + name;
  };

  const convert = (schema: unknown, path: string, depth: number): Node => {
    if (typeof schema === "boolean") return schema ? { [PATH]: path } : { not: {}, [PATH]: path };
    if (!isRecord(schema)) throw new Unsendable(path, `${JSON.stringify(schema)} is not a schema`);
    if (depth > DEEPEST) throw new Unsendable(path, `it is nested over ${DEEPEST} levels deep`);
    const node: Node = { ...modernize(schema), [PATH]: path };
    const unknown = [node.type ?? []].flat().find((type) => !TYPES.has(type));
    if (unknown !== undefined) throw new Unsendable(path, `${JSON.stringify(unknown)} is not a JSON Schema type`);
    if (node.$ref !== undefined) node.$ref = define(node.$ref, path);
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
  for (const [name, { schema, path }] of targets) setOwn($defs, name, convert(schema, path, 0));
  return { ...root, $defs };
}

/** Respells what older drafts, OpenAPI and careless servers write. Providers check schemas against draft 2020-12. */
function modernize(schema: JsonSchema): Node {
  const given = Object.entries(schema).filter(
    ([keyword, value]) => value !== undefined && (value !== null || keyword === "const" || keyword === "default"),
  );
  const { nullable, additionalItems, dependencies, $dynamicRef, ...rest } = Object.fromEntries(given);
  const node = without(rest, ...BOOKKEEPING);
  if (typeof $dynamicRef === "string") node.$ref ??= $dynamicRef;
  if (Array.isArray(node.type) && node.type.length === 1) node.type = node.type[0];
  if (nullable === true && node.type) node.type = [...new Set([node.type, "null"].flat())];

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

  for (const [flag, bound] of [
    ["exclusiveMinimum", "minimum"],
    ["exclusiveMaximum", "maximum"],
  ] as const) {
    if (typeof node[flag] !== "boolean") continue;
    if (node[flag] && node[bound] !== undefined) node[flag] = node[bound];
    delete node[typeof node[flag] === "boolean" ? flag : bound];
  }
  for (const [name, needs] of Object.entries(isRecord(dependencies) ? dependencies : {})) {
    const keyword = Array.isArray(needs) ? "dependentRequired" : "dependentSchemas";
    node[keyword] = { ...(node[keyword] as object), [name]: needs };
  }

  if (Array.isArray(node.required)) node.required = [...new Set(node.required)];
  else delete node.required;
  // PHP writes an empty map as a list.
  for (const map of SCHEMA_MAPS) if (Array.isArray(node[map]) && node[map].length === 0) node[map] = {};
  for (const list of ["enum", "examples"]) if (!Array.isArray(node[list])) delete node[list];
  for (const text of ["description", "title"]) if (typeof node[text] !== "string") delete node[text];
  return node;
}
