import type { Delta, ModelReply } from "toolhaft";
import { openaiChatModel } from "toolhaft/openai";
import { object, specOf } from "./formats.js";

export type Fragment = [index: number | undefined, id: string | undefined, name: string | undefined, text: string];
export const tools = ["f", "g", "f_all", "gf"].map((name) => specOf(object({}), name));

/** The finish reason comes in the same chunk as the last fragment, and no fragment has a `type`. */
export async function stream(
  fragments: Fragment[],
  finish: string | null = "tool_calls",
): Promise<ModelReply & { deltas: Delta[] }> {
  async function* chunks(): AsyncGenerator<object> {
    yield { choices: [] };
    for (const [position, [index, id, name, text]] of fragments.entries()) {
      const delta = { tool_calls: [{ index, id, function: { name, arguments: text } }] };
      yield { choices: [{ index: 0, delta, finish_reason: position === fragments.length - 1 ? finish : null }] };
    }
  }
  const deltas: Delta[] = [];
  const model = openaiChatModel({ chat: { completions: { create: async () => chunks() } } }, { model: "m" });
  return {
    ...(await model.generate({ system: "", messages: [], tools, onDelta: (delta) => deltas.push(delta) })),
    deltas,
  };
}
