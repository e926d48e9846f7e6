import { isRecord, type JsonSchema } from "../protocol/json.js";
import type { ToolSpec } from "../protocol/spec.js";
import { followPointer } from "../schema/subschemas.js";

/** Writes each tool as `name(field: type) - description`, with a line for each described field. */
export function renderSignatures(specs: readonly ToolSpec[]): string {
  return specs.map(signatureOf).join("\n");
}

/** Writes each tool with the JSON Schema of its arguments. */
export function renderSchemas(specs: readonly ToolSpec[]): string {
  return specs
    .map((spec) => `${nameOf(spec.name)}${summaryOf(spec)}\n  Arguments: ${JSON.stringify(spec.inputSchema)}`)
    .join("\n");
}

// On one line, so that no description can pass for another tool's entry.
const oneLine = (text: string): string => text.trim().replaceAll(/\s+/g, " ");
const nameOf = (name: string): string => (/^[\p{L}\p{N}_$.-]+$/u.test(name) ? name : JSON.stringify(name));
const summaryOf = ({ description }: ToolSpec): string => (description.trim() ? ` - ${oneLine(description)}` : "");

function signatureOf(spec: ToolSpec): string {
  const schema = spec.inputSchema;
  const types = new TypeWriter(schema);
  const parameters = isRecord(schema.properties)
    ? types.fields(schema)
    : types.type({ ...schema, type: undefined }, "");
  const notes = Object.entries(isRecord(schema.properties) ? schema.properties : {}).flatMap(([name, field]) =>
    isRecord(field) && typeof field.description === "string"
      ? [`  ${nameOf(name)}: ${oneLine(field.description)}`]
      : [],
  );
  return [`${nameOf(spec.name)}(${parameters})${summaryOf(spec)}`, ...notes, ...types.definitions()].join("\n");
}

/** Writes schemas as TypeScript types. A `$ref` is written once, by name, so recursion ends and repeats stay short. */
class TypeWriter {
  readonly #names = new Map<string, string>();

  constructor(private readonly root: JsonSchema) {}

  definitions(): string[] {
    const lines = [];
    // The map grows as the definitions name others.
    for (const [reference, name] of this.#names)
      lines.push(`  type ${name} = ${this.type(followPointer(this.root, reference))}`);
    return lines;
  }

  fields({ properties, required, additionalProperties }: JsonSchema): string {
    const fields = Object.entries(isRecord(properties) ? properties : {}).map(([name, field]) => {
      const isRequired = Array.isArray(required) && required.includes(name);
      return `${nameOf(name)}${isRequired ? "" : "?"}: ${this.type(field)}`;
    });
    if (isRecord(additionalProperties)) fields.push(`[key: string]: ${this.type(additionalProperties)}`);
    return fields.join(", ");
  }

  type(schema: unknown, otherwise = "unknown"): string {
    if (!isRecord(schema)) return schema === false ? "never" : otherwise;
    const branches = schema.anyOf ?? schema.oneOf;
    if (typeof schema.$ref === "string") return this.#nameFor(schema.$ref);
    if ("const" in schema) return JSON.stringify(schema.const);
    if (Array.isArray(schema.enum)) return schema.enum.map((member) => JSON.stringify(member)).join(" | ");
    if (Array.isArray(branches) && !schema.properties)
      return [...new Set(branches.map((branch) => this.type(branch)))].join(" | ");
    if (Array.isArray(schema.allOf) && !schema.properties)
      return schema.allOf.map((part) => this.#grouped(part)).join(" & ");
    const implied =
      schema.properties || isRecord(schema.additionalProperties) ? "object" : schema.items ? "array" : otherwise;
    return [schema.type ?? implied]
      .flat()
      .map((type) => this.#ofKind(type as string, schema))
      .join(" | ");
  }

  #ofKind(type: string, schema: JsonSchema): string {
    if (type === "object") {
      const fields = this.fields(schema);
      return fields ? `{ ${fields} }` : "object";
    }
    if (type !== "array") return type;
    const tuple = schema.prefixItems ?? schema.items;
    return Array.isArray(tuple)
      ? `[${tuple.map((item) => this.type(item)).join(", ")}]`
      : `${this.#grouped(schema.items)}[]`;
  }

  #grouped(schema: unknown): string {
    const type = this.type(schema);
    const isOneObject = isRecord(schema) && schema.type === "object";
    return / [|&] /.test(type) && !isOneObject ? `(${type})` : type;
  }

  #nameFor(reference: string): string {
    const last = reference === "#" ? "Arguments" : nameOf(reference.slice(reference.lastIndexOf("/") + 1));
    const name =
      this.#names.get(reference) ?? ([...this.#names.values()].includes(last) ? last + this.#names.size : last);
    this.#names.set(reference, name);
    return name;
  }
}
