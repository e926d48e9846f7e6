import { isRecord } from "../../protocol/json.js";
import { patternOf } from "../../schema/subschemas.js";
import { type Document, flagOf, listOf, recordOf, textOf, Unusable } from "./document.js";
import { flatten } from "./flatten.js";
import { type Node, WrittenNumber } from "./parse.js";

type Definition = { readonly schema: Node; readonly size: number };

const TYPES = new Set(["string", "number", "integer", "boolean", "object", "array", "null"]);
const TEXTS = /^(title|description|format|contentEncoding|contentMediaType)$/;
const FLAGS = /^(uniqueItems|deprecated)$/;
const NUMBERS = /^(m(in|ax)(imum|Length|Items|Properties|Contains)|exclusiveM(in|ax)imum|multipleOf)$/;
const ONE_SCHEMA = /^(items|additionalProperties|unevaluatedProperties|propertyNames|contains|not|if|then|else)$/;
const SCHEMA_LIST = /^((all|any|one)Of|prefixItems)$/;
const DEFINITIONS = "#/$defs/";
const MAX_DEPTH = 60;
/** In some documents every schema leads to every other. Past this many characters, the farthest are left open. */
const MAX_DEFINITIONS = 100_000;

/**
 * Turns a document's schemas into plain JSON Schema. A reference stays a reference, into `$defs`, since writing it out
 * never ends for a recursive schema. A keyword that no validator could use is dropped: the server still has its say.
 */
export class Schemas {
  readonly #names = new Map<Node, string>();
  readonly #sources = new Map<string, Node>();
  readonly #definitions = new Map<string, Definition>();

  constructor(
    private readonly document: Document,
    /** The mark of the properties that do not travel in this direction. */
    private readonly omitted: "readOnly" | "writeOnly",
  ) {}

  /** One schema, written out at its top. Put what `definitionsFor` gives beside it. */
  convert(schema: unknown): Node {
    return this.#keywords(flatten(this.document, schema), 0);
  }

  /** The `$defs` that a converted schema needs, if any. */
  definitionsFor(schema: Node): { $defs?: Node } {
    const needed = new Map<string, Node>();
    const names = new Set(namesIn(JSON.stringify(schema)));
    let room = MAX_DEFINITIONS;
    // The set grows as definitions name others, so the nearest come first.
    for (const name of names) {
      const source = this.#sources.get(name);
      if (!source) continue;
      const definition = room > 0 ? this.#define(name, source) : { schema: {}, size: 0 };
      needed.set(name, definition.schema);
      room -= definition.size;
      for (const other of namesIn(JSON.stringify(definition.schema))) names.add(other);
    }
    return needed.size > 0 ? { $defs: Object.fromEntries(needed) } : {};
  }

  #define(name: string, source: Node): Definition {
    let definition = this.#definitions.get(name);
    if (!definition) {
      const schema = this.convert(source);
      definition = { schema, size: JSON.stringify(schema).length };
      this.#definitions.set(name, definition);
    }
    return definition;
  }

  #nested(schema: unknown, depth: number): Node | boolean {
    if (!isRecord(schema)) return schema !== false;
    if (depth > MAX_DEPTH)
      throw new Unusable(`Its schema is over ${MAX_DEPTH} levels deep. Move the inner part behind a $ref.`);
    const parts = listOf(schema.allOf);
    const parent = [schema, ...parts].map(recordOf).find(({ $ref }) => typeof $ref === "string");
    if (!parent && !parts.some((part) => recordOf(part).allOf))
      return this.#keywords(flatten(this.document, schema), depth);

    // `$ref` or `allOf: [$ref]` with a few notes beside it shares its target's definition. More than that needs its own.
    const { $ref: _reference, allOf: _parts, ...beside } = schema;
    const notes = this.#keywords(beside, depth);
    const isAlias = parent && parts.length <= 1 && Object.keys(notes).every(isNote);
    const hint = textOf(parent?.$ref);
    if (!isAlias) return this.#reference(schema, hint);
    const reference = this.#reference(this.document.target(parent), hint);
    return { ...(isNullable(schema) ? orNull(reference) : reference), ...notes };
  }

  #reference(source: unknown, hint: string): Node {
    if (!isRecord(source)) return source === false ? { not: {} } : {};
    let name = this.#names.get(source);
    if (name === undefined) {
      const stem = hint.replace(/.*\//s, "").replaceAll(/[^\w-]+/g, "_") || "schema";
      name = stem;
      for (let count = 2; this.#sources.has(name); count++) name = `${stem}_${count}`;
      this.#names.set(source, name);
      this.#sources.set(name, source);
    }
    return { $ref: DEFINITIONS + name };
  }

  #keywords(node: Node, depth: number): Node {
    const nested = (schema: unknown): Node | boolean => this.#nested(schema, depth + 1);
    const types = [node.type === null ? [] : node.type]
      .flat()
      .map((type) => (type === null ? "null" : textOf(type).toLowerCase()))
      .filter((type) => TYPES.has(type));
    const schema: Node = types.length > 0 ? { type: types.length > 1 ? types : types[0] } : {};
    for (const [keyword, held] of Object.entries(node)) {
      if (TEXTS.test(keyword) && textOf(held)) schema[keyword] = textOf(held);
      else if (FLAGS.test(keyword) && typeof held === "boolean") schema[keyword] = held;
      else if (NUMBERS.test(keyword) && isNumeric(held)) schema[keyword] = Number(held);
      else if (keyword === "additionalProperties" && flagOf(held) === false) schema[keyword] = false;
      else if (ONE_SCHEMA.test(keyword) && !Array.isArray(held)) schema[keyword] = nested(held);
      else if (SCHEMA_LIST.test(keyword) && listOf(held).length > 0) schema[keyword] = listOf(held).map(nested);
      else if (keyword === "enum" && listOf(held).length > 0) schema.enum = listOf(held).map((v) => asType(v, types));
      else if (keyword === "const" || keyword === "default") schema[keyword] = asType(held, types);
      else if (keyword === "pattern" && isPattern(held)) schema.pattern = held;
      else if (keyword === "patternProperties") {
        const entries = Object.entries(recordOf(held)).filter(([pattern]) => isPattern(pattern));
        schema[keyword] = Object.fromEntries(entries.map(([pattern, each]) => [pattern, nested(each)]));
      }
    }

    const properties = Object.entries(recordOf(node.properties));
    const left = new Set(properties.filter(([, each]) => this.#isOmitted(each)).map(([name]) => name));
    const kept = properties.filter(([name]) => !left.has(name));
    const required = new Set(listOf(node.required).map(textOf));
    if (isRecord(node.properties)) schema.properties = Object.fromEntries(kept.map(([name, v]) => [name, nested(v)]));
    for (const name of left) required.delete(name);
    if (required.size > 0) schema.required = [...required];

    if (schema.oneOf && !schema.anyOf && !listOf(node.oneOf).every(onlyRequires)) {
      // Documents say `oneOf` of branches that overlap, and a strict reading would refuse their own examples.
      schema.anyOf = schema.oneOf;
      delete schema.oneOf;
    }
    // Before OpenAPI 3.1, these two are flags on the bound.
    if (node.exclusiveMinimum === true && "minimum" in schema) schema.exclusiveMinimum = schema.minimum;
    if (node.exclusiveMaximum === true && "maximum" in schema) schema.exclusiveMaximum = schema.maximum;
    const plain = isBinary(node) ? asBase64(schema) : schema;
    return isNullable(node) ? orNull(plain) : plain;
  }

  #isOmitted(property: unknown): boolean {
    return (
      flagOf(recordOf(property)[this.omitted]) === true ||
      flagOf(flatten(this.document, property)[this.omitted]) === true
    );
  }
}

function namesIn(json: string): string[] {
  return Array.from(json.matchAll(/"\$ref":"#\/\$defs\/([\w-]+)"/g), ([, name]) => name as string);
}

const isNote = (keyword: string): boolean => /^(title|description|default|deprecated)$/.test(keyword);
const onlyRequires = (branch: unknown): boolean => Object.keys(recordOf(branch)).join() === "required";
const isNumeric = (value: unknown): boolean => textOf(value).trim() !== "" && Number.isFinite(Number(value));

const isNullable = (node: Node): boolean => flagOf(node.nullable) === true || flagOf(node["x-nullable"]) === true;

function orNull(schema: Node): Node {
  if (Object.keys(schema).some((keyword) => /^(\$ref|const|(all|any|one)Of)$/.test(keyword))) {
    const { description, ...rest } = schema;
    return { anyOf: [rest, { type: "null" }], ...(description !== undefined && { description }) };
  }
  if (schema.type) schema.type = [...new Set([schema.type, "null"].flat())];
  if (schema.enum) schema.enum = [...new Set([...listOf(schema.enum), null])];
  return schema;
}

/** Patterns are often written for Java or PCRE. */
function isPattern(source: unknown): boolean {
  if (typeof source !== "string" || /\\[AZzhQ]|\[:\w+:\]|^\/.*\/[a-z]*$/.test(source)) return false;
  try {
    // Outside Unicode mode, \p{Alpha} would be read as those very letters.
    return patternOf(source).unicode || !/\\p/i.test(source);
  } catch {
    return false;
  }
}

/** A listed or default value as its schema's type has it. YAML makes a number of `1.10`, and people quote `"10"`. */
function asType(value: unknown, types: readonly string[]): unknown {
  const [type, another] = types.filter((each) => each !== "null");
  if (another) return value;
  if (type === "string" && (value instanceof WrittenNumber || /^(number|boolean)$/.test(typeof value)))
    return String(value);
  if ((type === "integer" || type === "number") && isNumeric(value)) return Number(value);
  return type === "boolean" && (value === "true" || value === "false") ? value === "true" : value;
}

/** Whether a flattened schema stands for raw bytes, as each version of the specification says it. */
export function isBinary({ type, format, contentMediaType, contentEncoding }: Node): boolean {
  if (type === "file" || (format === "binary" && type !== "array")) return true;
  return typeof contentMediaType === "string" && !contentEncoding && !/^text\/|json|xml/.test(contentMediaType);
}

/** What the model is shown for raw bytes. */
export function asBase64({ description, contentMediaType }: Node): Node {
  return {
    type: "string",
    description: `${textOf(description)} Give the bytes in base64.`.trim(),
    contentEncoding: "base64",
    ...(contentMediaType !== undefined && { contentMediaType }),
  };
}
