import type { Attempt } from "./attempt.js";
import { announceProgress } from "./events.js";
import { abortedOf, Stop } from "./waiting.js";

type AnyGenerator = Generator<unknown, unknown> | AsyncGenerator<unknown, unknown>;

export function isGenerator(value: unknown): value is AnyGenerator {
  const candidate = value as Partial<AnyGenerator> | null | undefined;
  return typeof candidate?.next === "function" && typeof candidate.throw === "function";
}

/** Reports each yield as progress, and resolves to what the generator returns. */
export async function drain(generator: AnyGenerator, attempt: Attempt): Promise<unknown> {
  const { call } = attempt;
  const deadline = performance.now() + call.tool.timeout;
  for (;;) {
    const { done, value } = await generator.next();
    if (done) return value;
    if (!attempt.over) announceProgress(call, value);
    // A generator that never really waits lets no timer fire, so the clock is read here.
    const isLate = attempt.over || performance.now() > deadline;
    const stop = abortedOf(call.lineage.signals) ?? (isLate ? new Stop("timeout") : undefined);
    if (stop) {
      await generator.return(undefined);
      throw stop;
    }
  }
}
