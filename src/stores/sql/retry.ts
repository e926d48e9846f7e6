const LONGEST_PAUSE = 50;

/** Pauses that grow, with jitter so that waiting processes fall out of step, until the time is used up. */
export function* pauses(milliseconds: number): Generator<number, undefined> {
  const end = performance.now() + milliseconds;
  for (let pause = 1; performance.now() < end; pause = Math.min(pause * 2, LONGEST_PAUSE)) {
    yield pause * (0.5 + Math.random() / 2);
  }
}

/** Tries again for `milliseconds` after the first failure, for as long as the fault is one that may pass. */
export async function retrying<T>(
  attempt: () => T | Promise<T>,
  mayPass: (error: unknown) => boolean,
  milliseconds: number,
): Promise<T> {
  let waits: ReturnType<typeof pauses> | undefined;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      const pause = mayPass(error) ? (waits ??= pauses(milliseconds)).next().value : undefined;
      if (pause === undefined) throw error;
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
  }
}
