/** Runs `count` operations. Throw if one gives a wrong answer, so that nothing is timed which did not do the work. */
export type Contender = (count: number) => unknown;

export type MeasureOptions = {
  rounds?: number;
  /** About how long each contender runs in a round. */
  roundMilliseconds?: number;
  /** CPU time suits work inside this process. Use the wall clock for work that waits on another. */
  clock?: "cpu" | "wall";
};

const clocks = {
  cpu(): number {
    const { user, system } = process.cpuUsage();
    return user + system;
  },
  wall: (): number => performance.now() * 1000,
};

export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;
}

/** Median microseconds an operation for each contender, over interleaved rounds, so that noise falls on all alike. */
export async function measure<Name extends string>(
  contenders: Record<Name, Contender>,
  { rounds = 11, roundMilliseconds = 100, clock = "cpu" }: MeasureOptions = {},
): Promise<Record<Name, number>> {
  const time = async (run: Contender, count: number): Promise<number> => {
    const start = clocks[clock]();
    await run(count);
    return clocks[clock]() - start;
  };
  const entrants = [];
  for (const [name, run] of Object.entries<Contender>(contenders)) {
    // Finding the count also warms the code up.
    let count = 1;
    await run(count);
    while ((await time(run, count)) < roundMilliseconds * 1000) count *= 2;
    entrants.push({ name, run, count, samples: [] as number[] });
  }
  for (let round = 0; round < rounds; round++) {
    for (const { run, count, samples } of entrants) samples.push((await time(run, count)) / count);
  }
  return Object.fromEntries(entrants.map(({ name, samples }) => [name, median(samples)])) as Record<Name, number>;
}

/** Prints a Markdown table, ready for docs/reference/figures.md. */
export function report(title: string, rows: readonly Record<string, string | number>[]): void {
  const columns = Object.keys(rows[0] ?? {});
  const show = (cell: string | number | undefined): string =>
    typeof cell === "number"
      ? cell.toLocaleString("en", cell < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 })
      : (cell ?? "");
  const lines = [columns, columns.map(() => "---"), ...rows.map((row) => columns.map((column) => show(row[column])))];
  console.log(`\n### ${title}\n\n${lines.map((cells) => `| ${cells.join(" | ")} |`).join("\n")}`);
}
