import type { ContentPart, ToolCall } from "../../protocol/call.js";
import { isRecord } from "../../protocol/json.js";
import type { ModelReply } from "../../protocol/model.js";
import { textOf, type ToolResult } from "../../protocol/result.js";
import type { ToolSpec } from "../../protocol/spec.js";
import { COMMON_NAMES } from "../dialect/aliases.js";
import type { SentSchema } from "../dialect/dialect.js";
import { Catalog } from "../wire/catalog.js";
import { type Accepts, isPicture, mediaOf, resultParts } from "../wire/content.js";
import { isNormalEnd, statedReason } from "../wire/finish-reasons.js";
import { withoutRepeats } from "../wire/repeats.js";
import { markCutOff, notAReply, standInId, type Wire, type WireOptions } from "../wire/wire.js";
import { BUDGETS, loose, strict } from "./dialects.js";
import { examplesOf } from "./examples.js";
import { anthropicAccepts } from "./media.js";

export type AnthropicTool = {
  name: string;
  description?: string;
  input_schema: SentSchema;
  strict?: boolean;
  input_examples?: Record<string, unknown>[];
  cache_control?: { type: "ephemeral"; ttl?: "5m" | "1h" };
  defer_loading?: boolean;
};

/** A whole response, the assistant message alone, or its `content`. */
export type AnthropicReply = { content: string | readonly object[]; stop_reason?: string | null } | readonly object[];

export type Block = { type?: string; id?: string; name?: string; input?: unknown; [field: string]: unknown };

type Part =
  | { type: "text"; text: string }
  | { type: "image"; source: { type: "base64"; media_type: `image/${"png" | "jpeg" | "gif" | "webp"}`; data: string } }
  | { type: "document"; source: { type: "base64"; media_type: "application/pdf"; data: string } };

type ResultBlock = { type: "tool_result"; tool_use_id: string; content: string | Part[]; is_error?: true };

export type AnthropicResult = { role: "user"; content: ResultBlock[] };

export const MOST_CACHE_MARKS = 4;

/** Tools for Anthropic's Messages API. */
export function anthropic(
  specs: readonly ToolSpec[],
  options: WireOptions = {},
): Wire<AnthropicTool, AnthropicReply, AnthropicResult> {
  const catalog = anthropicCatalog(specs, options);
  return {
    tools: anthropicTools(catalog),
    notes: catalog.notes,
    calls(reply) {
      const { blocks, finish } = readMessage(reply);
      return markCutOff(anthropicCalls(blocks, catalog), finish !== "stop");
    },
    results: (results) =>
      results.length > 0
        ? [{ role: "user", content: results.map((each) => resultBlock(each, anthropicAccepts(options))) }]
        : [],
  };
}

export function anthropicCatalog(specs: readonly ToolSpec[], options: WireOptions): Catalog {
  const rules = { label: "Anthropic", extras: ["anthropic"], names: COMMON_NAMES, loose, strict, budgets: BUDGETS };
  return new Catalog(specs, rules, options);
}

export function anthropicTools(catalog: Catalog, cacheMarks: number = MOST_CACHE_MARKS): AnthropicTool[] {
  // A mark caches everything before it, so the last ones are worth the most.
  const markable = catalog.entries.filter(({ extras }) => extras.cache_control && !extras.defer_loading);
  const marked = new Set(markable.slice(Math.max(0, markable.length - cacheMarks)));
  return catalog.entries.map((entry) => {
    const { name, description, schema, spec } = entry;
    const examples = examplesOf(entry, catalog);
    const tool: AnthropicTool = {
      ...(examples.length > 0 && { input_examples: examples }),
      ...entry.extras,
      name,
      ...(description && { description }),
      input_schema: schema,
      ...(entry.strict && { strict: true }),
    };
    if (tool.cache_control && !marked.has(entry)) {
      catalog.note(
        spec,
        `"cache_control" was dropped: a request takes ${MOST_CACHE_MARKS}, and none on a deferred tool.`,
      );
      delete tool.cache_control;
    }
    return tool;
  });
}

export function readMessage(reply: AnthropicReply): { blocks: Block[]; finish: ModelReply["finish"] } {
  const message: Record<string, unknown> = isRecord(reply) ? reply : { content: reply };
  const content = isRecord(reply) && typeof message.content === "string" ? [] : message.content;
  if (!Array.isArray(content)) throw notAReply("Anthropic", `its "content"`);
  const blocks = withoutRepeats<Block>(content.filter(isRecord), (block) =>
    isCall(block) ? { ...block, arguments: block.input } : undefined,
  );
  // Content alone does not say how it ended, so it is taken as whole.
  const reason = "stop_reason" in message || message.type === "message" ? message.stop_reason : "end_turn";
  if (reason === "refusal") return { blocks, finish: "refused" };
  // A stop sequence can fall inside a call's input.
  const whole = reason === "stop_sequence" ? !blocks.some(isCall) : isNormalEnd(statedReason(reason));
  return { blocks, finish: whole ? "stop" : "truncated" };
}

/** The members of a toolset are Anthropic's own tools, even where one shares a name with ours. */
export function isCall(block: Block): boolean {
  return block.type === "tool_use" && !block.toolset_name;
}

export function anthropicCalls(blocks: readonly Block[], catalog: Catalog): ToolCall[] {
  return blocks
    .filter(isCall)
    .map((block, index) => catalog.restore(block.id || standInId(index), block.name, block.input));
}

export function anthropicPart(part: ContentPart): Part {
  if (part.type === "text") return part;
  const { mediaType, data } = part;
  if (isPicture(mediaType)) return { type: "image", source: { type: "base64", media_type: mediaType, data } };
  return { type: "document", source: { type: "base64", media_type: "application/pdf", data } };
}

export function resultBlock(result: ToolResult, accepts: Accepts): ResultBlock {
  const parts = resultParts(result, accepts);
  const content = mediaOf(parts).length > 0 ? parts.map(anthropicPart) : textOf({ content: parts });
  return {
    type: "tool_result",
    tool_use_id: result.callId,
    content,
    ...(result.status === "error" && { is_error: true }),
  };
}
