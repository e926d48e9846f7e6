import { z } from "zod";
import type { Script } from "../../test/support/framework-models.js";

export const input = z.object({ order: z.string(), amount: z.number().positive() });
export const REFUND = { name: "refund", description: "Refund an order." };
export const TEXT = '{"order":"A-1017","amount":80}';
export const CONTEXT = { user: "alice" };

/** How often the tool has run on the right input and context. */
export const tally = { runs: 0 };

export async function refund({ order, amount }: z.infer<typeof input>, user: unknown): Promise<object> {
  if (amount === 80 && user === CONTEXT.user) tally.runs++;
  return { order, refunded: amount };
}

export const RESULT = '{"order":"A-1017","refunded":80}';

/** The same tool in one library. */
export type Entrant = {
  name: string;
  /** The shortest public way through the library that checks the arguments. */
  route: string;
  /** From the model's JSON text to the text that the model gets back. */
  call: () => Promise<unknown>;
  /** Gives one run of an agent whose model plays this script. */
  agent?: (script: Script) => () => Promise<unknown>;
};
