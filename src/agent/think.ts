import { within } from "../pipeline/waiting.js";
import type { Delta, ModelReply, ModelRequest } from "../protocol/model.js";
import { announce, type Driver, type Step } from "./driver.js";
import { tidyReply } from "./reply.js";

/** Asks the model. Building the prompt is apart from this, since a fault there is the host's and not the model's. */
export async function askModel(
  { agent, lineage }: Driver,
  step: Step,
  { system, messages, tools }: ReturnType<typeof requestOf>,
): Promise<ModelReply> {
  const start = performance.now();
  let isOver = false;
  const onDelta = (delta: Delta): void => {
    if (!isOver) announce(lineage, { type: "model_delta", id: step.id, delta });
  };
  try {
    const reply = agent.model.generate({
      system,
      messages,
      tools,
      signal: lineage.signals[0],
      onDelta: lineage.listeners.length > 0 ? onDelta : undefined,
    });
    // A model that ignores its signal must not hold up an abort.
    return tidyReply(
      await (lineage.signals.length > 0 ? within(Promise.resolve(reply), lineage.signals, Infinity) : reply),
    );
  } finally {
    isOver = true;
    step.modelDuration = performance.now() - start;
  }
}

export function requestOf({ run, prompt }: Driver): Pick<ModelRequest, "system" | "messages" | "tools"> {
  const { messages, hidden } = run.view();
  const { system, tools } = prompt.build(run.current.offered, hidden);
  return { system, messages, tools };
}
