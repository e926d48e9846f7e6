import { abortedOf, Stop } from "../protocol/waiting.js";
import type { Attempt } from "./frame.js";
import { reportProgress } from "./injected.js";

type AnyGenerator = Generator<unknown, unknown> | AsyncGenerator<unknown, unknown>;

export function isGenerator(value: unknown): value is AnyGenerator {
  const candidate = value as Partial<AnyGenerator> | null | undefined;
  return typeof candidate?.next === "function" && typeof candidate.throw === "function";
}

/** Reports each yield as progress, and resolves to what the generator returns. */
export async function drain(generator: AnyGenerator, attempt: Attempt): Promise<unknown> {
  const { tool, lineage } = attempt.frame;
  const deadline = performance.now() + tool.timeout;
  for (;;) {
    const { done, value } = await generator.next();
    if (done) return value;
    reportProgress(attempt, value);
    // A generator that never really waits lets no timer fire, so the clock is read here.
    const isLate = attempt.isClosed || performance.now() > deadline;
    const stop = abortedOf(lineage.signals) ?? (isLate ? new Stop("timeout") : undefined);
    if (stop) {
      await generator.return(undefined);
      throw stop;
    }
  }
}
