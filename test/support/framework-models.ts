// One script, played through each framework's own model interface. A model makes the script's calls, and once it has
// their results it notes them and stops. It keeps no other state, so a conversation can be resumed any number of times.
import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage, AIMessageChunk, type BaseMessage, ToolMessage } from "@langchain/core/messages";
import { defaultToolCallParser } from "@langchain/core/messages/tool";
import type { ChatResult } from "@langchain/core/outputs";
import { type AgentOutputItem, type Model, Usage } from "@openai/agents";
import type { LanguageModel } from "ai";

export type ScriptedCall = { id: string; name: string; text: string };

/** A result as the model got it. `isError` is absent where the framework has no such flag. */
export type Seen = { text: string; isError?: boolean; raw: unknown };

export type Script = {
  calls: readonly ScriptedCall[];
  /** The reply ends at the token limit. */
  cutOff?: boolean;
  /** LangChain's model gives whole calls, as when it does not stream. */
  whole?: boolean;
  /** For the adapter: the untrusted tools whose results the model has read. */
  untrusted?: string[];
  /** Hears the results that the model is sent. */
  onResults?: (results: Seen[]) => void;
  /** Hears all that the model is sent, tools included. */
  onRequest?: (request: unknown) => void;
};

type AiSdkModel = Extract<LanguageModel, { specificationVersion: "v4" }>;
type AiSdkReply = Awaited<ReturnType<AiSdkModel["doGenerate"]>>;

const AI_SDK_USAGE: AiSdkReply["usage"] = {
  inputTokens: { total: 1, noCache: 1, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 1, text: 1, reasoning: 0 },
};

export function aiSdkModel({ calls, cutOff, onResults, onRequest }: Script): AiSdkModel {
  const reply = (unified: "stop" | "length" | "tool-calls", content: AiSdkReply["content"]): AiSdkReply => {
    return { content, finishReason: { unified, raw: unified }, usage: AI_SDK_USAGE, warnings: [] };
  };
  const doGenerate: AiSdkModel["doGenerate"] = async ({ prompt, tools }) => {
    onRequest?.({ prompt, tools });
    const last = prompt.at(-1);
    if (last?.role !== "tool") {
      const parts = calls.map(({ id, name, text }) => ({ toolCallId: id, toolName: name, input: text }));
      return reply(
        cutOff ? "length" : "tool-calls",
        parts.map((part) => ({ type: "tool-call", ...part })),
      );
    }
    const outputs = last.content.flatMap((part) => (part.type === "tool-result" ? [part.output] : []));
    onResults?.(
      outputs.map((raw) => {
        const value = "value" in raw ? raw.value : (raw.reason ?? "denied");
        const text = typeof value === "string" ? value : JSON.stringify(value);
        return { text, isError: /error|denied/.test(raw.type), raw };
      }),
    );
    return reply("stop", [{ type: "text", text: "Done." }]);
  };
  const doStream: AiSdkModel["doStream"] = async (request) => {
    const { content, finishReason, usage } = await doGenerate(request);
    const stream: Awaited<ReturnType<AiSdkModel["doStream"]>>["stream"] = new ReadableStream({
      start(controller): void {
        for (const part of content) if (part.type === "tool-call") controller.enqueue(part);
        controller.enqueue({ type: "finish", finishReason, usage });
        controller.close();
      },
    });
    return { stream };
  };
  return { specificationVersion: "v4", provider: "script", modelId: "script", supportedUrls: {}, doGenerate, doStream };
}

/** Builds its calls from chunks of text, as LangChain's OpenAI model does when it streams. */
export class LangChainModel extends BaseChatModel {
  readonly #script: Script;

  constructor(script: Script) {
    super({});
    this.#script = script;
  }

  _llmType(): string {
    return "script";
  }

  override bindTools(tools: unknown[]): this {
    const { onRequest } = this.#script;
    onRequest?.((tools as { name: string; schema: unknown }[]).map(({ name, schema }) => ({ name, schema })));
    return this;
  }

  async _generate(messages: BaseMessage[]): Promise<ChatResult> {
    const { onResults, onRequest } = this.#script;
    onRequest?.(messages.map(({ content }) => content));
    const results = messages.slice(messages.findLastIndex((message) => !ToolMessage.isInstance(message)) + 1);
    if (results.length === 0) return { generations: [{ text: "", message: this.#calling() }] };
    onResults?.((results as ToolMessage[]).map((raw) => ({ text: raw.text, isError: raw.status === "error", raw })));
    return { generations: [{ text: "Done.", message: new AIMessage("Done.") }] };
  }

  #calling(): BaseMessage {
    const { calls, cutOff, whole } = this.#script;
    if (whole) {
      const raw = calls.map(({ id, name, text }) => ({ id, function: { name, arguments: text } }));
      const [tool_calls, invalid_tool_calls] = defaultToolCallParser(raw);
      return new AIMessage({ content: "", tool_calls, invalid_tool_calls });
    }
    return new AIMessageChunk({
      content: "",
      tool_call_chunks: calls.map(({ id, name, text }, index) => ({ id, name, args: text, index })),
      additional_kwargs: {
        tool_calls: calls.map(({ id, name, text }) => ({ id, type: "function", function: { name, arguments: text } })),
      },
      response_metadata: { finish_reason: cutOff ? "length" : "tool_calls" },
    });
  }
}

export function openAiAgentsModel({ calls, cutOff, onResults, onRequest }: Script): Model {
  function outputFor(input: Parameters<Model["getResponse"]>[0]["input"]): AgentOutputItem[] {
    const items = typeof input === "string" ? [] : input;
    const latest = items.slice(items.findLastIndex((item) => "role" in item && item.role === "user") + 1);
    const results = latest.filter((item) => item.type === "function_call_result");
    if (results.length === 0) {
      const status = cutOff ? "incomplete" : "completed";
      return calls.map(({ id, name, text }) => ({ type: "function_call", callId: id, name, arguments: text, status }));
    }
    onResults?.(
      results.map(({ output: raw }) => ({ text: (raw as { text?: string }).text ?? JSON.stringify(raw), raw })),
    );
    return [
      { type: "message", role: "assistant", status: "completed", content: [{ type: "output_text", text: "Done." }] },
    ];
  }
  return {
    async getResponse({ input, tools }) {
      onRequest?.({ input, tools });
      return { usage: new Usage(), output: outputFor(input) };
    },
    getStreamedResponse(): never {
      throw new Error("This model does not stream.");
    },
  };
}
