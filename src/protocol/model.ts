import type { ContentPart, ToolCall } from "./call.js";
import type { ToolResult } from "./result.js";
import type { ToolSpec } from "./spec.js";

/** What the user said. `late` marks a message that the user did not write: it tells the model how a call that had waited in a thread ended. */
export type UserMessage = { role: "user"; content: ContentPart[]; late?: true };
/** What the model said, and the calls that it made. `native` is the provider's own form of the turn, as JSON, to be replayed untouched. */
export type AssistantMessage = { role: "assistant"; text: string; calls: ToolCall[]; native?: unknown };
/** The results of the calls in the assistant message before it, in their order. */
export type ToolMessage = { role: "tool"; results: ToolResult[] };
/** One message of a conversation, in the same form for every provider. Tell the kinds apart by `role`. */
export type Message = UserMessage | AssistantMessage | ToolMessage;

export type Usage = {
  /** All tokens read, cached ones included. */
  inputTokens: number;
  /** All tokens written, reasoning included. */
  outputTokens: number;
  cachedInputTokens?: number;
  reasoningTokens?: number;
};

/** A piece of a reply as it is written. `index` is the call's position in the reply. */
export type Delta =
  { type: "text"; text: string } | { type: "arguments"; index: number; callId: string; name: string; text: string };

/** Whether the model may, must or must not call a tool, or which one it must call. */
export type ToolChoice = "auto" | "none" | "required" | { name: string };

/** What an agent asks of a model, in the same form for every provider. */
export type ModelRequest = {
  system: string;
  /** The list may change once `generate` has returned, so copy it if you keep it. */
  messages: readonly Message[];
  tools: readonly ToolSpec[];
  /** What `prepareStep` chose for this request. It overrides the model's own setting. */
  toolChoice?: ToolChoice;
  signal?: AbortSignal;
  /** Present if something listens to the run. Stream the reply then, and pass each piece to this. */
  onDelta?: (delta: Delta) => void;
};

/** What a model answers. If `finish` is `"truncated"` or `"refused"`, its calls do not run. */
export type ModelReply = {
  text: string;
  calls: ToolCall[];
  finish: "stop" | "truncated" | "refused";
  usage?: Usage;
  native?: unknown;
};

/** Anything that an agent can ask. `provider` and `name` only label events and spans. */
export interface Model {
  readonly provider?: string;
  readonly name?: string;
  generate(request: ModelRequest): Promise<ModelReply>;
}
