import { agent, fromContext, runtime, type Store, steps, tool, toolbox } from "toolhaft";
import { scriptedModel } from "toolhaft/testing";
import { expect } from "vitest";
import { z } from "zod";
import { callOf, outcomeOf } from "../support/calls.js";

/** Leaves every kind of record for two users, forgets one, and checks what is left. `dump` gives all that is stored. */
export async function checkForget(store: Store, dump: () => Promise<string[]>): Promise<void> {
  let starts = 0;
  const common = {
    description: "A tool under test.",
    input: z.object({ note: z.string() }),
    inject: { user: fromContext<string>() },
  };
  const echo = ({ note }: { note: string }): string => (starts++, note);
  const pay = tool({ ...common, name: "pay", execute: echo });
  const look = tool({ ...common, name: "look", effect: "read", cache: { ttl: 60_000 }, execute: echo });
  const ship = tool({
    ...common,
    name: "ship",
    inject: { steps, tools: runtime.tools.required() },
    execute: async (input, { steps, tools }) => [
      await tools.call(pay, input),
      await steps.ask("day", { message: input.note }),
    ],
  });
  const lose = tool({ ...common, name: "lose", execute: () => (starts++, Promise.reject(new Error("lost"))) });
  const script = (user: string) =>
    scriptedModel([{ calls: [{ name: "pay", arguments: { note: `${user}-text` } }] }, `${user}-text`]);
  const boxOf = (user: string) =>
    toolbox(
      [agent({ model: script(user), tools: toolbox([pay]) }).asTool({ name: "clerk", description: "Pays." }), shared],
      { actor },
    );
  const actor = ({ user }: { user: string }): string => user;
  const shared = toolbox([pay, look, ship, lose, pay.with({ name: "check", approval: true })], { store, actor });
  const NAMES = ["pay", "look", "ship", "lose", "check", "clerk"];

  async function visit(user: string): Promise<string[]> {
    const [box, context, text] = [boxOf(user), { user }, `${user}-text`];
    const outcomes = [];
    for (const name of NAMES) {
      const result = await box.execute(callOf(name, name === "clerk" ? { input: text } : { note: text }), {
        context,
        key: name,
      });
      outcomes.push(result.replayed && result.status === "ok" ? "replayed" : outcomeOf(result));
    }
    const run = await agent({ model: script(user), tools: box }).run(text, { context, id: "run" });
    return [...outcomes, ...run.results.map(outcomeOf)];
  }

  for (const user of ["annette", "roberto"]) {
    await visit(user);
    await agent({ name: "desk", model: script(user), tools: shared })
      .thread("chat", { context: { user } })
      .send(`${user}-text`, { key: "1" });
  }
  const rowsOf = async (user: string): Promise<string[]> => (await dump()).filter((row) => row.includes(user)).sort();
  const others = await rowsOf("roberto");
  expect((await rowsOf("annette")).length).toBeGreaterThan(20);

  await shared.forget("annette");
  expect([await rowsOf("annette"), await rowsOf("roberto")]).toEqual([[], others]);
  expect([...(await shared.pauses()), ...(await shared.unknownOutcomes())].map((each) => each.actor)).toEqual([
    "roberto",
    "roberto",
    "roberto",
  ]);

  // Only the read runs again, and only the call that never started is asked about again.
  starts = 0;
  const unknown = "outcome_unknown";
  expect([await visit("annette"), starts]).toEqual([[unknown, "ok", unknown, unknown, "pending", unknown, unknown], 1]);
  expect(await visit("roberto")).toEqual(["replayed", "replayed", "pending", unknown, "pending", "replayed", "ok"]);
}
