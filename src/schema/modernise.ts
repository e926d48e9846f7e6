import type { JsonSchema } from "../protocol/json.js";
import { allNodes } from "./subschemas.js";
import type { SchemaNode } from "./subschemas.js";

/** A copy without the draft 4 and OpenAPI spellings that real servers use, and that a validator would skip. */
export function modernised(given: JsonSchema): SchemaNode {
  const root = JSON.parse(JSON.stringify(given)) as SchemaNode;
  for (const node of allNodes(root).keys()) {
    for (const keyword of Object.keys(node)) {
      if (node[keyword] === null && keyword !== "const" && keyword !== "default") delete node[keyword];
    }
    if (typeof node.required === "boolean") delete node.required;
    for (const [flag, bound] of [
      ["exclusiveMinimum", "minimum"],
      ["exclusiveMaximum", "maximum"],
    ] as const) {
      if (node[flag] === true && bound in node) node[flag] = node[bound];
      else if (typeof node[flag] === "boolean") delete node[flag];
    }
    if (node.nullable === true) admitNull(node);
  }
  return root;
}

function admitNull(node: SchemaNode): void {
  if (node.type) node.type = [...new Set([node.type, "null"].flat())];
  if (Array.isArray(node.enum) && !node.enum.includes(null)) node.enum.push(null);
  const combined = Object.entries(node).filter(([keyword]) => /^(\$ref|const|(all|any|one)Of)$/.test(keyword));
  if (combined.length === 0) return;
  for (const [keyword] of combined) delete node[keyword];
  node.anyOf = [Object.fromEntries(combined), { type: "null" }];
}
