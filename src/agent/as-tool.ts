import type { Values } from "../context/injection.js";
import { type ContextKey, fromContext } from "../context/keys.js";
import { runtime } from "../context/runtime.js";
import { nestedRunKeyOf } from "../journal/keys.js";
import { actorOf, hasActor } from "../pipeline/actor.js";
import { allEntriesOf, providedFor } from "../pipeline/find-tool.js";
import type { Attempt } from "../pipeline/frame.js";
import { loggedOutcome, runLogged } from "../pipeline/journaled.js";
import { LINEAGE, type Parent, rootOf } from "../pipeline/lineage.js";
import { runCall } from "../pipeline/pipeline.js";
import { prepareNested } from "../pipeline/prepare.js";
import { ToolError } from "../protocol/errors.js";
import type { RunResult } from "../protocol/run.js";
import { abortedOf } from "../protocol/waiting.js";
import { buildTool, type Tool } from "../tool/built-tool.js";
import { compileTool } from "../tool/compile.js";
import type { ToolOptions } from "../tool/definition.js";
import type { Inventory } from "../toolbox/inventory.js";
import { drive } from "./drive.js";
import { openingOf } from "./opening.js";
import type { AgentSettings, Plan } from "./plan.js";
import { headOf } from "./run-record.js";

const INPUT = {
  type: "object",
  properties: {
    input: { type: "string", description: "The task, with all that is needed to do it. The agent sees nothing else." },
  },
  required: ["input"],
  additionalProperties: false,
};

/**
 * The inner run lives in the outer call's store, and its calls are nested in that call. So their pauses pause the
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
      const run = await drive(agent, planBelow(agent, attempt, (input as { input: string }).input), {
        context,
        parent,
      });
      if (run.pauses.length > 0) attempt.turns.stop({ kind: "paused", pauses: run.pauses });
      return answerOf(run);
    },
  });
  const { actor, needsActor, actorValues, provided } = agent.box;
  return buildTool({
    ...compiled,
    once: false,
    origin: { catalog: agent.box, actor, needsActor, provided: [...actorValues, ...provided] },
  });
}

/** The run's own log says which calls to make again, so they take no turns as those of `tools.call` do. */
function planBelow(agent: AgentSettings, attempt: Attempt, task: string): Plan {
  const { frame } = attempt;
  const { catalog } = rootOf(frame);
  // With no actor the call cannot be keyed or pause, so its run would never be read again.
  const home = catalog && hasActor(catalog) ? { store: catalog.store, key: nestedRunKeyOf(frame.key) } : undefined;
  return {
    id: frame.key,
    opening: openingOf(task),
    home: home && { ...home, head: headOf(agent, actorOf(frame, "A run")) },
    prepare: ({ target, request, options, run, step, position }) =>
      prepareNested(target, request, options, attempt, `${step} ${position}`, run),
    async run(call) {
      const outcome = loggedOutcome(call) ?? (await runLogged(call, runCall));
      if (outcome.kind === "stopped") attempt.turns.stop({ kind: "stopped", outcome });
      // What an abort did to a call is not its answer in the journal, and must not become one in the run's log.
      const isCutShort = outcome.kind !== "paused" && abortedOf(call.lineage.signals) && !loggedOutcome(call);
      return isCutShort ? { ...outcome, kind: "stopped" } : outcome;
    },
  };
}

/** The host values that the toolbox's tools declare and that are not bound already. */
function unmetNeeds(box: Inventory): Record<string, ContextKey> {
  const needs: Record<string, ContextKey> = {};
  for (const entry of allEntriesOf(box.entries.values())) {
    for (const { name, isRequired } of entry.tool.injection.host) {
      if (providedFor(box, entry).some((layer) => (layer as Values)[name] !== undefined)) continue;
      needs[name] = isRequired || needs[name]?.isRequired ? fromContext() : fromContext().optional();
    }
  }
  return needs;
}

function answerOf({ status, text, error }: RunResult): string {
  // A pause has halted the outer call, which pays no heed to this value.
  if (status === "done" || status === "paused") return text;
  if (status === "failed") throw error;
  throw new ToolError(
    `The agent stopped before it finished (${status}). What it had done by then stands.${text ? ` It last said: ${text}` : ""}`,
  );
}
