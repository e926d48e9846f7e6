import { agent, type AgentSettings, settingsOfAgent, SURE_RETENTION, type Thread, threadOf } from "../../core.js";
import type { Model } from "../../protocol/model.js";
import type { Store } from "../../protocol/store.js";
import type { Loaded } from "../load-tools.js";

export type ChatSettings = { model: Model; instructions?: string; maxSteps?: number };

/** The thread of a chat with the loaded tools, in their own store unless it is given another. */
export function openThread(
  { box, inside, context }: Loaded,
  { model, instructions, maxSteps }: ChatSettings,
  id: string,
  store: Store = inside.store,
): Thread {
  const assistant = agent({
    name: "toolhaft chat",
    model,
    tools: box,
    instructions,
    maxSteps,
    keepThreads: SURE_RETENTION,
  });
  // A thread needs an actor. Only one person is at the keyboard, so "shared" will do if the toolbox has none.
  const own = { ...inside, store, actor: inside.actor ?? "shared" };
  return threadOf({ ...(settingsOfAgent(assistant) as AgentSettings), box: own }, id, { context });
}
