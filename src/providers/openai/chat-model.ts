import { SetupError } from "../../protocol/errors.js";
import type { Delta, Model, ModelReply } from "../../protocol/model.js";
import { BOTCHED_ENDING, botchedReply, recoverBotchedCall, reportedFailure } from "../model/botched-call.js";
import { nativeOf } from "../model/history.js";
import { edited, eventsOf, type ModelSettings, perToolList, requestFields, type SdkMethod } from "../model/settings.js";
import { aliasChoice, choiceFor } from "../model/tool-choice.js";
import { usageOf } from "../model/usage.js";
import { checkTextOptions, readReply, type TextCallOptions } from "../text/read-reply.js";
import { WordStream } from "../text/word-stream.js";
import type { Catalog } from "../wire/catalog.js";
import { markCutOff } from "../wire/wire.js";
import { type ChatHistoryOptions, chatHistoryRules, chatMessages, SERVERS, stateOf } from "./chat-history.js";
import { type ChatResponse, gatherChat } from "./chat-stream.js";
import { chatCalls, chatText, chatTools, readChoice } from "./chat-wire.js";
import { openaiCatalog } from "./rules.js";

type ChatSettings = ModelSettings &
  ChatHistoryOptions &
  TextCallOptions & {
    /** Runs the calls that the server left in the reply's text, as it does when it lacks a parser for the model. */
    textCalls?: boolean;
  };

const SEND_AS_CALL = "To make the call, send it as a tool call, with JSON arguments and no text around it.";

/** A model on OpenAI's Chat Completions or a compatible server. `params` go into every request. */
export function openaiChatModel<const Params extends ChatSettings>(
  client: { chat: { completions: { create: SdkMethod } } },
  params: Params,
): Model {
  const all = requestFields("openaiChatModel", client?.chat?.completions?.create, params, ["messages"]);
  const given = withoutChatSettings(all);
  const { tools: hostTools = [], tool_choice, parallel_tool_calls, stream: always, stream_options, ...fields } = given;
  const prepare = perToolList((specs) => {
    const catalog = openaiCatalog("chat", specs, params);
    return { catalog, tools: [...chatTools(catalog, params), ...(hostTools as unknown[])] };
  });
  // Mistral always gives the usage, and refuses a request that asks for it.
  const askForUsage = params.server === "mistral" ? undefined : { include_usage: true };
  const limit = Number(fields.max_completion_tokens ?? fields.max_tokens);

  return {
    provider: "openai",
    name: params.model,
    async generate(request) {
      const { signal, onDelta } = request;
      const { catalog, tools } = prepare(request.tools);
      const choice = choiceFor(params, request, catalog);
      const stream = onDelta !== undefined || always === true;
      const body = edited(params, {
        ...fields,
        messages: chatMessages(request, catalog, params),
        ...(tools.length > 0 && {
          tools,
          parallel_tool_calls,
          tool_choice:
            typeof choice === "object"
              ? { type: "function", function: choice }
              : (choice ?? aliasChoice(tool_choice, catalog)),
        }),
        ...(stream && { stream, stream_options: "stream_options" in given ? stream_options : askForUsage }),
      });

      const readsText = params.textCalls && request.tools.length > 0 && (choice ?? tool_choice) !== "none";
      const words = readsText && onDelta ? new WordStream(onDelta, params) : undefined;
      const listener = (delta: Delta): void =>
        words && delta.type === "text" ? words.push(delta.text) : onDelta?.(delta);
      let response: ChatResponse;
      try {
        const answer = await client.chat.completions.create(body as never, { signal });
        response = stream ? await gatherChat(eventsOf(answer, signal), catalog, listener) : (answer as ChatResponse);
        // Gateways report some failures with status 200, which the client takes for a reply.
        if (response.error) throw reportedFailure("The server could not finish the reply", response.error);
      } catch (error) {
        return recoverBotchedCall(error);
      }

      const { usage } = response;
      const { message, finish: reported, reasons } = readChoice(response);
      const { prompt_tokens_details: read, completion_tokens_details: written } = usage ?? {};
      const counted = usage && {
        usage: usageOf(usage.prompt_tokens, usage.completion_tokens, read?.cached_tokens, written?.reasoning_tokens),
      };
      const said = { text: chatText(message.content) || (message.refusal ?? ""), calls: chatCalls(message, catalog) };
      const { text, calls } = readsText ? withTextCalls(said, catalog, params) : said;
      words?.finish(text, said.calls.length > 0 ? [] : calls);
      if (BOTCHED_ENDING.test(reasons)) return { ...botchedReply(reasons, text), ...counted };

      // vLLM can report "tool_calls" for a reply that ran into the limit.
      const ranOut = reported === "stop" && calls.length > 0 && limit > 0 && Number(usage?.completion_tokens) >= limit;
      const finish = ranOut ? "truncated" : reported;
      const native = nativeOf(chatHistoryRules(params), calls, stateOf(message));
      return { text, calls: markCutOff(calls, finish !== "stop"), finish, ...counted, native };
    },
  };
}

/** Checks the settings that only this model has, and gives the fields that are left for the request. */
function withoutChatSettings(params: Record<string, unknown>): Record<string, unknown> {
  const { server = "standard", textCalls = false, untagged, ...fields } = params;
  checkTextOptions("openaiChatModel()", { untagged } as TextCallOptions);
  if (typeof textCalls !== "boolean" || (untagged && !textCalls)) {
    throw new SetupError(
      `Pass { textCalls: true } to read calls in text, and beside it { untagged: true } if you like.`,
    );
  }
  if (typeof server !== "string" || !Object.hasOwn(SERVERS, server)) {
    throw new SetupError(`"server" must be "standard", "mistral" or "deepseek", not ${JSON.stringify(server)}.`);
  }
  return fields;
}

type Said = Pick<ModelReply, "text" | "calls">;

/** If the server found calls itself, any in the text may be the same ones, and so do not run. */
function withTextCalls(said: Said, catalog: Catalog, options: TextCallOptions): Said {
  const tools = catalog.entries.map(({ name, schema }) => ({ name, inputSchema: schema }));
  const { text, calls } = readReply(said.text, tools, options, SEND_AS_CALL);
  const restored = calls.map((call) => ({ ...call, ...catalog.restore(call.id, call.name, call.arguments) }));
  return { text, calls: said.calls.length > 0 ? said.calls : restored };
}
