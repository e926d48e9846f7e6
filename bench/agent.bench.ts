// Whether a step's cost stays flat in the history and in the tools, and the heap flat over many runs.
import { agent, fromContext, type Model, tool, toolbox } from "toolhaft";
import { z } from "zod";
import { type Contender, measure, report } from "./measure.js";

const context = { user: "ann" };
const input = z.object({ orderId: z.string(), amount: z.number() });

/** Runs `steps` steps of one keyed write each, with an actor and the memory store. */
function running(steps: number, toolCount: number): Contender {
  const tools = Array.from({ length: toolCount }, (_, number) =>
    tool({
      name: `refund_${number}`,
      description: "Refund an order.",
      input,
      inject: { user: fromContext<string>() },
      execute: async ({ amount }) => ({ amount }),
    }),
  );
  const model: Model = {
    generate: async ({ messages }) => ({
      text: "",
      finish: "stop",
      calls: [{ id: `call_${messages.length}`, name: "refund_0", arguments: '{"orderId":"A-1017","amount":20.5}' }],
    }),
  };
  const support = agent({ model, tools: toolbox(tools, { actor: ({ user }) => user }), maxSteps: steps });
  return async (count) => {
    for (let index = 0; index < count; index++) {
      const { results } = await support.run("Refund my order.", { context });
      if (results[steps - 1]?.status !== "ok") throw new Error("The run did not take all its steps.");
    }
  };
}

const shapes = [
  [20, 10],
  [2000, 10],
  [20, 1000],
] as const;
const times = Object.values(
  await measure(Object.fromEntries(shapes.map(([steps, tools]) => [`${steps} ${tools}`, running(steps, tools)]))),
);
const perStep = shapes.map(([steps], index) => (times[index] as number) / steps);
report(
  "One agent step",
  shapes.map(([steps, tools], index) => ({
    Steps: steps,
    Tools: tools,
    "µs a step": perStep[index] as number,
    Ratio: (perStep[index] as number) / (perStep[0] as number),
  })),
);

const runs = running(3, 10);
const heaps = [];
for (let done = 5000; done <= 20_000; done += 5000) {
  await runs(5000);
  gc?.();
  heaps.push({ Runs: done, "Heap, MB": process.memoryUsage().heapUsed / 1e6 });
}
report("Heap over runs of three steps", heaps);
