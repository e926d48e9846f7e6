import type { Client, Tool as ListedTool } from "@modelcontextprotocol/client";
import { importedTool, type LooseDefinition, type OwnOptions, ownOptions, runtime, type Tool } from "../../../core.js";
import type { Effect } from "../../../protocol/call.js";
import { SetupError } from "../../../protocol/errors.js";
import { isRecord, type JsonSchema } from "../../../protocol/json.js";
import { checkedSchema } from "../../../schema/check-schema.js";
import { markAsPassingOn, overlayOf } from "../../imported.js";
import { withoutFormats } from "../formats.js";
import { callRemote, type Injected } from "./call.js";
import { checkClient } from "./check-client.js";
import { contentOf } from "./content.js";
import { misusesHeaders } from "./header-fields.js";
import type { McpToolsOptions } from "./options.js";

/** A fault of the server's, which costs one tool. A fault in the host's options is thrown to the host. */
export class Unusable extends Error {}

export const INJECT = { call: runtime.call, signal: runtime.signal, progress: runtime.progress };

export function importTool(client: Client, listed: unknown, options: McpToolsOptions): Tool<unknown, unknown> {
  const remote = usable(client, listed);
  const { prefix = "", trustAnnotations, approval, timeout, inject, clientFor = () => client } = options;
  const overlay = overlayOf(remote.name, options.override?.(remote));
  const target = {
    async clientFor(injected: Injected): Promise<Client> {
      const chosen = await clientFor(injected);
      checkClient(chosen, "clientFor() must give");
      return chosen;
    },
    // The client would report a value that breaks its schema as bad arguments. The pipeline says that the tool did run.
    definition: { name: remote.name, inputSchema: remote.inputSchema },
    output: outputOf(remote),
  };
  const input = withoutFormats(remote.inputSchema);
  const tool = importedTool({
    description: typeof remote.description === "string" ? remote.description : "",
    approval: approval as LooseDefinition["approval"],
    timeout,
    toModel: contentOf,
    untrusted: true,
    ...overlay,
    name: prefix + remote.name,
    effect: overlay.effect ?? (trustAnnotations === true ? effectOf(remote) : "write"),
    input,
    // The model is still shown the formats.
    jsonSchema: input === remote.inputSchema ? undefined : remote.inputSchema,
    output: target.output,
    inject: { ...inject, ...INJECT, "~own": ownOptions },
    execute(sent, injected) {
      const { effect } = injected["~own"] as OwnOptions;
      return callRemote({ ...target, effect }, sent as Record<string, unknown>, injected as Injected);
    },
  });
  if (!overlay.toModel) markAsPassingOn(tool);
  return tool;
}

function usable(client: Client, listed: unknown): ListedTool {
  if (!isRecord(listed) || typeof listed.name !== "string" || listed.name.trim() === "")
    throw new Unusable("It has no name.");
  const { name, inputSchema, execution } = listed;
  if (!isRecord(inputSchema) || (inputSchema.type ?? "object") !== "object") {
    throw new Unusable("Its inputSchema does not describe an object.");
  }
  if (isRecord(execution) && execution.taskSupport === "required") throw new Unusable("It runs only as a task.");
  const schema = schemaOf(name, "input", { ...inputSchema, type: "object" });
  if (schema instanceof Error) throw new Unusable(schema.message);
  const sendsHeaders = client.getProtocolEra() === "modern" && client.transport?.hasPerRequestStream;
  if (sendsHeaders && misusesHeaders(schema)) throw new Unusable("Its inputSchema misuses x-mcp-header.");
  return { ...listed, inputSchema: schema } as ListedTool;
}

/** A tool whose output cannot be checked can still be called. */
function outputOf({ name, outputSchema }: ListedTool): JsonSchema | undefined {
  const schema = isRecord(outputSchema) ? schemaOf(name, "output", outputSchema) : undefined;
  return schema instanceof Error ? undefined : schema && withoutFormats(schema);
}

function schemaOf(name: string, field: string, schema: object): Record<string, unknown> | Error {
  try {
    return checkedSchema(name, field, schema);
  } catch (thrown) {
    return thrown instanceof SetupError ? thrown : new Error(`Its ${field} schema cannot be read.`);
  }
}

function effectOf({ annotations }: ListedTool): Effect {
  if (annotations?.readOnlyHint === true) return "read";
  return annotations?.idempotentHint === true ? "idempotent" : "write";
}
