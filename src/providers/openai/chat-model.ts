import type { Model, ModelRequest } from "../../protocol/model.js";
import { textOf } from "../../protocol/result.js";
import { argumentsText, type AssistantTurn, type HistoryRules, nativeOf, turnsOf } from "../model/history.js";
import { eventsOf, type ModelSettings, perToolList, requestFields, type SdkMethod } from "../model/settings.js";
import { aliasChoice, choiceFor } from "../model/tool-choice.js";
import { usageOf } from "../model/usage.js";
import type { Catalog } from "../wire/catalog.js";
import { type Accepts, mediaOf, sendable } from "../wire/content.js";
import { markCutOff } from "../wire/wire.js";
import { type ChatResponse, chatText, gatherChat } from "./chat-stream.js";
import {
  chatAccepts,
  type ChatCall,
  chatCalls,
  chatPart,
  chatResults,
  chatTools,
  functionCalls,
  readChoice,
} from "./chat-wire.js";
import { openaiCatalog, type OpenAIOptions } from "./rules.js";

/** The fields of a message beyond its text, such as `reasoning_content`, and its calls as they came. */
type State = { fields: Record<string, unknown>; calls: ChatCall[] };

// A response has these, and a request does not take them back.
const NOT_REPLAYED = ["role", "content", "tool_calls", "refusal", "annotations", "audio", "function_call"];

/** A model on OpenAI's Chat Completions or a compatible server. `params` go into every request. */
export function openaiChatModel<const Params extends ModelSettings & OpenAIOptions>(
  client: { chat: { completions: { create: SdkMethod } } },
  params: Params,
): Model {
  const given = requestFields("openaiChatModel", client?.chat?.completions?.create, params, ["messages"]);
  const { tools: hostTools = [], tool_choice, parallel_tool_calls, stream: always, stream_options, ...fields } = given;
  const rules: HistoryRules = {
    format: "openai-chat",
    model: params.model,
    takesId: (id, own) => own || id.length <= 40,
  };
  const prepare = perToolList((specs) => {
    const catalog = openaiCatalog("chat", specs, params);
    return { catalog, tools: [...chatTools(catalog), ...(hostTools as unknown[])] };
  });
  const limit = Number(fields.max_completion_tokens ?? fields.max_tokens);

  return {
    provider: "openai",
    name: params.model,
    async generate(request) {
      const { signal, onDelta } = request;
      const { catalog, tools } = prepare(request.tools);
      const choice = choiceFor(params, request, catalog);
      const stream = onDelta !== undefined || always === true;
      const body = {
        ...fields,
        messages: chatMessages(request, catalog, rules, chatAccepts(params)),
        ...(tools.length > 0 && {
          tools,
          parallel_tool_calls,
          tool_choice:
            typeof choice === "object"
              ? { type: "function", function: choice }
              : (choice ?? aliasChoice(tool_choice, catalog)),
        }),
        ...(stream && { stream, stream_options: "stream_options" in given ? stream_options : { include_usage: true } }),
      };
      const answer = await client.chat.completions.create(body as never, { signal });
      const response = stream ? await gatherChat(eventsOf(answer, signal), catalog, onDelta) : (answer as ChatResponse);
      // Gateways report some failures with status 200, which the client takes for a reply.
      if (response.error) {
        throw new Error(`The server could not finish the reply: ${response.error.message ?? "no reason was given"}`);
      }

      const { message, finish: reported } = readChoice(response);
      const { usage } = response;
      const made = chatCalls(message, catalog);
      // vLLM can report "tool_calls" for a reply that ran into the limit.
      const ranOut = reported === "stop" && made.length > 0 && limit > 0 && Number(usage?.completion_tokens) >= limit;
      const finish = ranOut ? "truncated" : reported;
      const extra = Object.entries(message).filter(([field, value]) => value != null && !NOT_REPLAYED.includes(field));
      const { prompt_tokens_details: read, completion_tokens_details: written } = usage ?? {};
      return {
        text: chatText(message.content) || (message.refusal ?? ""),
        calls: markCutOff(made, finish !== "stop"),
        finish,
        ...(usage && {
          usage: usageOf(usage.prompt_tokens, usage.completion_tokens, read?.cached_tokens, written?.reasoning_tokens),
        }),
        native: nativeOf<State>(rules, made, { fields: Object.fromEntries(extra), calls: functionCalls(message) }),
      };
    },
  };
}

function chatMessages(
  { system, messages }: ModelRequest,
  catalog: Catalog,
  rules: HistoryRules,
  accepts: Accepts,
): object[] {
  const turns = turnsOf<State>(messages, rules);
  // DeepSeek wants this field on every reply, also on those that have no reasoning.
  const reasons = /deepseek/i.test(rules.model);
  const sent = turns.flatMap((turn): object[] => {
    if (turn.role === "assistant") {
      const reply = { ...(reasons && { reasoning_content: "" }), ...assistantMessage(turn, catalog) };
      return [reply, ...chatResults(turn.results, accepts)];
    }
    const content = sendable(turn.content, accepts);
    return [{ role: "user", content: mediaOf(content).length > 0 ? content.map(chatPart) : textOf({ content }) }];
  });
  return system ? [{ role: "system", content: system }, ...sent] : sent;
}

function assistantMessage({ text, calls, state }: AssistantTurn<State>, catalog: Catalog): object {
  const tool_calls = calls.map((call, position) => {
    const {
      index: _index,
      function: made = call,
      ...rest
    }: ChatCall & { index?: number } = state?.calls[position] ?? {};
    const sent = { name: catalog.sentName(made.name ?? ""), arguments: argumentsText(made.arguments) };
    return { ...rest, id: call.id, type: "function", function: sent };
  });
  return { ...state?.fields, role: "assistant", content: text || null, ...(calls.length > 0 && { tool_calls }) };
}
