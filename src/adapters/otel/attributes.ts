import type { Attributes } from "@opentelemetry/api";
import type { ToolEvent } from "../../protocol/events.js";
import type { ModelReply, Usage } from "../../protocol/model.js";
import type { ToolResult } from "../../protocol/result.js";
import type { RunResult } from "../../protocol/run.js";

// The names are written out: their constants are not stable, and have left the conventions' package.

export type EventOf<Type extends ToolEvent["type"]> = Extract<ToolEvent, { type: Type }>;

export function modelAttributes({ provider = "unknown", model }: EventOf<"run_start">): Attributes {
  return { "gen_ai.provider.name": provider, "gen_ai.request.model": model };
}

export function usageAttributes(usage: Usage | undefined): Attributes {
  return {
    "gen_ai.usage.input_tokens": usage?.inputTokens,
    "gen_ai.usage.output_tokens": usage?.outputTokens,
    "gen_ai.usage.cache_read.input_tokens": usage?.cachedInputTokens,
    "gen_ai.usage.reasoning.output_tokens": usage?.reasoningTokens,
  };
}

export function finishReasonOf({ finish, calls }: ModelReply): string {
  if (finish === "stop") return calls.length > 0 ? "tool_call" : "stop";
  return finish === "truncated" ? "length" : "content_filter";
}

export function outputMessages(reply: ModelReply): string | undefined {
  const text = reply.text ? [{ type: "text", content: reply.text }] : [];
  const calls = reply.calls.map(({ id, name, arguments: sent }) => ({ type: "tool_call", id, name, arguments: sent }));
  return jsonOf([{ role: "assistant", parts: [...text, ...calls], finish_reason: finishReasonOf(reply) }]);
}

/** The latest message of the user's, which is the one that started the run. */
export function inputMessages({ messages }: RunResult): string | undefined {
  const parts = messages
    .findLast((message) => message.role === "user")
    ?.content.flatMap((part) => (part.type === "text" ? [{ type: "text", content: part.text }] : []));
  return parts && jsonOf([{ role: "user", parts }]);
}

export function resultAttributes(result: ToolResult): Attributes {
  const repairs = result.status === "ok" && result.repairs.length > 0 ? result.repairs : undefined;
  return {
    "toolhaft.status": result.status,
    "toolhaft.replayed": result.replayed,
    "toolhaft.repairs": repairs && [...new Set(repairs.map(({ kind }) => kind))],
  };
}

/** A caller's object need not be JSON. The pipeline refuses it then, and its span must still be there. */
export function jsonOf(value: unknown): string | undefined {
  try {
    return typeof value === "string" ? value : JSON.stringify(value);
  } catch {
    return undefined;
  }
}
