import type {
  CallToolRequestParams,
  CallToolResult,
  InputRequiredResult,
  Server,
  ServerContext,
} from "@modelcontextprotocol/server";
import type { StartOptions } from "../../../core.js";
import { uniqueId } from "../../../protocol/ids.js";
import { remoteParent } from "../../trace-context.js";
import { approverFor, askClient, type Exchange, resumeAnswered } from "./approval.js";
import { contextFor, type Service } from "./options.js";
import { withProgress } from "./progress.js";
import { resultOf } from "./result.js";

/** A string says why the request itself is refused. */
type Answer = CallToolResult | InputRequiredResult | string;

/** Answers `tools/call`. */
export function callTool(
  service: Service,
  server: Server,
  params: CallToolRequestParams,
  request: ServerContext,
): Promise<Answer> {
  const call = { id: uniqueId(), name: params.name, arguments: params.arguments ?? {} };
  const start = (context: object | undefined): Promise<Answer> => run({ service, server, request, call, context });
  // Fixed values need no wait, and every wait shows in the cost of a small call.
  const { context } = service.options;
  return typeof context === "function" ? contextFor(service, request.http?.authInfo).then(start) : start(context);
}

function run(exchange: Exchange): Promise<Answer> {
  const { service, server, call, context } = exchange;
  const { mcpReq } = exchange.request;
  const options: StartOptions = {
    context,
    signal: mcpReq.signal,
    parent: remoteParent(mcpReq._meta),
    approver: approverFor(exchange),
    onEvent: withProgress(service.options.onEvent, mcpReq),
  };
  const ticket = mcpReq.requestState<string>();
  const running = ticket === undefined ? service.box.execute(call, options) : resumeAnswered(exchange, ticket, options);
  return running.then((result): Answer | Promise<Answer> => {
    if (!result) return "This requestState was not issued for this call and caller. Make the call again without it.";
    if (result.status === "pending") return askClient(exchange, result.approval);
    if (result.status === "error" && result.error.code === "unknown_tool") return result.error.message;
    return resultOf(service, server, result);
  });
}
