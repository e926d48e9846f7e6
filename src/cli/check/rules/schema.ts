import { isRecord, pointerTo } from "../../../protocol/json.js";
import { misspellingOf } from "../../../protocol/nearest.js";
import { typeOf } from "../../../schema/branch.js";
import { eachChild, patternOf, type SchemaNode } from "../../../schema/subschemas.js";
import type { Fault } from "../finding.js";
import { IN_PLACE, type Outline } from "../outline.js";
import { quote } from "../words.js";

const KEYWORDS = `type properties required description items enum const default format pattern minimum maximum
  exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength minItems maxItems uniqueItems minProperties
  maxProperties additionalProperties patternProperties propertyNames prefixItems anyOf oneOf allOf not if then else
  contains minContains maxContains additionalItems unevaluatedItems unevaluatedProperties contentSchema definitions
  dependencies dependentSchemas dependentRequired title examples example nullable`.split(/\s+/);

const BOUNDS = ["imum", "Length", "Items", "Properties"];

export function* schemaFaults(outline: Outline): Generator<Fault> {
  yield* requiredFaults(outline);
  for (const [node, path] of outline.paths) {
    const reason = contradictionIn(node);
    if (reason) {
      const fix = "Correct one of the two: as it stands, such a call is always refused.";
      yield { rule: "impossible-value", path, message: `${reason}.`, fix };
    }
    yield* keywordFaults(node, path);
  }
}

function* requiredFaults(outline: Outline): Generator<Fault> {
  // A name may be required in one branch and declared in another, so schemas of one value are judged together.
  const links = new Map<SchemaNode, SchemaNode[]>([...outline.paths.keys()].map((node) => [node, []]));
  for (const [node, own] of links) {
    const link = (other: unknown): void => {
      if (isRecord(other) && links.get(other)?.push(node)) own.push(other);
    };
    link(outline.targetOf(node));
    eachChild(node, (child, _step, keyword) => IN_PLACE.test(keyword) && link(child));
  }
  for (const start of links.keys()) {
    const group = new Set([start]);
    for (const node of group) {
      for (const other of links.get(node) ?? []) group.add(other);
      links.delete(node);
    }
    const nodes = [...group];
    if (nodes.some((node) => isRecord(node.additionalProperties) && (node.propertyNames || !node.properties))) continue;
    const declared = new Set(nodes.flatMap((node) => Object.keys(node.properties ?? {})));
    const patterns = nodes.flatMap((node) => Object.keys(node.patternProperties ?? {}).map(patternOf));
    for (const node of nodes) {
      const path = outline.paths.get(node) ?? "";
      if (!Array.isArray(node.required) || /(?<!\/properties)\/not$/.test(path)) continue;
      for (const [index, name] of (node.required as string[]).entries()) {
        if (declared.has(name) || patterns.some((pattern) => pattern.test(name))) continue;
        yield {
          rule: "unknown-required",
          path: `${path}/required/${index}`,
          message: `${quote(name)} is required, but there is no such property.`,
          fix: "Add it to properties, or take it out of required.",
        };
      }
    }
  }
}

function contradictionIn(node: SchemaNode): string | undefined {
  for (const bound of BOUNDS) {
    const [least, most] = [node[`min${bound}`], node[`max${bound}`]];
    if (typeof least === "number" && typeof most === "number" && least > most) {
      return `min${bound} is ${least} and max${bound} is ${most}, so no value fits`;
    }
  }
  if (!Array.isArray(node.enum)) return undefined;
  if (node.enum.length === 0) return "A value must come from the enum and the enum is empty";
  const types = [node.type ?? []].flat();
  const fits = (value: unknown): boolean =>
    value === null || types.includes(typeOf(value)) || (typeof value === "number" && types.includes("number"));
  const stray = types.length > 0 ? (node.enum as unknown[]).find((value) => !fits(value)) : undefined;
  return stray === undefined ? undefined : `The enum offers ${quote(stray)}, but the type is ${quote(node.type)}`;
}

function* keywordFaults(node: SchemaNode, path: string): Generator<Fault> {
  const rule = "ignored-keyword";
  if ("_def" in node || "~standard" in node) {
    const message = "This is the inside of a library's schema, written out as JSON. It declares no parameter.";
    yield { rule: "broken-schema", path, message, fix: "Convert it to JSON Schema first, as z.toJSONSchema() does." };
    return;
  }
  for (const [keyword, held] of Object.entries(node)) {
    if (KEYWORDS.includes(keyword) || /^(\$|x-|_)/.test(keyword) || keyword.length > 100) continue;
    const here = pointerTo(path, keyword);
    const message = `${quote(keyword)} is not a JSON Schema keyword, so nothing checks it.`;
    const meant = misspellingOf(keyword, KEYWORDS);
    if (meant && !(meant in node)) yield { rule, path: here, message, fix: `Write "${meant}".` };
    else if (isRecord(held) && typeof held.type === "string") {
      yield { rule, path: here, message, fix: "If it is a parameter, move it into properties." };
    }
  }
  const required = new Set(Array.isArray(node.required) ? node.required : []);
  for (const [name, property] of Object.entries(node.properties ?? {})) {
    if (!isRecord(property)) continue;
    const here = pointerTo(`${path}/properties`, name);
    if (property.required === true && !required.has(name)) {
      const message = `"required": true has no effect, so ${quote(name)} is optional.`;
      yield { rule, path: `${here}/required`, message, fix: "List its name in the object's required." };
    } else if (property.optional === true && required.has(name)) {
      const message = `"optional": true has no effect, so ${quote(name)} is required.`;
      yield { rule, path: `${here}/optional`, message, fix: "Take its name out of the object's required." };
    }
  }
}
