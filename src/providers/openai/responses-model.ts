import type { Model } from "../../protocol/model.js";
import { recoverBotchedCall, reportedFailure } from "../model/botched-call.js";
import { argumentsText, type AssistantTurn, type HistoryRules, nativeOf, turnsOf } from "../model/history.js";
import { edited, eventsOf, type ModelSettings, perToolList, requestFields, type SdkMethod } from "../model/settings.js";
import { aliasChoice, choiceFor } from "../model/tool-choice.js";
import { usageOf } from "../model/usage.js";
import type { Catalog } from "../wire/catalog.js";
import { type Accepts, sendable } from "../wire/content.js";
import { markCutOff } from "../wire/wire.js";
import { BROKE_OFF, gatherResponse, type Response } from "./responses-stream.js";
import {
  type Item,
  readOutput,
  responsesAccepts,
  responsesCalls,
  responsesPart,
  responsesResult,
  responsesTools,
} from "./responses-wire.js";
import { openaiCatalog, type OpenAIOptions } from "./rules.js";

const BUILT = ["input", "instructions", "previous_response_id", "conversation"];

/** A model on OpenAI's Responses API, which newer models need to reason and call tools. `params` go in each request. */
export function openaiResponsesModel<const Params extends ModelSettings & OpenAIOptions>(
  client: { responses: { create: SdkMethod } },
  params: Params,
): Model {
  const given = requestFields("openaiResponsesModel", client?.responses?.create, params, BUILT);
  const { tools: hostTools = [], tool_choice, stream: always, stream_options, ...fields } = given;
  const rules: HistoryRules = { format: "openai-responses", model: params.model, takesId: (id) => id.length <= 64 };
  const accepts = responsesAccepts(params);
  const prepare = perToolList((specs) => {
    const catalog = openaiCatalog("responses", specs, params);
    return { catalog, tools: [...responsesTools(catalog), ...(hostTools as unknown[])] };
  });

  return {
    provider: "openai",
    name: params.model,
    async generate(request) {
      const { system, messages, signal, onDelta } = request;
      const { catalog, tools } = prepare(request.tools);
      const choice = choiceFor(params, request, catalog);
      const stream = onDelta !== undefined || always === true;
      const body = edited(params, {
        ...fields,
        ...(system && { instructions: system }),
        input: turnsOf<Item[]>(messages, rules).flatMap((turn) =>
          turn.role === "user"
            ? { role: "user", content: sendable(turn.content, accepts).map(responsesPart) }
            : turnItems(turn, catalog, accepts),
        ),
        ...(tools.length > 0 && {
          tools,
          tool_choice:
            typeof choice === "object"
              ? { type: "function", ...choice }
              : (choice ?? aliasChoice(tool_choice, catalog)),
        }),
        ...(stream && { stream, stream_options }),
      });
      let response: Response;
      try {
        const answer = await client.responses.create(body as never, { signal });
        response = stream ? await gatherResponse(eventsOf(answer, signal), catalog, onDelta) : (answer as Response);
        if (response.status === "failed") throw reportedFailure("OpenAI could not finish the response", response.error);
      } catch (error) {
        return recoverBotchedCall(error);
      }

      const { items, finish } = readOutput(response);
      const calls = markCutOff(responsesCalls(items, catalog), finish !== "stop");
      const parts = items.flatMap((item) => (item.type === "message" && item.content) || []);
      const { usage, status } = response;
      const { input_tokens_details: read, output_tokens_details: written } = usage ?? {};
      return {
        text: parts.map((part) => part.text ?? part.refusal ?? "").join(""),
        calls,
        finish,
        ...(usage && {
          usage: usageOf(usage.input_tokens, usage.output_tokens, read?.cached_tokens, written?.reasoning_tokens),
        }),
        // The items of a stream that broke off are not ones that the server knows.
        ...(status !== BROKE_OFF && { native: nativeOf(rules, calls, replayable(items, fields.store !== false)) }),
      };
    },
  };
}

/** The server refuses reasoning that nothing follows, and reasoning that it has neither stored nor encrypted. */
function replayable(items: readonly Item[], stored: boolean): Item[] {
  const kept = items.slice(0, items.findLastIndex((item) => item.type !== "reasoning") + 1);
  if (stored || kept.every((item) => item.type !== "reasoning" || item.encrypted_content)) return kept;
  // An item's id would ask for the reasoning that came before it.
  return kept
    .filter((item) => item.type !== "reasoning")
    .map(({ id, ...item }) => (item.type === "function_call" || item.type === "message" ? item : { id, ...item }));
}

function turnItems(
  { text, calls, results, state }: AssistantTurn<Item[]>,
  catalog: Catalog,
  accepts: Accepts,
): object[] {
  const made = calls.map((call): Item => ({
    type: "function_call",
    name: call.name,
    arguments: argumentsText(call.arguments),
  }));
  const answers: object[] = [];
  const items = (state ?? made).map((item) => {
    const result = results[answers.length];
    if (item.type !== "function_call" || !result) return item;
    answers.push(responsesResult(result, accepts, item.caller));
    return {
      ...item,
      call_id: result.callId,
      name: catalog.sentName(item.name ?? ""),
      arguments: argumentsText(item.arguments),
    };
  });
  return [...(!state && text.trim() ? [{ role: "assistant", content: text }] : []), ...items, ...answers];
}
