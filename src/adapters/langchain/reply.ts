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

export function replyOf(name: string, input: unknown, config: Config): Reply | undefined {
  const { toolCall } = config;
  // A node may call a tool with the arguments alone.
  const isThisCall = (made: { id?: string; name: string; args: unknown }): boolean =>
    toolCall ? made.id === toolCall.id : made.name === name && isSameJson(made.args, input);
  for (const messages of listsInState(config)) {
    const index = messages.findLastIndex((message) => message?.type === "ai");
    const message = messages[index] as AIMessageChunk | undefined;
    if (message?.tool_calls?.some(isThisCall)) return { message, previous: messages[index - 1] };
  }
  return undefined;
}

/** An older `ToolNode`, and a node that calls a tool itself, pass no state on. The graph's task still has it. */
function* listsInState({ state, configurable }: Config): Generator<(BaseMessage | undefined)[]> {
  const given: unknown = state ?? configurable?.["__pregel_scratchpad"]?.currentTaskInput;
  if (Array.isArray(given)) yield given;
  else if (isRecord(given)) yield* Object.values(given).filter(Array.isArray);
  // A task that `Send` started may have been given nothing but the call.
  const { messages } = configurable?.["__pregel_read"]?.(["messages"]) ?? {};
  if (Array.isArray(messages)) yield messages;
}

function isSameJson(a: unknown, b: unknown): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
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
  return texts.find((text) => text && isSameJson(parsePartialJson(text), sent));
}

// LangChain passes each provider's own field and word through.
const FINISH_FIELDS = ["finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason", "status"];
// The pattern is not anchored, because LangChain joins a reason that several chunks repeat, as in "lengthlength".
const CUT_OFF =
  /length|max_\w*tokens|context_window|content_filter|incomplete|safety|refusal|guardrail|error|abort|insufficient/i;

function wasCutOff({ response_metadata, additional_kwargs }: AIMessageChunk): boolean {
  const sources: Record<string, unknown>[] = [response_metadata, additional_kwargs];
  return sources.some((source) => FINISH_FIELDS.some((field) => CUT_OFF.test(String(source[field]))));
}
