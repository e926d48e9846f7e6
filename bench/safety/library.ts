import type { ZodObject, ZodType } from "zod";
import type { Script } from "../../test/support/framework-models.js";

export type Input = { order: number; amount: number };

export type Row =
  | "doubleApproval"
  | "racingResumes"
  | "anotherUser"
  | "nestedApproval"
  | "cutOff"
  | "secret"
  | "ignoredAbort"
  | "longId"
  | "hugeOutput";

/** One refund tool and one reply of the model's, to be set up in each library as its docs advise. */
export type Trial = {
  input: ZodObject<{ order: ZodType<number>; amount: ZodType<number> }>;
  refund: (input: Input) => Promise<string>;
  needsApproval: boolean;
  /** The model calls `settle`, which needs no approval and calls `refund`. */
  isNested: boolean;
  script: Script;
  signal: AbortSignal | undefined;
  /** Switches on the library's option for this row. */
  fix: Row | undefined;
};

/** Approves a paused run from the state saved at its pause, as this user. The run began as "alice". */
export type Approve = (user: string) => Promise<unknown>;

export type Library = {
  name: string;
  start(trial: Trial): Promise<Approve | undefined>;
  /** The option that `trial.fix` switches on. It is named in the table only if it passes the row. */
  fixes: { [Name in Row]?: string };
  /** Rows that the library has no part in. */
  outOfScope?: readonly Row[];
};

export const ORDER = '{"order":17,"amount":80}';
export const REFUND = { name: "refund", description: "Refund an order." };
export const SETTLE = { name: "settle", description: "Settle a complaint." };
export const SHORT = 1000;
