import type { Usage } from "../protocol/model.js";
import type { Run } from "../protocol/run.js";

/** How an agent takes part in the calls of its run. */
export type RunLink = {
  readonly runId: string;
  readonly threadId?: string;
  /** Hands the run to a tool, which may change it from then on. */
  lend(): Run;
  /** Counts the tokens of an agent that one of its calls ran. */
  addUsage(usage: Usage): void;
  /** Stores what tools have changed in the run, if anything. */
  saveChanges(): Promise<void> | undefined;
};
