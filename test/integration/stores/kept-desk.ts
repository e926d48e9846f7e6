import { agent, clientTool, fromContext, steps, type Store, tool, toolbox } from "toolhaft";
import { type ScriptStep, scriptedModel } from "toolhaft/testing";
import { z } from "zod";

const MONTH = 30 * 86_400_000;

/** Writes and reads what only format 2 can hold. `did` is told of each effect. */
export function keptDesk(store: Store, script: ScriptStep[], did: (effect: string) => unknown) {
  const description = "Part of a support desk.";
  const credit = tool({
    name: "credit",
    description,
    input: z.object({ amount: z.number() }),
    inject: { user: fromContext<string>() },
    approval: { when: ({ amount }) => amount > 50, from: "reviewer", expiresIn: MONTH },
    execute: ({ amount }, { user }) => (did(`credit ${user} ${amount}`), `Credited ${amount}.`),
  });
  const ship = tool({
    name: "ship",
    description,
    inject: { steps },
    async execute(_input, { steps }) {
      const label = await steps.run("label", () => (did("label"), { boughtOn: new Date(0), parts: new Set([1]) }));
      const [day, scan] = await Promise.all([
        steps.ask("day", { message: "Which day?", schema: z.string(), expiresIn: MONTH }),
        steps.wait("scan", { schema: z.number(), expiresIn: MONTH, start: () => did("book") }),
      ]);
      return { ...label, day, scan };
    },
  });
  const locate = clientTool({ name: "locate", description, effect: "read", output: z.string() });
  const quotas = [{ name: "credits", tools: ["credit"], limit: 3, every: MONTH }];
  const box = toolbox([credit, ship, locate], { store, quotas, actor: ({ user }) => user });
  return {
    box,
    chat: agent({ name: "desk", model: scriptedModel(script), tools: box }).thread("chat", {
      context: { user: "bob" },
    }),
    call: (user: string, key: string, name: string, input = {}) =>
      box.execute({ id: key, name, arguments: input }, { context: { user }, key }),
  };
}
