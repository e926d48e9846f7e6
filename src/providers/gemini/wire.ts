import type { ToolCall } from "../../protocol/call.js";
import { isRecord } from "../../protocol/json.js";
import type { ModelReply } from "../../protocol/model.js";
import { textOf, type ToolResult } from "../../protocol/result.js";
import type { ToolSpec } from "../../protocol/spec.js";
import type { SentSchema } from "../dialect/dialect.js";
import { Catalog, type ProviderRules } from "../wire/catalog.js";
import { accepting, type Accepts, mediaOf, type MediaPart, NO_MEDIA, resultParts } from "../wire/content.js";
import { withoutRepeats } from "../wire/repeats.js";
import { isStandInId, markCutOff, notAReply, standInId, type Wire, type WireOptions } from "../wire/wire.js";
import { loose } from "./dialect.js";

export type GeminiTool = {
  functionDeclarations: { name: string; description?: string; parametersJsonSchema: SentSchema }[];
};

type Content = { role?: string; parts?: readonly object[] };
type Candidate = { content?: Content; finishReason?: string };

/** A whole response, one of its candidates, the model's content alone, or its `parts`. */
export type GeminiReply =
  | { candidates?: readonly Candidate[]; promptFeedback?: { blockReason?: string } }
  | Candidate
  | Content
  | readonly object[];

export type FunctionCall = {
  id?: string;
  name?: string;
  args?: unknown;
  partialArgs?: unknown[];
  willContinue?: boolean;
};
export type Part = { text?: string; thought?: boolean; thoughtSignature?: string; functionCall?: FunctionCall };

type InlineData = { inlineData: { mimeType: string; data: string } };
type FunctionResponse = {
  id?: string;
  name: string;
  response: { output: string } | { error: string };
  parts?: InlineData[];
};

export type GeminiResult = { role: "user"; parts: { functionResponse: FunctionResponse }[] };

const RULES: ProviderRules = {
  label: "Gemini",
  extras: ["google", "gemini"],
  names: { refused: /[^\w.:-]/g, longest: 128, letterFirst: true },
  maxTools: 512,
  loose,
};

const REFUSALS =
  /SAFETY|RECITATION|PROHIBITED_CONTENT|^(BLOCKLIST|SPII|LANGUAGE|MODEL_ARMOR|ESCALATION|PUP_LIMITED_DISABLED)$/;

/** Tools for Gemini's `generateContent`. */
export function gemini(
  specs: readonly ToolSpec[],
  options: WireOptions = {},
): Wire<GeminiTool, GeminiReply, GeminiResult> {
  const catalog = geminiCatalog(specs, options);
  for (const spec of options.strict ? specs : []) {
    catalog.note(spec, `Not strict by itself: on Gemini, set the request's function calling mode to "VALIDATED".`);
  }
  return {
    tools: geminiTools(catalog),
    notes: catalog.notes,
    calls(reply) {
      const { parts, finish } = readCandidate(reply);
      return markCutOff(geminiCalls(parts, catalog), finish !== "stop");
    },
    results(results) {
      const parts = results.map((result) => {
        const call = { ...(!isStandInId(result.callId) && { id: result.callId }), name: catalog.sentName(result.name) };
        return responsePart(result, call, geminiAccepts(options));
      });
      return parts.length > 0 ? [{ role: "user", parts }] : [];
    },
  };
}

export function geminiCatalog(specs: readonly ToolSpec[], options: WireOptions): Catalog {
  return new Catalog(specs, RULES, options);
}

export function geminiTools({ entries }: Catalog): GeminiTool[] {
  const functionDeclarations = entries.map(({ name, description, schema, extras }) => {
    return { ...extras, name, ...(description && { description }), parametersJsonSchema: schema };
  });
  return entries.length > 0 ? [{ functionDeclarations }] : [];
}

export function readCandidate(reply: GeminiReply): { parts: Part[]; finish: ModelReply["finish"] } {
  const given: unknown = Array.isArray(reply) ? { parts: reply } : reply;
  const has = (...fields: string[]): boolean => isRecord(given) && fields.some((field) => field in given);
  let candidate: Candidate | undefined;
  if (has("candidates", "promptFeedback", "usageMetadata")) {
    const { candidates, promptFeedback } = given as {
      candidates?: Candidate[];
      promptFeedback?: { blockReason?: string };
    };
    candidate = candidates?.[0] ?? { finishReason: promptFeedback?.blockReason && "SAFETY" };
  } else if (has("content", "finishReason")) candidate = given as Candidate;
  // Content alone does not say how it ended, so it is taken as whole.
  else if (has("parts")) candidate = { content: given as Content, finishReason: "STOP" };
  const listed: unknown = candidate?.content?.parts ?? [];
  if (!candidate || !Array.isArray(listed)) throw notAReply("Gemini", "the content of its candidate");

  const parts = withoutRepeats<Part>(
    listed.filter(isRecord),
    ({ functionCall: call }) => call && { ...call, arguments: call.args },
  );
  const { finishReason = "" } = candidate;
  if (REFUSALS.test(finishReason)) return { parts, finish: "refused" };
  const partial = parts.some(({ functionCall }) => functionCall?.willContinue || functionCall?.partialArgs?.length);
  return { parts, finish: finishReason === "STOP" && !partial ? "stop" : "truncated" };
}

export function geminiCalls(parts: readonly Part[], catalog: Catalog): ToolCall[] {
  return parts
    .flatMap((part) => part.functionCall ?? [])
    .map((call, index) => catalog.restore(call.id || standInId(index), call.name, call.args ?? {}));
}

export function geminiAccepts({ media = true }: WireOptions): Accepts {
  return media ? accepting(/^(image\/(png|jpeg|webp)|application\/pdf)$/, 20) : NO_MEDIA;
}

export function inlineData({ mediaType, data }: MediaPart): InlineData {
  return { inlineData: { mimeType: mediaType, data } };
}

/** The result stays text: Gemini would read a `$ref` key inside an object as a pointer to a media part. */
export function responsePart(
  result: ToolResult,
  call: { id?: string; name: string },
  accepts: Accepts,
): { functionResponse: FunctionResponse } {
  const content = resultParts(result, accepts);
  const text = textOf({ content }) || "The result is attached.";
  const parts = mediaOf(content).map(inlineData);
  const response = result.status === "error" ? { error: text } : { output: text };
  return { functionResponse: { ...call, response, ...(parts.length > 0 && { parts }) } };
}
