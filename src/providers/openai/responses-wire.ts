import type { ContentPart, ToolCall } from "../../protocol/call.js";
import { isRecord } from "../../protocol/json.js";
import type { ModelReply } from "../../protocol/model.js";
import type { ToolResult } from "../../protocol/result.js";
import type { ToolSpec } from "../../protocol/spec.js";
import type { SentSchema } from "../dialect/dialect.js";
import type { Catalog } from "../wire/catalog.js";
import { type Accepts, dataUrl, flaggedText, isPicture, mediaOf, NO_MEDIA, resultParts } from "../wire/content.js";
import { isWholeArguments } from "../wire/json-text.js";
import { withoutRepeats } from "../wire/repeats.js";
import { markCutOff, notAReply, standInId, type Wire } from "../wire/wire.js";
import { OPENAI_MEDIA, openaiCatalog, type OpenAIOptions } from "./rules.js";

export type ResponsesTool = {
  type: "function";
  name: string;
  description?: string;
  parameters: SentSchema;
  strict: boolean;
};

/** A whole response, its `output`, or one item of that. */
export type ResponsesReply =
  | { output: readonly object[]; status?: string; incomplete_details?: { reason?: string } | null }
  | readonly object[]
  | { type: "function_call"; call_id: string; name: string; arguments: string };

type Caller = { type: "program"; caller_id: string };

export type Item = {
  type?: string;
  id?: string;
  status?: string;
  call_id?: string;
  name?: string;
  namespace?: string | null;
  arguments?: string;
  caller?: Caller | { type: "direct" } | null;
  content?: { type: string; text?: string; refusal?: string }[];
  encrypted_content?: string | null;
};

type ResponsesPart =
  | { type: "input_text"; text: string }
  | { type: "input_image"; image_url: string; detail: "auto" }
  | { type: "input_file"; filename: string; file_data: string };

export type ResponsesResult = {
  type: "function_call_output";
  call_id: string;
  output: string | ResponsesPart[];
  caller?: Caller;
};

/** Tools for OpenAI's Responses API. */
export function openaiResponses(
  specs: readonly ToolSpec[],
  options: OpenAIOptions = {},
): Wire<ResponsesTool, ResponsesReply, ResponsesResult> {
  const catalog = openaiCatalog("responses", specs, options);
  // A call from a program that the model wrote must be answered to that program.
  const callers = new Map<string, Item["caller"]>();
  return {
    tools: responsesTools(catalog),
    notes: catalog.notes,
    calls(reply) {
      const { items, finish } = readOutput(reply);
      for (const { call_id = "", caller } of items) if (caller?.type === "program") callers.set(call_id, caller);
      return markCutOff(responsesCalls(items, catalog), finish !== "stop");
    },
    results: (results) =>
      results.map((each) => responsesResult(each, responsesAccepts(options), callers.get(each.callId))),
  };
}

export function responsesTools(catalog: Catalog): ResponsesTool[] {
  return catalog.entries.map(({ name, description, schema, strict, extras }) => {
    return { ...extras, type: "function", name, ...(description && { description }), parameters: schema, strict };
  });
}

export function readOutput(reply: ResponsesReply): { items: Item[]; finish: ModelReply["finish"] } {
  const whole = isRecord(reply) && "output" in reply ? reply : undefined;
  const output: unknown = whole ? whole.output : isRecord(reply) && "call_id" in reply ? [reply] : reply;
  if (!Array.isArray(output)) throw notAReply("OpenAI Responses", `its "output"`);
  const items = withoutRepeats<Item>(output.filter(isRecord), (item) =>
    item.type === "function_call" ? { ...item, id: item.call_id, name: `${item.namespace} ${item.name}` } : undefined,
  );
  const refuses = ({ content }: Item): boolean =>
    Array.isArray(content) && content.some((part) => part.type === "refusal");
  if (whole?.incomplete_details?.reason === "content_filter" || items.some(refuses))
    return { items, finish: "refused" };
  return { items, finish: isWhole(items, whole && (whole.status ?? "")) ? "stop" : "truncated" };
}

/** `status` is the response's own: blank if it states none, and undefined for items that came alone. */
function isWhole(items: readonly Item[], status: string | undefined): boolean {
  if (status && status !== "completed") return false;
  const written = items.filter(({ type }) => type === "function_call" || type === "message");
  return (
    (status !== "" || written.length > 0) &&
    written.every((item) => {
      if (item.status === "completed" || (!item.status && status !== "")) return true;
      // A finished response may leave an item's status unset. A call made by a program stays "in_progress" until it is
      // answered.
      const isUnstated = status !== undefined && (!item.status || (item.status === "in_progress" && status !== ""));
      return isUnstated && (item.type === "message" || isWholeArguments(item.arguments));
    })
  );
}

export function responsesCalls(items: readonly Item[], catalog: Catalog): ToolCall[] {
  return items
    .filter((item) => item.type === "function_call")
    .map((item, index) => catalog.restore(item.call_id || standInId(index), fullName(item), item.arguments));
}

/** A function in one of the host's namespaces is not our tool of that name. A deferred tool is its own namespace. */
function fullName({ namespace, name }: Item): string | undefined {
  return !namespace || namespace === name || namespace === "functions" ? name : `${namespace}.${name}`;
}

export function responsesAccepts({ media = true }: OpenAIOptions): Accepts {
  return media ? OPENAI_MEDIA : NO_MEDIA;
}

export function responsesPart(part: ContentPart): ResponsesPart {
  if (part.type === "text") return { type: "input_text", text: part.text };
  if (isPicture(part.mediaType)) return { type: "input_image", image_url: dataUrl(part), detail: "auto" };
  return { type: "input_file", filename: "file.pdf", file_data: dataUrl(part) };
}

export function responsesResult(result: ToolResult, accepts: Accepts, caller?: Item["caller"]): ResponsesResult {
  const parts = resultParts(result, accepts);
  const output = mediaOf(parts).length > 0 ? parts.map(responsesPart) : flaggedText(result, parts);
  return {
    type: "function_call_output",
    call_id: result.callId,
    output,
    ...(caller?.type === "program" && { caller }),
  };
}
