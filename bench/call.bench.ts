// One call, JSON text in and result out, beside the least that any runtime must do and beside LangChain.
import { tool as langChainTool } from "@langchain/core/tools";
import { fromContext, runtime, tool, toolbox, type ToolCall, type Toolbox } from "toolhaft";
import { z } from "zod";
import { type Contender, measure, report } from "./measure.js";

type User = { id: string };
const input = z.object({ orderId: z.string(), amount: z.number().positive(), note: z.string().optional() });
const text = '{"orderId":"A-1017","amount":20.5,"note":"arrived damaged"}';
const context = { user: { id: "ann" } };
const EXPECTED = '{"refunded":20.5,"order":"A-1017","to":"ann"}';

const refund = async ({ orderId, amount }: z.infer<typeof input>, { user }: { user: User }): Promise<object> => ({
  refunded: amount,
  order: orderId,
  to: user.id,
});

function repeating<Result>(once: (index: number) => Promise<Result>, answerOf: (result: Result) => unknown): Contender {
  return async (count) => {
    for (let index = 0; index < count; index++) {
      const result = await once(index);
      if (index === 0 && answerOf(result) !== EXPECTED) throw new Error(`Wrong answer: ${JSON.stringify(result)}`);
    }
  };
}

const definition = {
  name: "refund",
  description: "Refund an order.",
  input,
  inject: { user: fromContext<User>() },
  execute: refund,
};
const actor = ({ user }: { user: User }): string => user.id;
const call: ToolCall = { id: "call_1", name: "refund", arguments: text };
let keys = 0;

function through(box: Toolbox<{ user: User }>, { keyed = false } = {}): Contender {
  return repeating(
    () => box.execute(call, keyed ? { context, key: `k${keys++}` } : { context }),
    ({ content: [part] }) => part?.type === "text" && part.text,
  );
}

const others = Array.from({ length: 999 }, (_, number) => tool({ ...definition, name: `other_${number}` }));
const theirs = langChainTool((given, config) => refund(given, config.context as { user: User }), {
  ...definition,
  schema: input,
});
const main = await measure({
  "The floor: parse, validate, await, stringify": repeating(
    async () => JSON.stringify(await refund(input.parse(JSON.parse(text)), context)),
    String,
  ),
  Toolhaft: through(toolbox([tool(definition)], { actor })),
  "Toolhaft, among 1,000 tools": through(toolbox([...others, tool(definition)], { actor })),
  "Toolhaft, with all of runtime injected": through(
    toolbox([tool({ ...definition, inject: { ...definition.inject, ...runtime } })], { actor }),
  ),
  "Toolhaft, keyed, on the memory store": through(toolbox([tool(definition)], { actor }), { keyed: true }),
});
// LangChain turns on async hooks, which slow every promise in the process, so it goes last.
const last = await measure({
  "@langchain/core": repeating(
    () =>
      theirs.invoke({ type: "tool_call", id: "call_1", name: "refund", args: JSON.parse(text) }, { context } as object),
    (message) => (message as { content: unknown }).content,
  ),
});

const times = Object.entries({ ...main, ...last });
report(
  "One call",
  times.map(([name, time]) => ({ "": name, µs: time, Floors: time / (times[0]?.[1] as number) })),
);
