import { createSchemaUtils, type RJSFSchema, type ValidatorType } from "@rjsf/utils";
import { Check } from "typebox/schema";
import { isRecord, type ObjectSchema } from "../../../src/protocol/json.js";
import { allNodes } from "../../../src/schema/subschemas.js";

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
  for (const node of allNodes(root).keys()) {
    const branches = [node.anyOf, node.oneOf].flat().filter(isRecord);
    for (const branch of branches) branch.title ??= titleOf(branch);
    if (node.prefixItems) {
      Object.assign(node, { items: node.prefixItems, additionalItems: node.items, prefixItems: undefined });
    }
    // The library offers to add a key only where that is spelled out.
    if (node !== root && node.type === "object" && !node.properties && branches.length === 0) {
      node.additionalProperties ??= true;
    }
  }
  return root as RJSFSchema;
}

/** In place of "Option 2". */
function titleOf(branch: Record<string, unknown>): string | undefined {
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
