// How a call's approvals and questions reach the client's user. A client of 2025 is asked over its open connection.
// One of 2026 gets the form as the call's result, and sends the call again with the answer and a ticket.
import type { ClientCapabilities, InputRequiredResult, Server, ServerContext } from "@modelcontextprotocol/server";
import { answerIn, decideIn, deriveKey, describePause, findPause, type Relay } from "../../../core.js";
import type { ToolCall } from "../../../protocol/call.js";
import { canonicalJson } from "../../../protocol/canonical-json.js";
import { CallError, SetupError } from "../../../protocol/errors.js";
import { secretId } from "../../../protocol/ids.js";
import { isForCaller, type Pause } from "../../../protocol/pause.js";
import { ignore } from "../../../protocol/waiting.js";
import { answerOf, decisionOf, type Filled, formFor } from "./forms.js";
import { callerOf, type Service } from "./options.js";

/** One `tools/call` request. */
export type Exchange = {
  readonly service: Service;
  readonly server: Server;
  readonly request: ServerContext;
  readonly call: ToolCall;
  readonly context: object | undefined;
};

/** How long a connection of 2025 waits for its user. */
const PATIENCE = 10 * 60 * 1000;
/** A client that fills forms in by itself would give the same wrong answer for ever. */
const TRIES = 5;

/** A client tool's value must come from a program, and a form asks a person. */
function fitsForm(pause: Pause): boolean {
  return isForCaller(pause) && pause.kind !== "client";
}

export function relayFor(exchange: Exchange): Relay {
  const { service, server, request } = exchange;
  const isStateless = (server.getNegotiatedProtocolVersion() ?? "") >= "2026-07-28";
  const envelope = request.mcpReq.envelope as Record<string, ClientCapabilities | undefined> | undefined;
  const declared = isStateless ? envelope?.[service.sdk.CLIENT_CAPABILITIES_META_KEY] : server.getClientCapabilities();
  // Clients from before there were two modes name neither, and mean forms.
  if (!declared?.elicitation || (declared.elicitation.url && !declared.elicitation.form)) return {};
  return isStateless ? { asksLater: fitsForm } : overConnection(exchange);
}

function overConnection({ service, request: { mcpReq } }: Exchange): Relay {
  /** Gives nothing if the client could not ask. */
  function show(pause: Pause, isAgain?: boolean): Promise<Filled | undefined> {
    const question = { method: "elicitation/create", params: formFor(pause, isAgain) } as const;
    return mcpReq.send(question, { signal: mcpReq.signal, timeout: PATIENCE }).catch(ignore);
  }
  return {
    async approve(pause) {
      const filled = service.options.approver ? undefined : await show(pause);
      return filled && decisionOf(filled);
    },
    async answer(pause, fits) {
      if (!fitsForm(pause)) return undefined;
      for (let tries = 0; tries < TRIES; tries++) {
        const filled = await show(pause, tries > 0);
        if (!filled) return undefined;
        if (filled.action !== "accept") throw unanswered(pause, "declined to answer it");
        const value = answerOf(pause, filled);
        if (value !== undefined && (await fits(value))) return value;
      }
      throw unanswered(pause, "gave no answer that fits");
    },
  };
}

function unanswered({ name }: Pause, why: string): CallError {
  return new CallError("denied", `The call to "${name}" asked a question, and the user ${why}.`);
}

/**
 * The client gets a random ticket, never the pause's id. The id is stored under a key made of the ticket, the
 * caller and the call, so no other request can find it, and any process on the same store can take the answer.
 */
function keyOf({ service, request, call, context }: Exchange, ticket: string): string {
  const caller = callerOf(service, request.http?.authInfo, context);
  return deriveKey("mcp approval", ticket, caller, call.name, canonicalJson(call.arguments));
}

/** The result that asks the client's user for this pause's answer. */
export async function askLater(exchange: Exchange, pause: Pause, isAgain: boolean): Promise<InputRequiredResult> {
  const { inventory, sdk } = exchange.service;
  const { store } = inventory;
  const ticket = secretId();
  const data = JSON.stringify(pause.id);
  // Store the ticket as "waiting", so that a full store or a short retention does not clear it while the user decides.
  const record = { key: keyOf(exchange, ticket), revision: secretId(), state: "waiting", data } as const;
  await store.put(store.find ? { ...record, labels: { position: 0, keepUntil: pause.expiresAt } } : record, undefined);
  const form = sdk.inputRequired.elicit(formFor(pause, isAgain));
  return sdk.inputRequired({ inputRequests: { [pause.kind]: form }, requestState: ticket });
}

export type Ticket = {
  readonly pauseId: string;
  /** Passed to the resume, to end a question that the user declined. A stored answer cannot express that. */
  readonly answer: Relay["answer"];
  /** Once the call has ended, the ticket only replays, so it may be cleared with the call's result. */
  retire(): Promise<unknown>;
};

/** Stores the answer that came with a ticket. Gives nothing for a ticket that is not this call's. */
export async function redeem(exchange: Exchange, ticket: string): Promise<Ticket | undefined> {
  const { inventory, sdk } = exchange.service;
  const { store } = inventory;
  const stored = await store.get(keyOf(exchange, ticket));
  const found = stored && (await findPause(store, JSON.parse(stored.data) as string));
  if (!stored || !found) return undefined;
  const pause = describePause(found.record, found.pause);
  const response = sdk.inputResponse(exchange.request.mcpReq.inputResponses, pause.kind);
  const filled = response.kind === "elicit" ? response : undefined;
  const isDeclined = filled && pause.kind === "question" && filled.action !== "accept";
  try {
    if (filled && pause.kind === "approval") await decideIn(inventory, pause.id, decisionOf(filled));
    else if (filled && !isDeclined) await answerIn(inventory, pause.id, answerOf(pause, filled), { by: "mcp-client" });
  } catch (thrown) {
    // An answer that got there first stands, and one that does not fit is asked for again.
    if (!(thrown instanceof SetupError)) throw thrown;
  }
  const retired = { key: stored.key, revision: secretId(), state: "finished", data: stored.data } as const;
  return {
    pauseId: pause.id,
    answer: isDeclined
      ? (asked) => (asked.id === pause.id ? Promise.reject(unanswered(pause, "declined to answer it")) : undefined)
      : undefined,
    retire: async () => stored.state === "waiting" && store.put(retired, stored.revision).catch(ignore),
  };
}
