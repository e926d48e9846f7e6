import { SetupError } from "../protocol/errors.js";
import { isRecord, pointerTo } from "../protocol/json.js";
import { standardOf } from "./standard.js";
import { allNodes, eachChild, followPointer, patternOf, SCHEMA_LISTS, SCHEMA_MAPS } from "./subschemas.js";
import type { SchemaNode } from "./subschemas.js";

const TYPES: unknown[] = ["string", "number", "integer", "boolean", "object", "array", "null"];

/**
 * A private copy of a plain JSON Schema. Throws for what no validator could act on, since the validator would skip it
 * and accept anything. Unknown keywords and `null` in place of a keyword's value are harmless, and pass.
 */
export function checkedSchema(name: string, field: string, given: unknown): SchemaNode {
  const fail = (path: string, fix: string): never => {
    throw new SetupError(`Tool "${name}" has an invalid \`${field}\` schema at ${path || "its root"}: ${fix}.`);
  };
  if (typeof given === "boolean") return given ? {} : { not: {} };
  if (!isRecord(given) || typeof given.parse === "function") fail("", "pass a JSON Schema object or a Standard Schema");
  function copy(this: SchemaNode, key: string, member: unknown): unknown {
    // A bare map of fields would otherwise pass as a schema of unknown keywords, which accepts anything.
    return isLibrarySchema(this[key])
      ? fail(key && `"${key}"`, "use plain JSON Schema, or one library schema such as z.object()")
      : member;
  }
  let root: SchemaNode;
  try {
    root = JSON.parse(JSON.stringify(given, copy)) as SchemaNode;
  } catch (error) {
    if (error instanceof SetupError) throw error;
    return fail("", "it must be JSON, with $ref for a cycle");
  }
  const nodes = allNodes(root);
  // Where identifiers move a reference's base, only the validator can follow it.
  const identified = [...nodes.keys()].filter((node) => node.$id ?? node.$anchor ?? node.$dynamicAnchor);
  const rebased = identified.some((node) => node !== root);
  const finished = new Map<unknown, boolean>();
  const refuseLoop = (node: unknown): void => {
    if (!isRecord(node) || finished.get(node)) return;
    if (finished.has(node)) fail(nodes.get(node) ?? "", "$ref leads back here without entering a field or an item");
    finished.set(node, false);
    refuseLoop(followPointer(root, node.$ref));
    eachChild(node, (child, _step, keyword) => /Of$|^(not|if)$/.test(keyword) && refuseLoop(child));
    finished.set(node, true);
  };
  for (const [node, path] of nodes) {
    for (const [keyword, held] of Object.entries(node)) {
      const fix = held === null ? undefined : keywordFault(keyword, held);
      if (fix) fail(pointerTo(path, keyword), fix);
    }
    eachChild(node, (child, step, keyword) => {
      if (!isSchema(child) && keyword !== "dependencies")
        fail(path + step, 'write a schema, such as { "type": "string" }');
    });
    if (typeof node.$ref !== "string" || rebased || (identified.length > 0 && !/^#(\/|$)/.test(node.$ref))) continue;
    if (!isSchema(followPointer(root, node.$ref)))
      fail(`${path}/$ref`, `"${node.$ref}" is not in this schema; add it to $defs`);
    refuseLoop(node);
  }
  return root;
}

/** Zod hides a Standard Schema on the JSON Schema that it writes, too. */
function isLibrarySchema(value: unknown): boolean {
  if (!standardOf(value)) return false;
  return Object.getPrototypeOf(value) !== Object.prototype || Object.keys(value as object).includes("~standard");
}

function isSchema(node: unknown): boolean {
  return isRecord(node) || typeof node === "boolean";
}

function keywordFault(keyword: string, held: unknown): string | false {
  if (keyword === "type") {
    return (
      [held].flat().some((type) => !TYPES.includes(type)) &&
      `change ${JSON.stringify(held)} to one of ${TYPES.join(", ")}`
    );
  }
  if (keyword === "required") {
    const usable = Array.isArray(held) ? held.every((key) => typeof key === "string") : typeof held === "boolean";
    return !usable && "write a list of field names";
  }
  if (keyword === "enum" || SCHEMA_LISTS.test(keyword)) return !Array.isArray(held) && "write a list";
  if (
    /^(m(in|ax)(imum|Length|Items|Properties|Contains)|multipleOf)$/.test(keyword) ||
    /^exclusiveM..imum$/.test(keyword)
  ) {
    return typeof held !== "number" && !(keyword[0] === "e" && typeof held === "boolean") && "write a number";
  }
  if (SCHEMA_MAPS.test(keyword) && !isRecord(held) && JSON.stringify(held) !== "[]")
    return "write an object of schemas";
  if ((keyword === "pattern" || keyword === "$ref") && typeof held !== "string") return "write a string";
  try {
    if (keyword === "pattern") patternOf(held as string);
    if (keyword === "patternProperties") for (const source of Object.keys(held as object)) RegExp(source, "u");
    return false;
  } catch (error) {
    return `write a JavaScript regular expression (${(error as Error).message})`;
  }
}
