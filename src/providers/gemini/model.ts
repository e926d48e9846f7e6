import type { ContentPart } from "../../protocol/call.js";
import type { Model, Usage } from "../../protocol/model.js";
import { BOTCHED_ENDING, botchedReply } from "../model/botched-call.js";
import { aliasedArguments, type AssistantTurn, type HistoryRules, nativeOf, turnsOf } from "../model/history.js";
import { edited, eventsOf, type ModelSettings, perToolList, refuseFields, requestFields } from "../model/settings.js";
import { aliasChoice, choiceFor, type ToolChoice } from "../model/tool-choice.js";
import { usageOf } from "../model/usage.js";
import type { Catalog } from "../wire/catalog.js";
import { accepting, type Accepts, NO_MEDIA, sendable } from "../wire/content.js";
import { statedReason } from "../wire/finish-reasons.js";
import { hasMembers } from "../wire/json-text.js";
import { markCutOff } from "../wire/wire.js";
import { gatherContent, isBareText, type Response } from "./stream.js";
import {
  geminiAccepts,
  geminiCalls,
  geminiCatalog,
  geminiTools,
  inlineData,
  type Part,
  readCandidate,
  responsePart,
} from "./wire.js";

type Method = (params: never) => PromiseLike<unknown>;
type Candidate = NonNullable<Response["candidates"]>[number];
type ToolConfig = { functionCallingConfig?: object };

const RECORDINGS = accepting(/^(audio|video)\//, 20);

// Google's placeholder for a call that Gemini did not make itself.
const UNSIGNED = "skip_thought_signature_validator";

/** A model on Gemini's `generateContent`. `params.config` goes into every request. */
export function geminiModel<const Params extends ModelSettings & { config?: object }>(
  client: { models: { generateContent: Method; generateContentStream: Method } },
  params: Params,
): Model {
  const fields = requestFields("geminiModel", client?.models?.generateContent, params, ["contents"]);
  const { tools: hostTools = [], toolConfig, ...config } = (params.config ?? {}) as Record<string, unknown>;
  refuseFields("geminiModel", config, ["systemInstruction"]);
  const rules: HistoryRules = { format: "gemini", model: params.model, takesId: () => true };
  const inResults = geminiAccepts(params);
  const fromUser: Accepts = params.media === false ? NO_MEDIA : (part) => inResults(part) || RECORDINGS(part);
  const mediaInside = !/gemini-[12]\b/.test(params.model);
  const prepare = perToolList((specs) => {
    const catalog = geminiCatalog(specs, params);
    return { catalog, tools: [...geminiTools(catalog), ...(hostTools as unknown[])] };
  });

  return {
    provider: "gcp.gemini",
    name: params.model,
    async generate(request) {
      const { system, messages, signal, onDelta } = request;
      const { catalog, tools } = prepare(request.tools);
      const own = aliasChoice(toolConfig, catalog) as ToolConfig | undefined;
      const { functionCallingConfig: calling, ...otherConfig } = own ?? {};
      const functionCallingConfig = {
        ...(params.strict && { mode: "VALIDATED" }),
        ...calling,
        ...mode(choiceFor(params, request, catalog), params),
      };
      const sentConfig = {
        ...otherConfig,
        ...(request.tools.length > 0 && Object.keys(functionCallingConfig).length > 0 && { functionCallingConfig }),
      };
      const body = edited(params, {
        ...fields,
        contents: turnsOf<Part[]>(messages, rules).flatMap((turn) =>
          turn.role === "user"
            ? { role: "user", parts: sendable(turn.content, fromUser).map(geminiPart) }
            : turnContents(turn, catalog, inResults, mediaInside),
        ),
        config: {
          ...config,
          ...(system && { systemInstruction: system }),
          ...(tools.length > 0 && { tools }),
          ...(Object.keys(sentConfig).length > 0 && { toolConfig: sentConfig }),
          ...(signal && { abortSignal: signal }),
        },
      });
      signal?.throwIfAborted();
      const response = onDelta
        ? await gatherContent(
            eventsOf(await client.models.generateContentStream(body as never), signal),
            catalog,
            onDelta,
          )
        : ((await client.models.generateContent(body as never)) as Response);

      const { parts, finish } = readCandidate({
        candidates: onDelta ? response.candidates : response.candidates?.map(withEnding),
        promptFeedback: response.promptFeedback,
      });
      const text = parts.map((part) => (part.thought ? "" : (part.text ?? ""))).join("");
      const usage = response.usageMetadata && { usage: usageIn(response.usageMetadata) };
      const { finishReason = "", finishMessage = "" } = response.candidates?.[0] ?? {};
      if (BOTCHED_ENDING.test(finishReason))
        return { ...botchedReply(`${finishReason} ${finishMessage}`.trim(), text), ...usage };

      const calls = markCutOff(geminiCalls(parts, catalog), finish !== "stop");
      return {
        text,
        calls,
        finish,
        ...usage,
        native: nativeOf(
          rules,
          calls,
          parts.filter((part) => !(isBareText(part) && part.text === "")),
        ),
      };
    },
  };
}

/** A response that was not streamed has arrived whole, even if a gateway gives no reason. */
function withEnding(candidate: Candidate): Candidate {
  const parts = candidate.content?.parts ?? [];
  const isWhole = parts.length > 0 && parts.every(({ functionCall }) => !functionCall || hasMembers(functionCall.args));
  return isWhole && !statedReason(candidate.finishReason) ? { ...candidate, finishReason: "STOP" } : candidate;
}

function mode(choice: ToolChoice | undefined, { strict }: ModelSettings): object | undefined {
  if (typeof choice === "object") return { mode: "ANY", allowedFunctionNames: [choice.name] };
  return choice && { mode: { auto: strict ? "VALIDATED" : "AUTO", none: "NONE", required: "ANY" }[choice] };
}

function geminiPart(part: ContentPart): object {
  return part.type === "text" ? { text: part.text } : inlineData(part);
}

function turnContents(turn: AssistantTurn<Part[]>, catalog: Catalog, accepts: Accepts, mediaInside: boolean): object[] {
  const made = turn.state ?? [
    ...(turn.text.trim() ? [{ text: turn.text }] : []),
    ...turn.calls.map((call, index) => ({
      functionCall: { name: call.name, args: aliasedArguments(call, catalog) },
      ...(index === 0 && { thoughtSignature: UNSIGNED }),
    })),
  ];
  const answers: object[] = [];
  const media: object[] = [];
  const parts = made.map((part: Part) => {
    const result = turn.results[answers.length];
    if (!part.functionCall || !result) return part;
    // A call that came without an id is answered by name and order.
    const call = {
      ...(part.functionCall.id && { id: result.callId }),
      name: catalog.sentName(part.functionCall.name ?? ""),
    };
    const { functionResponse } = responsePart(result, call, accepts);
    // Before Gemini 3, a result cannot hold media.
    if (!mediaInside) media.push(...(functionResponse.parts ?? []));
    answers.push({ functionResponse: mediaInside ? functionResponse : { ...functionResponse, parts: undefined } });
    return { ...part, functionCall: { ...call, args: part.functionCall.args } };
  });
  const replies = [answers, media].filter((each) => each.length > 0).map((each) => ({ role: "user", parts: each }));
  return [{ role: "model", parts }, ...replies];
}

function usageIn(counts: NonNullable<Response["usageMetadata"]>): Usage {
  const { promptTokenCount = 0, toolUsePromptTokenCount = 0, candidatesTokenCount = 0, thoughtsTokenCount } = counts;
  const written = candidatesTokenCount + (thoughtsTokenCount ?? 0);
  return usageOf(
    promptTokenCount + toolUsePromptTokenCount,
    written,
    counts.cachedContentTokenCount,
    thoughtsTokenCount,
  );
}
