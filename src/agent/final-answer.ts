// An agent's `output` is one more tool, so that a final answer is read, repaired and corrected as any call is.
import { BARE } from "../pipeline/find-tool.js";
import { SetupError } from "../protocol/errors.js";
import type { UserMessage } from "../protocol/model.js";
import { compileTool } from "../tool/compile.js";
import { type Inventory, inventory } from "../toolbox/inventory.js";

export const FINAL_ANSWER = "final_answer";

/** The toolbox with that tool. It does nothing to the world, so the toolbox's middleware and rules leave it alone. */
export function withFinalAnswer(box: Inventory, output: unknown): Inventory {
  if (box.entries.has(FINAL_ANSWER)) {
    throw new SetupError(
      `An agent with "output" adds the tool "${FINAL_ANSWER}" itself. Rename your tool of that name.`,
    );
  }
  const tool = compileTool({
    name: FINAL_ANSWER,
    description: "Give your final answer. Call this once, and alone, when you have everything that it needs.",
    instructions: `Give your final answer by calling ${FINAL_ANSWER}, and not in prose.`,
    input: output,
    effect: "read",
    returnDirect: true,
    maxOutput: Infinity,
    execute: (answer) => answer,
  });
  const entry = { ...BARE, settings: box.surroundings.settings, provided: box.actorValues, tool, spec: tool.spec };
  return inventory([...box.entries.values(), entry], box);
}

/** What follows a reply in prose. */
export function reminder(): UserMessage {
  const text = `[An automatic notice, not the user's words.] Give that answer by calling ${FINAL_ANSWER}.`;
  return { role: "user", content: [{ type: "text", text }] };
}
