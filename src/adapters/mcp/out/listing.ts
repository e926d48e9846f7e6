import type { Tool, ToolAnnotations } from "@modelcontextprotocol/server";
import { isEnabled, specOf } from "../../../core.js";
import type { Effect } from "../../../protocol/call.js";
import { isRecord, type JsonSchema } from "../../../protocol/json.js";
import type { ToolSpec } from "../../../protocol/spec.js";
import { withoutFormats } from "../formats.js";
import type { Service } from "./options.js";

// An effect does not say whether a change destroys anything, so the protocol's cautious default is spelt out.
const ANNOTATIONS: Record<Effect, ToolAnnotations> = {
  read: { readOnlyHint: true, destructiveHint: false, idempotentHint: true },
  idempotent: { readOnlyHint: false, destructiveHint: true, idempotentHint: true },
  write: { readOnlyHint: false, destructiveHint: true, idempotentHint: false },
};

export function listTools({ inventory, options }: Service, context: object | undefined): Tool[] {
  const entries = options.listDeferred ? [...inventory.entries.values()] : inventory.listed.entries;
  return entries
    .filter((entry) => isEnabled(inventory, entry, context))
    .map((entry) => toolOf(specOf(inventory, entry, context)));
}

function toolOf({ name, description, inputSchema, outputSchema, effect = "write", extras }: ToolSpec): Tool {
  const { annotations, ...fields } = extras?.mcp ?? {};
  return {
    ...fields,
    name,
    description,
    inputSchema: wellFormed(inputSchema) as Tool["inputSchema"],
    ...(outputSchema && { outputSchema: servedOutput(outputSchema) }),
    annotations: { ...ANNOTATIONS[effect], ...(annotations as ToolAnnotations | undefined) },
  };
}

const servedOutputs = new WeakMap<JsonSchema, JsonSchema>();

/** The output schema to list, without `format`. The official client's stricter formats would refuse valid results. */
export function servedOutput(schema: JsonSchema): JsonSchema {
  const served = servedOutputs.get(schema) ?? wellFormed(withoutFormats(schema));
  servedOutputs.set(schema, served);
  return served;
}

/** Clients check these two keywords of each root, and refuse the whole list for one that is written loosely. */
function wellFormed({ properties, required, ...rest }: JsonSchema): JsonSchema {
  const asObject = (schema: unknown): unknown => (schema === true ? {} : schema === false ? { not: {} } : schema);
  const fields = isRecord(properties) && Object.entries(properties).map(([name, schema]) => [name, asObject(schema)]);
  return {
    ...rest,
    ...(fields && { properties: Object.fromEntries(fields) }),
    ...(Array.isArray(required) && { required }),
  };
}
