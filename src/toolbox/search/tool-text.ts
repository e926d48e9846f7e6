import { isRecord } from "../../protocol/json.js";
import type { ToolSpec } from "../../protocol/spec.js";

/** What a tool can be found by. */
export type ToolText = { name: string; description: string; parameters: string };

const LONGEST_FIELD = 8_000;
const NAMED_SCHEMAS = ["$defs", "definitions", "patternProperties"];
const NESTED_SCHEMAS = ["items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf", "then", "else"];

export function toolText({ name, description, tags = [], inputSchema }: ToolSpec): ToolText {
  return {
    name,
    description: [...tags, description].join(" ").slice(0, LONGEST_FIELD),
    parameters: parameterText(inputSchema).join(" ").slice(0, LONGEST_FIELD),
  };
}

/** Names, descriptions and listed values, outermost first. Imported schemas may be invalid, so nothing is assumed. */
function parameterText(root: unknown): string[] {
  const texts: unknown[] = [];
  const schemas = new Set([root]);
  for (const schema of schemas) {
    if (!isRecord(schema)) continue;
    texts.push(schema["description"], schema["const"], schema["enum"]);
    for (const [name, child] of entriesOf(schema["properties"])) {
      texts.push(name);
      schemas.add(child);
    }
    for (const keyword of NAMED_SCHEMAS) for (const [, child] of entriesOf(schema[keyword])) schemas.add(child);
    for (const child of NESTED_SCHEMAS.flatMap((keyword) => schema[keyword])) schemas.add(child);
  }
  return texts.flat().filter((text) => typeof text === "string");
}

function entriesOf(value: unknown): [string, unknown][] {
  return isRecord(value) ? Object.entries(value) : [];
}
