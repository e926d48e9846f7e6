import type {
  ClientCapabilities,
  ElicitRequestFormParams,
  InputRequiredResult,
  Server,
  ServerContext,
} from "@modelcontextprotocol/server";
import { deriveKey, type StartOptions } from "../../../core.js";
import type { ApprovalRequest, Approver, Decision } from "../../../protocol/approval.js";
import type { ToolCall } from "../../../protocol/call.js";
import { CallError, SetupError } from "../../../protocol/errors.js";
import { secretId } from "../../../protocol/ids.js";
import { canonicalJson } from "../../../protocol/canonical-json.js";
import type { ToolResult } from "../../../protocol/result.js";
import { ignore } from "../../../protocol/waiting.js";
import { visibleJson } from "../visible.js";
import { callerOf, type Service } from "./options.js";

/** One `tools/call` request. */
export type Exchange = {
  readonly service: Service;
  readonly server: Server;
  readonly request: ServerContext;
  readonly call: ToolCall;
  readonly context: object | undefined;
};

const QUESTION = "approval";
/** How long a connection of 2025 waits for its user. */
const PATIENCE = 10 * 60 * 1000;

/** Who decides on the spot. With nobody, the call pauses, and `askClient` sends the question as its result. */
export function approverFor(exchange: Exchange): Approver | undefined {
  const { service, server, request } = exchange;
  if (service.options.approver) return service.options.approver;
  const isStateless = (server.getNegotiatedProtocolVersion() ?? "") >= "2026-07-28";
  const envelope = request.mcpReq.envelope as Record<string, ClientCapabilities | undefined> | undefined;
  const declared = isStateless ? envelope?.[service.sdk.CLIENT_CAPABILITIES_META_KEY] : server.getClientCapabilities();
  // Clients from before there were two modes name neither, and mean forms.
  if (!declared?.elicitation || (declared.elicitation.url && !declared.elicitation.form)) return cannotAsk;
  return isStateless ? undefined : (approval) => askOnConnection(exchange, approval);
}

function cannotAsk({ name }: ApprovalRequest): never {
  const message = `The call to "${name}" needs approval and this client could not ask for it, so it did not run.`;
  throw new CallError("approval_required", message);
}

async function askOnConnection({ request }: Exchange, approval: ApprovalRequest): Promise<Decision> {
  const { mcpReq } = request;
  const question = { method: "elicitation/create", params: formFor(approval) } as const;
  const answer = await mcpReq
    .send(question, { signal: mcpReq.signal, timeout: PATIENCE })
    .catch(() => cannotAsk(approval));
  return decisionOf(answer);
}

// The field is required because some clients accept a form with no fields without showing it.
function formFor({ name, input }: ApprovalRequest): ElicitRequestFormParams {
  return {
    mode: "form",
    message: `Allow ${visibleJson(name)} to run with this input?\n${visibleJson(input, 2)}`,
    requestedSchema: {
      type: "object",
      properties: { approved: { type: "boolean", title: "Approve this call" } },
      required: ["approved"],
    },
  };
}

function decisionOf({ action, content }: { action: string; content?: Record<string, unknown> }): Decision {
  if (action === "accept" && content?.approved === true) return { approved: true, by: "mcp-client" };
  const reason = action === "cancel" ? "The user dismissed the question." : "The user did not approve it.";
  return { approved: false, by: "mcp-client", reason };
}

/**
 * The client gets a random ticket, never the approval's id. The id is stored under a key made of the ticket, the
 * caller and the call, so no other request can find it, and any process on the same store can take the answer.
 */
function keyOf({ service, request, call, context }: Exchange, ticket: string): string {
  const caller = callerOf(service, request.http?.authInfo, context);
  return deriveKey("mcp approval", ticket, caller, call.name, canonicalJson(call.arguments));
}

export async function askClient(exchange: Exchange, approval: ApprovalRequest): Promise<InputRequiredResult> {
  const { inventory, sdk } = exchange.service;
  const ticket = secretId();
  const data = JSON.stringify(approval.id);
  // As a waiting record, which neither traffic nor a short retention clears while the user decides.
  const record = { key: keyOf(exchange, ticket), revision: secretId(), state: "waiting", data } as const;
  await inventory.store.put(record, undefined);
  const question = sdk.inputRequired.elicit(formFor(approval));
  return sdk.inputRequired({ inputRequests: { [QUESTION]: question }, requestState: ticket });
}

/** Records the client's answer and goes on with the call. Gives nothing for a ticket that is not this call's. */
export async function resumeAnswered(
  exchange: Exchange,
  ticket: string,
  options: StartOptions,
): Promise<ToolResult | undefined> {
  const { box, inventory, sdk } = exchange.service;
  const stored = await inventory.store.get(keyOf(exchange, ticket));
  const approval = stored && (await box.approval(JSON.parse(stored.data) as string));
  if (!stored || !approval) return undefined;
  const answer = sdk.inputResponse(exchange.request.mcpReq.inputResponses, QUESTION);
  if (answer.kind === "elicit" && !approval.decision && Date.now() < approval.expiresAt) {
    await box.decide(approval.id, decisionOf(answer)).catch((thrown: unknown) => {
      // Another answer got there first, and it stands.
      if (!(thrown instanceof SetupError)) throw thrown;
    });
  }
  const result = await box.resume(approval.id, options);
  // From here the ticket only replays, so it may be cleared with the call's result.
  if (stored.state === "waiting" && result.status !== "pending") {
    await inventory.store
      .put({ key: stored.key, revision: secretId(), state: "finished", data: stored.data }, stored.revision)
      .catch(ignore);
  }
  return result;
}
