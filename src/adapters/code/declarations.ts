// Writes tools as TypeScript, for the model to read. Any text of a tool's author stays inside its comment or its string.
import type { Entry } from "../../core.js";
import { isRecord, type JsonSchema } from "../../protocol/json.js";
import { followPointer } from "../../schema/subschemas.js";
import { isRewritten } from "../imported.js";

/** A type is written to the first of these depths at which it fits its room. Objects below that depth are `object`. */
const DEPTHS = [8, 4, 3, 2, 1];
const INPUT_ROOM = 8000;
const OUTPUT_ROOM = 2500;
/** References can make a small schema stand for an enormous type. What lies beyond this many parts is `unknown`. */
const MOST_PARTS = 2000;
const NOTED_KEYWORDS = ["default", "format", "minimum", "maximum", "pattern"];

const written = new WeakMap<object, string>();

/** The declaration of `tools`, with these members. */
export function declarationsOf(entries: readonly Entry[]): string {
  return ["declare const tools: {", ...entries.map(memberOf), "};"].join("\n");
}

export function memberOf(entry: Entry): string {
  const { spec } = entry;
  let member = written.get(spec);
  if (member === undefined) {
    const { required } = spec.inputSchema;
    const input = `input${Array.isArray(required) && required.length > 0 ? "" : "?"}: ${typeOf(spec.inputSchema, INPUT_ROOM)}`;
    const signature = `${keyOf(spec.name)}(${input}): Promise<${resultTypeOf(entry)}>;`;
    member = `  ${commentOf(spec.description, "\n  ")}${signature}`;
    written.set(spec, member);
  }
  return member;
}

/** A script gets what `toModel` wrote, which no schema describes. An MCP server may write prose in place of its value. */
function resultTypeOf({ spec, tool }: Entry): string {
  if (isRewritten(tool)) return "unknown";
  const type = typeOf(spec.extras?.openapi?.responseSchema ?? spec.outputSchema, OUTPUT_ROOM);
  return tool.toModel && spec.outputSchema && type !== "unknown" ? `${type} | string` : type;
}

/** Comments are given up only for a result, since a model needs them to write an input. */
function typeOf(schema: unknown, room: number): string {
  let type = new TypeWriter(schema, true).type(schema, DEPTHS[0] as number);
  for (const depth of DEPTHS) {
    if (type.length > room) type = new TypeWriter(schema, room === INPUT_ROOM).type(schema, depth);
  }
  return type;
}

function commentOf(text: string, after: string): string {
  const line = text
    .replaceAll(/[\s\p{Cc}]+/gu, " ")
    .trim()
    .replaceAll("*/", "*\\/");
  return line ? `/** ${line} */${after}` : "";
}

function literalOf(value: unknown): string {
  return JSON.stringify(value ?? null)
    .replaceAll("\u2028", "\\u2028")
    .replaceAll("\u2029", "\\u2029");
}

/** Unquoted, a method named `new` would be a constructor. */
function keyOf(name: string): string {
  return /^[A-Za-z_$][\w$]*$/.test(name) && name !== "new" ? name : literalOf(name);
}

/** A type as the members of its union, so that each use of it can tell whether it needs brackets. */
type Union = string[];

const UNKNOWN: Union = ["unknown"];
const isUnknown = (union: Union): boolean => union.includes("unknown");
const textOf = (union: Union): string => (isUnknown(union) ? "unknown" : [...new Set(union)].join(" | ") || "never");
const bracketed = (union: Union): string =>
  union.length > 1 && !isUnknown(union) ? `(${textOf(union)})` : textOf(union);

/** Writes one JSON Schema as one type. References are written out, so no two tools' names for types can clash. */
class TypeWriter {
  readonly #open = new Set<unknown>();
  #partsLeft = MOST_PARTS;

  constructor(
    private readonly root: unknown,
    private readonly hasComments: boolean,
  ) {}

  type(schema: unknown, depth: number): string {
    return textOf(this.#union(schema, depth));
  }

  #union(schema: unknown, depth: number): Union {
    if (schema === false) return [];
    if (!isRecord(schema) || this.#partsLeft-- <= 0) return UNKNOWN;
    if ("const" in schema) return [literalOf(schema.const)];
    if (Array.isArray(schema.enum)) return schema.enum.map(literalOf);
    if (this.#open.has(schema)) return [this.hasComments ? "any /* recursive */" : "any"];

    this.#open.add(schema);
    const unionOf = (each: unknown): Union => this.#union(each, depth);
    const others = [
      ...(schema.$ref === undefined ? [] : [unionOf(followPointer(this.root, schema.$ref))]),
      ...[schema.anyOf, schema.oneOf].filter(Array.isArray).map((branches) => branches.flatMap(unionOf)),
      ...(Array.isArray(schema.allOf) ? schema.allOf.map(unionOf) : []),
    ].filter((union) => !isUnknown(union));
    // Beside those, a bare `type` says nothing new.
    const hasOwnShape = others.length === 0 || schema.properties !== undefined || schema.items !== undefined;
    const parts = hasOwnShape ? [this.#ownUnion(schema, depth), ...others] : others;
    this.#open.delete(schema);
    const union = parts.length > 1 ? [`(${parts.map(bracketed).join(" & ")})`] : (parts[0] as Union);
    return schema.nullable === true ? [...union, "null"] : union;
  }

  #ownUnion(schema: JsonSchema, depth: number): Union {
    const implied =
      (schema.properties ?? schema.additionalProperties)
        ? "object"
        : (schema.items ?? schema.prefixItems)
          ? "array"
          : "";
    return [schema.type ?? implied].flat().map((kind) => {
      if (kind === "object") return depth > 0 ? this.#object(schema, depth - 1) : "object";
      if (kind === "array") return this.#array(schema, depth);
      if (kind === "integer") return "number";
      return ["string", "number", "boolean", "null"].find((known) => known === kind) ?? "unknown";
    });
  }

  #array({ items, prefixItems = items }: JsonSchema, depth: number): string {
    if (!Array.isArray(prefixItems)) return `${bracketed(this.#union(items, depth))}[]`;
    const rest = isRecord(items) ? [`...${bracketed(this.#union(items, depth))}[]`] : [];
    return `[${[...prefixItems.map((item) => this.type(item, depth)), ...rest].join(", ")}]`;
  }

  #object({ properties, required, additionalProperties }: JsonSchema, depth: number): string {
    const fields = Object.entries(isRecord(properties) ? properties : {}).map(([name, field]) => {
      const mark = Array.isArray(required) && required.includes(name) ? "" : "?";
      return `${this.#noteOn(field)}${keyOf(name)}${mark}: ${this.type(field, depth)}`;
    });
    if (fields.length === 0) {
      const isEmpty = additionalProperties === false || (properties !== undefined && !additionalProperties);
      return isEmpty ? "{}" : `Record<string, ${this.type(additionalProperties, depth)}>`;
    }
    // TypeScript holds the named fields to an index signature too, so it can say no more than this.
    if (isRecord(additionalProperties)) fields.push("[key: string]: unknown");
    return `{ ${fields.join("; ")} }`;
  }

  #noteOn(field: unknown): string {
    if (!this.hasComments || !isRecord(field)) return "";
    const { description } = { ...(followPointer(this.root, field.$ref) as JsonSchema | undefined), ...field };
    // Zod gives every integer the bounds of a safe one.
    const isWorthSaying = (value: unknown): boolean =>
      value != null && Math.abs(Number(typeof value === "number" && value)) !== Number.MAX_SAFE_INTEGER;
    const notes = NOTED_KEYWORDS.filter(
      (keyword) => isWorthSaying(field[keyword]) && !(keyword === "pattern" && field.format),
    ).map((keyword) => `@${keyword} ${literalOf(field[keyword])}`);
    return commentOf([typeof description === "string" ? description : "", ...notes].join(" "), " ");
  }
}
