import { IS_DATE, type Schema } from "../schema/walk.js";
import { list, literal, memberName } from "./code-text.js";

export type TypeNames = {
  date: "string" | "Date";
  /** The alias that stands for each of the schema's definitions. */
  definitions: ReadonlyMap<string, string>;
};

/** The TypeScript type of the values that a derived schema accepts. */
export function typeText(schema: Schema, names: TypeNames): string {
  const inner = (child: Schema): string => typeText(child, names);
  const grouped = (child: Schema): string => (isCompound(child) ? `(${inner(child)})` : inner(child));
  if (IS_DATE in schema) return names.date;
  if (schema.$ref) return names.definitions.get(schema.$ref.slice("#/$defs/".length)) as string;
  if (schema.anyOf) return [...new Set(schema.anyOf.map(inner))].join(" | ");
  if (schema.const !== undefined) return literal(schema.const);
  if (schema.enum) return schema.enum.map(literal).join(" | ");
  if (schema.type === "array") {
    const rest = schema.items ? `${grouped(schema.items)}[]` : undefined;
    if (rest && !schema.prefixItems) return rest;
    const fixed = (schema.prefixItems ?? []).map((item, index) =>
      index < Number(schema.minItems) ? inner(item) : `${grouped(item)}?`,
    );
    return list("[", rest ? [...fixed, `...${rest}`] : fixed, "]");
  }
  if (schema.type !== "object") return schema.type === "integer" ? "number" : (schema.type ?? "unknown");

  const members = Object.entries(schema.properties ?? {}).map(
    ([name, member]) => `${memberName(name)}${schema.required?.includes(name) ? "" : "?"}: ${inner(member)}`,
  );
  const others = [...Object.values(schema.patternProperties ?? {}), schema.additionalProperties || []].flat();
  const record = `{ [key: string]: ${others.map(inner).join(" | ")} }`;
  if (members.length === 0) return others.length > 0 ? record : "Record<never, never>";
  return list("{", members, "}", ";") + (others.length > 0 ? ` & ${record}` : "");
}

function isCompound({ anyOf, enum: values, properties, additionalProperties, patternProperties }: Schema): boolean {
  return Boolean(anyOf ?? values ?? (properties && (additionalProperties || patternProperties)));
}
