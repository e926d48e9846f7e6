import type {
  CallToolRequestParams,
  CallToolResult,
  InputRequiredResult,
  Server,
  ServerContext,
} from "@modelcontextprotocol/server";
import type { StartOptions } from "../../../pipeline/options.js";
import { uniqueId } from "../../../protocol/ids.js";
import { remoteParent } from "../../trace-context.js";
import { approverFor, askClient, type Exchange, resumeAnswered } from "./approval.js";
import { contextFor, type Service } from "./options.js";
import { withProgress } from "./progress.js";
import { resultOf } from "./result.js";

/** Answers `tools/call`. A string says why the request itself is refused. */
export async function callTool(
  service: Service,
  server: Server,
  params: CallToolRequestParams,
  request: ServerContext,
): Promise<CallToolResult | InputRequiredResult | string> {
  const { mcpReq, http } = request;
  const call = { id: uniqueId(), name: params.name, arguments: params.arguments ?? {} };
  const context = await contextFor(service, http?.authInfo);
  const exchange: Exchange = { service, server, request, call, context };
  const options: StartOptions = {
    context,
    signal: mcpReq.signal,
    parent: remoteParent(mcpReq._meta),
    approver: approverFor(exchange),
    onEvent: withProgress(service.options.onEvent, mcpReq),
  };

  const ticket = mcpReq.requestState<string>();
  const result = await (ticket === undefined ? service.box.execute(call, options) : resumeAnswered(exchange, ticket, options));
  if (!result) return "This requestState was not issued for this call and caller. Make the call again without it.";
  if (result.status === "pending") return askClient(exchange, result.approval);
  if (result.status === "error" && result.error.code === "unknown_tool") return result.error.message;
  return resultOf(service, server, result);
}
