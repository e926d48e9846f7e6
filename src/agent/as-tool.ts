import type { Values } from "../context/injection.js";
import { type ContextKey, fromContext } from "../context/keys.js";
import { runtime } from "../context/runtime.js";
import { deriveKey } from "../journal/keys.js";
import type { Attempt } from "../pipeline/attempt.js";
import { layersOf } from "../pipeline/find-tool.js";
import { LINEAGE, type Parent } from "../pipeline/lineage.js";
import { adopt } from "../pipeline/siblings.js";
import { ToolError } from "../protocol/errors.js";
import type { RunResult } from "../protocol/run.js";
import { buildTool, type Tool } from "../tool/built-tool.js";
import { compileTool } from "../tool/compile.js";
import type { ToolOptions } from "../tool/definition.js";
import type { Inventory } from "../toolbox/inventory.js";
import { drive } from "./drive.js";
import type { AgentSettings } from "./driver.js";
import { openingOf } from "./opening.js";

const INPUT = {
  type: "object",
  properties: {
    input: { type: "string", description: "The task, with all that is needed to do it. The agent sees nothing else." },
  },
  required: ["input"],
  additionalProperties: false,
};

/**
 * The inner run lives in the outer call's store, and its calls are that call's siblings. So its approvals pause the
 * outer call, and entering the tool again resumes the run rather than repeating it.
 */
export function agentAsTool<Context>(
  agent: AgentSettings,
  options: ToolOptions & { name: string; description: string; inject?: Record<string, ContextKey> },
): Tool<{ input: string }, string, Context> {
  const isRead = [...agent.box.entries.values()].every(({ tool }) => tool.effect === "read");
  const compiled = compileTool({
    timeout: Infinity,
    ...options,
    effect: isRead ? "read" : "write",
    input: INPUT,
    inject: { ...unmetNeeds(agent.box), ...options.inject, "~call": runtime.call },
    async execute(input, { "~call": call, ...context }) {
      const parent = call as Required<Parent>;
      const attempt = parent[LINEAGE].above as Attempt;
      const { store, key: id } = attempt.call;
      const plan = {
        id,
        opening: openingOf((input as { input: string }).input),
        home: store && { store, key: deriveKey("nested run", id) },
        keying: (inner: Attempt["call"], step: number, position: number) =>
          adopt(attempt, inner, `${step} ${position}`),
      };
      return answerOf(await drive(agent, plan, { context, parent }));
    },
  });
  return buildTool({ ...compiled, once: false });
}

/** The host values that the toolbox's tools declare and that are not bound already. */
function unmetNeeds(box: Inventory): Record<string, ContextKey> {
  const needs: Record<string, ContextKey> = {};
  for (const entry of box.entries.values()) {
    for (const { name, isRequired } of entry.tool.injection.host) {
      if (layersOf(box, entry).some((layer) => (layer as Values)[name] !== undefined)) continue;
      needs[name] = isRequired || needs[name]?.isRequired ? fromContext() : fromContext().optional();
    }
  }
  return needs;
}

function answerOf({ status, text, error }: RunResult): string {
  // A pause has already risen to the outer call, which pays no heed to this value.
  if (status === "done" || status === "paused") return text;
  if (status === "failed") throw error;
  throw new ToolError(
    `The agent stopped before it finished (${status}). What it had done by then stands.${text ? ` It last said: ${text}` : ""}`,
  );
}
