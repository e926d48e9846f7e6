import type { CallToolResult, Client, Progress, Tool as ListedTool } from "@modelcontextprotocol/client";
import type { Runtime } from "../../../core.js";
import type { Effect } from "../../../protocol/call.js";
import { PartialFailure, ToolError } from "../../../protocol/errors.js";
import type { JsonSchema } from "../../../protocol/json.js";
import { textOf } from "../../../protocol/result.js";
import { traceContextOf } from "../../trace-context.js";
import { ERROR_CODE } from "../error-code.js";
import { partsOf, valueOf } from "./content.js";
import { mendLooseResults } from "./loose-results.js";
import { failOnLostStreams } from "./lost-streams.js";
import { refusalOf } from "./refusals.js";
import { inSession, SessionLost } from "./session.js";

export type Injected = Pick<Runtime, "call" | "signal" | "progress">;
type Target = {
  /** Chooses the client for a call, from the values that were injected into it. */
  readonly clientFor: (injected: Injected) => Promise<Client>;
  readonly effect: Effect;
  readonly definition: ListedTool;
  readonly output: JsonSchema | undefined;
};

/** The pipeline keeps the time. The client's own minute would cut a longer `timeout` short. */
const NO_TIMEOUT = 2 ** 31 - 1;
/** An invalid request, an unknown method, and invalid parameters. */
const BAD_REQUESTS: unknown[] = [-32600, -32601, -32602];
/** How the official servers say, with the code for bad arguments, that the tool ran and its result was bad. */
const BAD_RESULT = /^(MCP error -32602: )*(Invalid tools\/call result|Output validation error)/;

// A `ToolError` says that nothing changed. Anything else that a write throws becomes `outcome_unknown`.
export async function callRemote(target: Target, input: Record<string, unknown>, injected: Injected): Promise<unknown> {
  const { definition } = target;
  const { call, signal, progress } = injected;
  const client = await target.clientFor(injected).catch((thrown: unknown) => {
    throw thrown instanceof ToolError ? thrown : neverRan(target, "has no connection for this caller", thrown);
  });
  if (!client.transport) throw neverRan(target, "is not connected");
  failOnLostStreams(client.transport);
  mendLooseResults(client, client.transport);

  // A call that asks the user a question takes several requests. The client reports each round as progress.
  let hasStarted = false;
  const onprogress = (report: Progress): void => {
    hasStarted = true;
    progress(report);
  };
  const trace = traceContextOf(call);
  const params = { name: definition.name, arguments: input, ...(trace && { _meta: trace }) };
  const options = { signal, timeout: NO_TIMEOUT, onprogress, toolDefinition: definition };
  const result = await inSession(client, () => client.callTool(params, options)).catch((thrown: unknown) => {
    throw hasStarted ? thrown : explained(target, thrown);
  });
  if (result.isError) throw errorOf(target, result);
  return valueOf(result, target.output);
}

function errorOf({ effect }: Target, result: CallToolResult): Error {
  const { structuredContent } = result;
  const text = textOf({ content: partsOf(result) }) || (JSON.stringify(structuredContent) ?? "");
  const code = result._meta?.[ERROR_CODE];
  const mayHaveRun = code === "outcome_unknown" || code === "invalid_output" || BAD_RESULT.test(text);
  const mayPass = code === "timeout" || code === "unexpected_error";
  if (effect === "write" ? mayHaveRun : mayPass) return new Error(text);
  // In MCP, a tool that failed may still have changed something. Only a Toolhaft server's other codes rule that out.
  return code === undefined || code === "tool_error" ? new PartialFailure(text) : new ToolError(text);
}

function explained(target: Target, thrown: unknown): unknown {
  const { code, message = "" } = (thrown ?? {}) as { code?: unknown; message?: string };
  if (BAD_REQUESTS.includes(code) && !BAD_RESULT.test(message)) return new ToolError(message, { cause: thrown });
  const why = thrown instanceof SessionLost ? "ended the session and must be connected to again" : refusalOf(thrown);
  return why ? neverRan(target, why, thrown) : thrown;
}

/** A write must not be taken for one that may have happened. Anything else may be retried. */
function neverRan({ effect, definition }: Target, why: string, cause?: unknown): Error {
  const message = `The MCP server ${why}, so "${definition.name}" did not run.`;
  return effect === "write" ? new ToolError(message, { cause }) : new Error(message, { cause });
}
