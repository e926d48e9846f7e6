import { allNodes, type SchemaNode } from "../../../schema/subschemas.js";

const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const PLAIN_FIELD = /^(\/properties\/[^/]*)+$/;
const TYPES: unknown[] = ["string", "integer", "boolean"];

/** `x-mcp-header` copies a field into a header. The protocol has HTTP clients drop a tool that breaks its rules. */
export function misusesHeaders(schema: SchemaNode): boolean {
  const seen = new Set<string>();
  for (const [node, path] of allNodes(schema)) {
    const header = node["x-mcp-header"];
    if (header === undefined) continue;
    if (typeof header !== "string" || !HEADER_NAME.test(header) || seen.has(header.toLowerCase())) return true;
    if (!PLAIN_FIELD.test(path) || !TYPES.includes(node.type)) return true;
    seen.add(header.toLowerCase());
  }
  return false;
}
