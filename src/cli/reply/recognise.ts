import { isRecord } from "../../protocol/json.js";
import type { Provider } from "../wires.js";

type Fields = Record<string, unknown>;

/** A model's turn, in a form that its wire reads. The last two formats are Toolhaft's own. */
export type Recognised = { format: Provider; reply: unknown } | { format: "calls" | "message"; reply: Fields[] };

/** Its message finishes the sentence "Cannot run FILE: ". */
export class Unrecognised extends Error {}

const NO_REPLY =
  "it is not a model's reply. Give a response of OpenAI, Anthropic or Gemini, its assistant message, " +
  "a conversation that ends in one, or a list of { id, name, arguments }.";

/** Finds the model's last turn in whatever was saved. It refuses where a guess could run old calls or miss new ones. */
export function recognise(saved: unknown): Recognised {
  if (Array.isArray(saved)) return fromList(saved);
  if (!isRecord(saved)) throw new Unrecognised(NO_REPLY);
  if (saved.object === "chat.completion.chunk") {
    throw new Unrecognised("it is one piece of a stream. Save the finished reply instead.");
  }
  if (Array.isArray(saved.choices)) return fromChat(saved, (saved.choices[0] as Fields | undefined)?.message ?? {});
  if (isRecord(saved.message)) return "finish_reason" in saved ? fromChat(saved, saved.message) : fromWrapped(saved);
  if (Array.isArray(saved.output)) return { format: "openai-responses", reply: saved };
  if (isGemini(saved)) return { format: "gemini", reply: camelCased(saved) };
  if ("role" in saved || "tool_calls" in saved || "content" in saved) return fromMessage(saved);
  const conversation = saved.messages ?? saved.contents ?? saved.input;
  if (Array.isArray(conversation) && !("name" in saved && "input" in saved)) return fromList(conversation);
  if (saved.error) {
    const message = isRecord(saved.error) ? saved.error.message : saved.error;
    throw new Unrecognised(`it is a provider's error, not a reply: ${JSON.stringify(message ?? saved.error)}.`);
  }
  return fromParts([saved]);
}

function fromList(items: unknown[]): Recognised {
  if (!items.every(isRecord)) throw new Unrecognised(NO_REPLY);
  if (items.some(({ type }) => type === "function_call" || type === "function_call_output" || type === "reasoning")) {
    // On this API one turn is several items.
    const isInput = ({ type, role = "assistant" }: Fields): boolean =>
      role !== "assistant" || String(type).endsWith("_output");
    const turn = items.slice(items.findLastIndex(isInput) + 1);
    if (turn.length === 0) throw notTheModels();
    return { format: "openai-responses", reply: turn };
  }
  if (!items.some((item) => "role" in item || "parts" in item)) return fromParts(items);
  const { role = "", tool_calls, content, parts, calls } = items.at(-2) ?? {};
  const isCall = (part: unknown): boolean => isRecord(part) && (part.type === "tool_use" || Boolean(part.functionCall));
  const found = recognise(items.at(-1));
  const hasCalls = [tool_calls, calls].flat().some(Boolean) || [content, parts].flat().some(isCall);
  if (hasCalls && (role === "assistant" || role === "model")) {
    throw new Unrecognised(
      "it ends in several replies, of which an earlier one has calls with no results. Give one at a time.",
    );
  }
  return found;
}

function fromMessage(message: Fields): Recognised {
  const { role = "assistant", content, calls, tool_calls } = message;
  if (role !== "assistant") throw notTheModels();
  if (Array.isArray(calls)) return { format: "message", reply: ownCalls(calls) };
  if (!Array.isArray(content) || (Array.isArray(tool_calls) && tool_calls.length > 0))
    return fromChat(message, message);
  // Other libraries spell a call in ways that a wire would pass over as if it were text.
  if (content.some((block) => isRecord(block) && /^tool.?call$/i.test(String(block.type))))
    throw new Unrecognised(NO_REPLY);
  return { format: "anthropic", reply: message };
}

function fromChat(reply: Fields, message: unknown): Recognised {
  const { tool_calls, function_call, toolCalls } = isRecord(message) ? message : ({} as Fields);
  const isChatCall = (call: unknown): boolean =>
    isRecord(call) && (call.type === "custom" || ((call.type || "function") === "function" && isRecord(call.function)));
  if (toolCalls || (function_call && !tool_calls) || (Array.isArray(tool_calls) && !tool_calls.every(isChatCall))) {
    throw new Unrecognised(
      `its calls are not in the form "tool_calls": [{ id, type, function: { name, arguments } }].`,
    );
  }
  return { format: "openai", reply };
}

/** Ollama's own API wraps a Chat message, and says beside it how the reply ended. */
function fromWrapped({ message, done_reason = "stop" }: Fields): Recognised {
  const found = recognise(message);
  return found.format === "openai" ? { ...found, reply: { message, finish_reason: done_reason } } : found;
}

/** What is inside a message, saved without it. */
function fromParts(parts: Fields[]): Recognised {
  const some = (test: (part: Fields) => unknown): boolean => parts.some(test);
  if (some(({ type }) => type === "function_call")) return { format: "openai-responses", reply: parts };
  if (some(({ type }) => type === "tool_use")) return { format: "anthropic", reply: parts };
  if (some((part) => part.functionCall ?? part.function_call)) return { format: "gemini", reply: camelCased(parts) };
  if (some((part) => isRecord(part.function))) return fromMessage({ tool_calls: parts });
  return { format: "calls", reply: ownCalls(parts) };
}

function ownCalls(calls: unknown[]): Fields[] {
  // Arguments under another name must not pass for none.
  const isBare = (call: Fields): boolean => Object.keys(call).every((key) => ["id", "name", "truncated"].includes(key));
  const isCall = (call: unknown): call is Fields =>
    isRecord(call) && typeof call.name === "string" && ("arguments" in call || ("id" in call && isBare(call)));
  if (calls.every(isCall)) return calls;
  throw new Unrecognised(NO_REPLY);
}

function isGemini(saved: Fields): boolean {
  if ("parts" in saved && (saved.role ?? "model") !== "model") throw notTheModels();
  return (
    ["candidates", "promptFeedback", "parts"].some((key) => key in saved) ||
    (isRecord(saved.content) && "parts" in saved.content)
  );
}

/** Google's Python client saves `function_call` for `functionCall`. The model's own arguments stay as they are. */
function camelCased(value: unknown, depth = 0): unknown {
  // Nothing that the wire reads lies deeper.
  if (depth > 6 || typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((member) => camelCased(member, depth + 1));
  return Object.fromEntries(
    Object.entries(value).map(([key, member]) => [
      key.replace(/_([a-z])/g, (_match, letter: string) => letter.toUpperCase()),
      key === "args" ? member : camelCased(member, depth + 1),
    ]),
  );
}

function notTheModels(): Unrecognised {
  return new Unrecognised("its last message is not the model's, so it has no calls left to answer.");
}
