/** Runs `work` on every item, `lanes` at a time, and gives every outcome in the items' order. */
export async function inLanes<Item, Value>(
  items: readonly Item[],
  lanes: number,
  work: (item: Item) => Promise<Value>,
): Promise<PromiseSettledResult<Value>[]> {
  const outcomes: PromiseSettledResult<Value>[] = [];
  const queue = items.entries();
  async function lane(): Promise<void> {
    for (const [position, item] of queue) {
      try {
        outcomes[position] = { status: "fulfilled", value: await work(item) };
      } catch (reason) {
        outcomes[position] = { status: "rejected", reason };
      }
    }
  }
  await Promise.all(Array.from({ length: Math.min(lanes, items.length) }, lane));
  return outcomes;
}

/** The values, or the first failure thrown. */
export function valuesOf<Value>(outcomes: readonly PromiseSettledResult<Value>[]): Value[] {
  return outcomes.map((outcome) => {
    if (outcome.status === "rejected") throw outcome.reason;
    return outcome.value;
  });
}
