import type { AIMessageChunk, BaseMessage } from "@langchain/core/messages";
import type { ToolRunnableConfig } from "@langchain/core/tools";
import type { ToolCall } from "../../protocol/call.js";
import { isRecord } from "../../protocol/json.js";
import { parsedArguments } from "../framework/bridge.js";
import { sdk } from "./sdk.js";

/** What LangChain tells a tool. `ToolNode` and `createAgent` add the graph's state. */
export type Config = ToolRunnableConfig & { state?: unknown; writer?: ((chunk: unknown) => void) | null };

/** The model's message that holds a call, and the message before it. */
export type Reply = { message: AIMessageChunk; previous: BaseMessage | undefined };

export function replyOf({ state, toolCall }: Config): Reply | undefined {
  const messages = (isRecord(state) ? state.messages : state) as BaseMessage[] | undefined;
  if (!Array.isArray(messages) || !toolCall) return undefined;
  const index = messages.findLastIndex(({ type }) => type === "ai");
  const message = messages[index] as AIMessageChunk | undefined;
  const holdsCall = message?.tool_calls?.some(({ id }) => id === toolCall.id);
  return message && holdsCall ? { message, previous: messages[index - 1] } : undefined;
}

/** The call as the model made it. LangChain rounds long integers, and closes the brackets of cut-off text. */
export function callOf(name: string, input: unknown, { toolCall }: Config, reply: Reply | undefined): ToolCall {
  const sent = toolCall ? toolCall.args : input;
  const id = toolCall?.id as string;
  if (!reply) return { id, name, arguments: parsedArguments(sent) };
  const text = textBehind(reply.message, id, sent);
  return { id, name, arguments: text ?? parsedArguments(sent), truncated: wasCutOff(reply.message) };
}

/** Only text that gives these very arguments counts: middleware or a reviewer may have changed them. */
function textBehind(message: AIMessageChunk, id: string, sent: unknown): string | undefined {
  const { parsePartialJson } = sdk("toLangChain()");
  const texts = [
    message.tool_call_chunks?.find((chunk) => chunk.id === id)?.args,
    message.additional_kwargs.tool_calls?.find((call) => call.id === id)?.function?.arguments,
  ];
  return texts.find((text) => text && JSON.stringify(parsePartialJson(text)) === JSON.stringify(sent));
}

// LangChain passes each provider's own field and word through.
const FINISH_FIELDS = ["finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason", "status"];
const CUT_OFF = /^(length|max_tokens|model_context_window_exceeded|content_filter|incomplete)$/i;

function wasCutOff({ response_metadata, additional_kwargs }: AIMessageChunk): boolean {
  const sources: Record<string, unknown>[] = [response_metadata, additional_kwargs];
  return sources.some((source) => FINISH_FIELDS.some((field) => CUT_OFF.test(String(source[field]))));
}
