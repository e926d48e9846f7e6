import type { Lineage } from "../pipeline/frame.js";
import { union } from "../pipeline/lineage.js";
import type { LiveRun } from "./live-run.js";
import type { AgentSettings, Plan } from "./plan.js";
import { Prompt } from "./prompt.js";
import { Repeats } from "./repeats.js";

/** Everything that the loop needs to drive one run, or one turn of a thread. */
export type Driver = {
  readonly agent: AgentSettings;
  readonly plan: Pick<Plan, "prepare" | "run"> & {
    /** Reads a thread's skipped messages into the history, from message `first` on. */
    readonly loadFrom?: (first: number) => Promise<void>;
  };
  readonly run: LiveRun;
  readonly prompt: Prompt;
  readonly repeats: Repeats;
  readonly context: object | undefined;
  /** What the run's steps inherit. */
  readonly lineage: Lineage;
};

export function driverOf({ agent, plan, run, context, lineage }: Omit<Driver, "prompt" | "repeats">): Driver {
  // A result does not say that its tool is untrusted if it was made before the tool was marked, or by hand.
  const names = run.history.messages.flatMap((message) =>
    message.role === "tool" ? message.results.map(({ name }) => name) : [],
  );
  const marked = [...new Set(names)].filter((name) => agent.box.entries.get(name)?.tool.untrusted);
  const untrusted = union(lineage.untrusted, marked);
  const prompt = new Prompt(agent.box, agent.instructions, context);
  return { agent, plan, run, context, lineage: { ...lineage, untrusted }, prompt, repeats: new Repeats() };
}
