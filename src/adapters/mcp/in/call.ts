import type { CallToolResult, Client, Tool as ListedTool } from "@modelcontextprotocol/client";
import type { Runtime } from "../../../context/runtime-values.js";
import type { Effect } from "../../../protocol/call.js";
import { ToolError } from "../../../protocol/errors.js";
import { textOf } from "../../../protocol/result.js";
import { traceContextOf } from "../../trace-context.js";
import { ERROR_CODE } from "../error-code.js";
import { partsOf, valueOf } from "./content.js";
import { failOnLostStreams } from "./lost-streams.js";

export type Injected = Pick<Runtime, "call" | "signal" | "progress">;
type Target = { readonly client: Client; readonly effect: Effect; readonly definition: ListedTool };

/** The pipeline keeps the time. The client's own minute would cut a longer `timeout` short. */
const NO_TIMEOUT = 2 ** 31 - 1;
/** An invalid request, an unknown method, and invalid parameters. */
const REFUSALS: unknown[] = [-32600, -32601, -32602];
/** How the official servers say, with the code for bad arguments, that the tool ran and its result was bad. */
const BAD_RESULT = /^(MCP error -32602: )*(Invalid tools\/call result|Output validation error)/;

// A `ToolError` says that nothing changed. Anything else that a write throws becomes `outcome_unknown`.
export async function callRemote(target: Target, input: Record<string, unknown>, injected: Injected): Promise<unknown> {
  const { client, definition } = target;
  const { call, signal, progress } = injected;
  if (!client.transport) throw neverRan(target, "is not connected");
  failOnLostStreams(client.transport);
  const trace = traceContextOf(call);
  let result: CallToolResult;
  try {
    result = await client.callTool(
      { name: definition.name, arguments: input, ...(trace && { _meta: trace }) },
      { signal, timeout: NO_TIMEOUT, onprogress: progress, toolDefinition: definition },
    );
  } catch (thrown) {
    throw explained(target, thrown);
  }
  if (result.isError) throw errorOf(target, result);
  return valueOf(result);
}

function errorOf({ effect }: Target, result: CallToolResult): Error {
  const { structuredContent } = result;
  const text = textOf({ content: partsOf(result) }) || (JSON.stringify(structuredContent) ?? "");
  const code = result._meta?.[ERROR_CODE];
  const mayHaveRun = code === "outcome_unknown" || code === "invalid_output" || BAD_RESULT.test(text);
  const mayPass = code === "timeout" || code === "unexpected_error";
  return (effect === "write" ? mayHaveRun : mayPass) ? new Error(text) : new ToolError(text);
}

function explained(target: Target, thrown: unknown): unknown {
  const {
    code,
    status,
    message = "",
    cause,
  } = (thrown ?? {}) as { code?: unknown; status?: number; message?: string; cause?: { code?: unknown } };
  if (REFUSALS.includes(code) && !BAD_RESULT.test(message)) return new ToolError(message, { cause: thrown });
  if (cause?.code === "ECONNREFUSED") return neverRan(target, "cannot be reached", thrown);
  const isRefused = status !== undefined && [400, 401, 403, 404, 405, 413, 429].includes(status);
  return isRefused ? neverRan(target, `refused the request with status ${status}`, thrown) : thrown;
}

/** A write must not be taken for one that may have happened. Anything else may be retried. */
function neverRan({ effect, definition }: Target, why: string, cause?: unknown): Error {
  const message = `The MCP server ${why}, so "${definition.name}" did not run.`;
  return effect === "write" ? new ToolError(message, { cause }) : new Error(message, { cause });
}
