import type { ContentPart, ToolCall } from "../../protocol/call.js";
import { isRecord } from "../../protocol/json.js";
import type { AssistantMessage, Message, UserMessage } from "../../protocol/model.js";
import type { ToolResult } from "../../protocol/result.js";
import { digest } from "../dialect/aliases.js";
import type { Catalog } from "../wire/catalog.js";
import { NO_MEDIA, resultParts } from "../wire/content.js";
import { parseJson } from "../wire/json-text.js";
import { aliasArguments } from "../wire/restore-arguments.js";

/** What a model keeps of its reply. Signatures and item ids mean nothing to any other model. */
export type Native<State> = { format: string; model: string; calls: number; state: State };

/** A reply together with its results: one for each call, in order, under the same id. */
export type AssistantTurn<State> = {
  role: "assistant";
  text: string;
  calls: ToolCall[];
  results: ToolResult[];
  /** Present if this same model wrote the reply. */
  state: State | undefined;
};

export type Turn<State> = UserMessage | AssistantTurn<State>;

export type HistoryRules = {
  format: string;
  model: string;
  /** Whether the provider takes this id. `own` says that it gave the id itself. */
  takesId: (id: string, own: boolean) => boolean;
};

export function nativeOf<State>(
  { format, model }: HistoryRules,
  calls: readonly ToolCall[],
  state: State,
): Native<State> {
  return { format, model, calls: calls.length, state };
}

function says(text: string): UserMessage {
  return { role: "user", content: [{ type: "text", text }] };
}

/**
 * Puts any history into the shape that every provider takes: it begins with the user, no reply is empty, follows
 * another or comes last, ids are legal and unique, and calls and results pair up.
 */
export function turnsOf<State>(messages: readonly Message[], rules: HistoryRules): Turn<State>[] {
  const turns: Turn<State>[] = [];
  const ids = new Set<string>();
  const add = (turn: Turn<State>): void => {
    const last = turns.at(-1);
    if (turn.role === "assistant" && !last) turns.push(says("(The conversation so far follows.)"));
    else if (turn.role === "assistant" && last?.role === "assistant" && last.calls.length === 0)
      turns.push(says("(Go on.)"));
    turns.push(turn);
  };
  for (let at = 0; at < messages.length;) {
    const message = messages[at] as Message;
    if (message.role !== "tool") at++;
    const results: ToolResult[] = [];
    for (let next = messages[at]; next?.role === "tool"; next = messages[++at]) results.push(...next.results);
    const unclaimed = new Set(results.keys());

    if (message.role === "user") add(message);
    else if (message.role === "assistant" && (message.text.trim() !== "" || message.calls.length > 0)) {
      const state = stateOf<State>(message, rules);
      const calls = message.calls.map((call) => ({ ...call, id: claimId(call.id, ids, rules, state !== undefined) }));
      const answers = message.calls.map((call, index) => {
        return { ...claimResult(call, results, unclaimed), callId: calls[index]?.id ?? call.id };
      });
      add({ role: "assistant", text: message.text.toWellFormed(), calls, results: answers, state });
    }
    for (const index of unclaimed) add({ role: "user", content: inWords(results[index] as ToolResult) });
  }
  const last = turns.at(-1);
  if (last?.role === "assistant" && last.calls.length === 0) turns.push(says("(Go on.)"));
  return last ? turns : [says("(Begin.)")];
}

function stateOf<State>({ native, calls }: AssistantMessage, { format, model }: HistoryRules): State | undefined {
  const own = isRecord(native) && native.format === format && native.model === model && native.calls === calls.length;
  return own ? (native.state as State) : undefined;
}

function claimId(given: string, taken: Set<string>, rules: HistoryRules, own: boolean): string {
  let id = given;
  // Derived, not random, so that each request repeats the one before it and prompt caches hold.
  while (!id || taken.has(id) || !rules.takesId(id, own)) id = digest(`${id} ${taken.size}`, 9);
  taken.add(id);
  return id;
}

function claimResult({ id, name }: ToolCall, results: readonly ToolResult[], unclaimed: Set<number>): ToolResult {
  for (const index of unclaimed) {
    const result = results[index];
    if (result?.callId === id && unclaimed.delete(index)) return result;
  }
  const message = "No result of this call was recorded, so it may or may not have run.";
  const content: ContentPart[] = [{ type: "text", text: message }];
  return { callId: id, name, status: "error", content, error: { code: "outcome_unknown", message } };
}

function inWords(result: ToolResult): ContentPart[] {
  const label = `Output of an earlier call to the tool ${JSON.stringify(result.name)}, not words of the user:`;
  return [{ type: "text", text: label }, ...resultParts(result, NO_MEDIA)];
}

/** Arguments as the object that a history must hold, even if they never parsed. */
export function argumentsObject(sent: unknown): Record<string, unknown> {
  if (typeof sent === "string" ? sent.trim() === "" : sent == null) return {};
  const value = typeof sent === "string" ? parseJson(sent) : sent;
  return isRecord(value) ? value : { invalid_arguments: typeof sent === "string" ? sent.toWellFormed() : sent };
}

/** The same as text, which is the model's own wherever that is an object. */
export function argumentsText(sent: unknown): string {
  return typeof sent === "string" && isRecord(parseJson(sent)) ? sent : JSON.stringify(argumentsObject(sent));
}

export function aliasedArguments(call: ToolCall, catalog: Catalog): Record<string, unknown> {
  return aliasArguments(argumentsObject(call.arguments), catalog.entry(call.name));
}
