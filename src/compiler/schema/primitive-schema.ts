import { type Type, TypeFlags } from "typescript/sync";
import type { Place, Schema, Walk } from "./walk.js";

const NUMBER_PATTERN = String.raw`[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?`;
// A numeric index signature covers only keys that a number prints as.
const NUMBER_KEY_PATTERN = String.raw`^-?(?:0|[1-9][0-9]*)(?:\.[0-9]*[1-9])?$`;

/** The type that a brand was put on, or the type itself. */
function unbranded(type: Type): Type {
  return (type.isIntersectionType() && type.getTypes().find((part) => part.flags & TypeFlags.Primitive)) || type;
}

export function primitiveSchema(walk: Walk, type: Type, place: Place): Schema {
  const { flags } = type;
  if (flags & (TypeFlags.EnumLike | TypeFlags.TemplateLiteral)) walk.needsCast = true;
  if (flags & TypeFlags.String) return { type: "string" };
  if (flags & TypeFlags.Number) return { type: "number" };
  if (flags & TypeFlags.Null) return { type: "null" };
  if (type.isStringLiteralType()) return { type: "string", const: type.value };
  if (type.isBooleanLiteralType()) return { type: "boolean", const: type.value };
  if (type.isNumberLiteralType() && Number.isFinite(type.value)) return { type: "number", const: type.value };
  const pattern = type.isTemplateLiteralType() ? patternOf(type) : undefined;
  if (pattern !== undefined) return { type: "string", pattern: `^${pattern}$` };
  return walk.refuse(place, `has the type ${walk.checker.typeToString(type)}, ${adviceFor(flags)}`);
}

function adviceFor(flags: TypeFlags): string {
  if (flags & TypeFlags.BigIntLike) return "which JSON cannot carry. Use number, or a string of digits.";
  if (flags & TypeFlags.StringLike) return "which a schema cannot express. Use string with {@pattern ...}.";
  if (flags & TypeFlags.EnumLike) return "whose value is computed. Give each member a literal value.";
  return "which JSON cannot carry. Use a string, number, boolean, null, Date, array or plain object.";
}

/** The pattern of an index signature's keys: "" for any key, undefined if JSON has no such keys. */
export function keyPattern(keyType: Type): string | undefined {
  const type = unbranded(keyType);
  if (type.flags & TypeFlags.String) return "";
  if (type.flags & TypeFlags.Number) return NUMBER_KEY_PATTERN;
  const pattern = patternOf(type);
  return pattern && `^${pattern}$`;
}

function patternOf(type: Type): string | undefined {
  if (type.flags & TypeFlags.String) return String.raw`[\s\S]*`;
  if (type.flags & TypeFlags.Number) return NUMBER_PATTERN;
  if (type.flags & TypeFlags.BigInt) return "-?(?:0|[1-9][0-9]*)";
  if (!type.isTemplateLiteralType()) return undefined;
  const holes = type.getTypes().map((hole) => patternOf(unbranded(hole)));
  if (holes.includes(undefined)) return undefined;
  return type.texts.map((text, index) => text.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&") + (holes[index] ?? "")).join("");
}
