import { runtime } from "../../context/runtime.js";
import type { Tool } from "../../tool/built-tool.js";
import { tool } from "../../tool/tool.js";

/** Makes the tool `search_tools`, with which the model finds deferred tools. Each search offers up to `limit` (5). */
export function searchTools({ limit = 5 }: { limit?: number } = {}): Tool<{ query: string }, string> {
  return tool({
    name: "search_tools",
    description:
      "Find more tools by what they do. Use it when none of your tools fits. What it finds can be called in your next turn.",
    effect: "read",
    input: {
      type: "object",
      properties: { query: { type: "string", description: "What the tool should do, in a few words." } },
      required: ["query"],
      additionalProperties: false,
    },
    inject: { run: runtime.run, tools: runtime.tools, call: runtime.call },
    async execute({ query }: { query: string }, { run, tools, call }) {
      if (!run || !tools) return "No tools can be offered: this tool was called outside an agent's run.";
      const matches = await tools.search(query, { limit: limit + 1 });
      const found = matches.filter(({ name }) => name !== call.name).slice(0, limit);
      if (found.length === 0) return "No tool matches. Try other words.";
      run.view.offer(found.map(({ name }) => name));
      return [
        "You can now call:",
        ...found.map(({ name, description }) => `- ${name}: ${description.trim().split("\n")[0]}`),
      ].join("\n");
    },
  });
}
