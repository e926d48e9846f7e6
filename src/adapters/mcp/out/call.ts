import type {
  CallToolRequestParams,
  CallToolResult,
  InputRequiredResult,
  Server,
  ServerContext,
} from "@modelcontextprotocol/server";
import { findTarget, prepareCall, prepareResume, resultForModel, type StartOptions } from "../../../core.js";
import { uniqueId } from "../../../protocol/ids.js";
import { runOrJoin, waitingResult } from "../../framework/joining.js";
import { remoteParent } from "../../trace-context.js";
import { askLater, type Exchange, redeem, relayFor } from "./asking.js";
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

async function run(exchange: Exchange): Promise<Answer> {
  const { service, server, context } = exchange;
  const { inventory } = service;
  const { approver, untrusted, onEvent } = service.options;
  const { mcpReq } = exchange.request;
  const options: StartOptions = {
    context,
    approver,
    untrusted,
    signal: mcpReq.signal,
    parent: remoteParent(mcpReq._meta),
    onEvent: withProgress(onEvent, mcpReq),
  };
  const relay = relayFor(exchange);
  const state = mcpReq.requestState<string>();
  const ticket = state === undefined ? undefined : await redeem(exchange, state);
  if (state !== undefined && !ticket) {
    return "This requestState was not issued for this call and caller. Make the call again without it.";
  }
  const call = ticket
    ? await prepareResume(inventory, ticket.pauseId, options, { relay: { ...relay, answer: ticket.answer } })
    : prepareCall(findTarget(inventory, exchange.call, context), exchange.call, options, { relay });

  const result = resultForModel(call, await runOrJoin(call, options));
  if (result.status === "pending") {
    const pause = result.pauses.find((each) => relay.asksLater?.(each));
    if (pause) return askLater(exchange, pause, pause.id === ticket?.pauseId);
    return resultOf(service, server, waitingResult(call, result));
  }
  if (ticket) await ticket.retire();
  if (result.status === "error" && result.error.code === "unknown_tool") return result.error.message;
  return resultOf(service, server, result);
}
