import type { JsonSchema } from "../../protocol/json.js";
import { allNodes } from "../../schema/subschemas.js";

/**
 * A schema without `format`, which in MCP only describes. Validators that enforce it disagree with each other, over a
 * time with no zone or a URL with an umlaut. A schema that has none is given back as it is.
 */
export function withoutFormats(schema: JsonSchema): JsonSchema {
  const copy = JSON.parse(JSON.stringify(schema)) as JsonSchema;
  const formatted = [...allNodes(copy).keys()].filter((node) => typeof node.format === "string");
  for (const node of formatted) delete node.format;
  return formatted.length > 0 ? copy : schema;
}
