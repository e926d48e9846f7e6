import type { ToolSpec } from "../protocol/spec.js";
import { anthropic } from "../providers/anthropic/wire.js";
import { gemini } from "../providers/gemini/wire.js";
import { openaiChat } from "../providers/openai/chat-wire.js";
import { openaiResponses } from "../providers/openai/responses-wire.js";
import type { Wire, WireOptions } from "../providers/wire/wire.js";

export type Provider = "openai" | "openai-responses" | "anthropic" | "gemini";
export type AnyWire = Wire<object, never, object>;

export const WIRES: Record<Provider, (specs: readonly ToolSpec[], options: WireOptions) => AnyWire> = {
  openai: openaiChat,
  "openai-responses": openaiResponses,
  anthropic,
  gemini,
};
