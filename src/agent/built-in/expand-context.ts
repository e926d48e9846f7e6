import { runtime } from "../../context/runtime.js";
import type { Tool } from "../../tool/built-tool.js";
import { tool } from "../../tool/tool.js";

/** Makes the tool `expand_context`, with which the model can see messages that a `window` hides. */
export function expandContext(): Tool<{ count: number }, string> {
  return tool({
    name: "expand_context",
    description:
      "Show earlier messages of this conversation that are hidden from you. Use it when you need something that was said before.",
    effect: "read",
    input: {
      type: "object",
      properties: { count: { type: "integer", minimum: 1, description: "How many more messages to show." } },
      required: ["count"],
      additionalProperties: false,
    },
    inject: { run: runtime.run },
    execute({ count }: { count: number }, { run }) {
      if (!run) return "There is no conversation to expand: this tool was called outside an agent's run.";
      const { hidden } = run.view;
      if (hidden === 0) return "No messages are hidden.";
      // This call and its result push two more messages out of the window.
      run.view.expand(Math.min(count, hidden) + 2);
      return `${Math.min(count, hidden)} more of the earlier messages are now shown.`;
    },
  });
}
