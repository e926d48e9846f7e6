import { createSchemaUtils, type RJSFSchema, type ValidatorType } from "@rjsf/utils";
import { Check } from "typebox/schema";
import { isRecord, type ObjectSchema } from "../../../src/protocol/json.js";
import { allNodes, type SchemaNode } from "../../../src/schema/subschemas.js";

/** The server judges the arguments. The form asks only which branch of a union to draw, and that needs no `eval`. */
export const VALIDATOR: ValidatorType = {
  validateFormData: () => ({ errors: [], errorSchema: {} }),
  rawValidation: () => ({}),
  isValid(schema, value, { $defs, definitions }) {
    try {
      return Check({ $defs, definitions, ...schema } as object, value);
    } catch {
      return false;
    }
  },
};

/** A copy of the schema in the form library's terms. */
export function drawable(schema: ObjectSchema): RJSFSchema {
  const root = structuredClone(schema);
  const nodes = [...allNodes(root).keys()];
  for (const node of nodes) settleNulls(node);
  for (const node of nodes) {
    tupleAsList(node);
    const branches = [node.anyOf, node.oneOf].flat().filter(isRecord);
    for (const branch of branches) branch.title ??= titleOf(branch);
    // The library draws nothing for {}, and offers to add a key only where that is spelled out.
    if (Object.keys(node).length === 0) node.title = "any";
    if (node !== root && node.type === "object" && !node.properties && branches.length === 0) {
      node.additionalProperties ??= true;
    }
  }
  return root as RJSFSchema;
}

/** A field that can be left out needs no choice between its type and null, and one that cannot starts as null. */
function settleNulls({ properties, required }: SchemaNode): void {
  for (const [name, field] of Object.entries(isRecord(properties) ? properties : {})) {
    if (!isRecord(field) || !Array.isArray(field.anyOf)) continue;
    if ([required].flat().includes(name)) {
      if (field.anyOf.filter(isRecord).some(({ type }) => type === "null")) field.default ??= null;
      continue;
    }
    const [only, another] = field.anyOf.filter(isRecord).filter(({ type }) => type !== "null");
    if (!only || another) continue;
    delete field.anyOf;
    Object.assign(field, { ...only, ...field });
  }
}

/** The library's own tuple has no fields until it has a value. */
function tupleAsList(node: SchemaNode): void {
  if (!Array.isArray(node.prefixItems ?? node.items)) return;
  const members = [node.prefixItems, node.items].flat().filter(isRecord);
  const kinds = [...new Map(members.map((member) => [JSON.stringify(member), member])).values()];
  delete node.prefixItems;
  node.items =
    kinds.length > 1 ? { anyOf: kinds.map((kind) => ({ title: titleOf(kind), ...kind })) } : (kinds[0] ?? {});
}

/** In place of "Option 2". */
function titleOf(branch: SchemaNode): string | undefined {
  const members = isRecord(branch.properties) ? Object.values(branch.properties) : [];
  const tagged = [branch, ...members].filter(isRecord).find((each) => "const" in each);
  if (tagged) return typeof tagged.const === "string" ? tagged.const : JSON.stringify(tagged.const);
  if (typeof branch.$ref === "string") return branch.$ref.split("/").at(-1);
  return typeof branch.type === "string" ? branch.type : undefined;
}

/** The values that the form has a field for. Others are left over from raw text, or from before an edit of the tool. */
export function shownValues(schema: ObjectSchema, values: object): unknown {
  try {
    const drawn = drawable(schema);
    return createSchemaUtils(VALIDATOR, drawn).omitExtraData(drawn, values) ?? {};
  } catch {
    return values;
  }
}
