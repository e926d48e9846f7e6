import { agent, type Message, type Model, readResult, runtime, textOf, tool, toolbox } from "toolhaft";
import { scriptedModel } from "toolhaft/testing";
import { expect, it, vi } from "vitest";
import { gate, sleep } from "../support/calls.js";

const description = "A tool under test.";
const rolesOf = (messages: readonly Message[]): string => messages.map(({ role }) => role[0]).join("");

it("cancels a run whose stream is left while a read of it is waiting, as when a client disconnects", async () => {
  const { opened, open } = gate();
  const execute = vi.fn();
  const model: Model = {
    generate: () => opened.then(() => ({ text: "", finish: "stop", calls: [{ id: "1", name: "pay", arguments: {} }] })),
  };
  const events = agent({ model, tools: toolbox([tool({ name: "pay", description, execute })]) }).stream("Go");
  expect([(await events.next()).value, (await events.next()).value]).toMatchObject([
    { type: "run_start" },
    { type: "step_start" },
  ]);
  const leaving = Promise.all([events.next(), events.return(undefined as never)]);
  await sleep(1);
  open();
  await leaving;
  expect(execute).not.toHaveBeenCalled();
});

it("pages through a cut result under a provider that gives every call one id", async () => {
  const text = Array.from({ length: 200 }, (_, index) => index).join(" ");
  const calling = (name: string, input: object) => ({ calls: [{ id: "call_0", name, arguments: input }] });
  const model = scriptedModel([
    calling("long", {}),
    ...[100, 300].map((offset) => calling("read_result", { callId: "call_0", offset })),
    "Done.",
  ]);
  const tools = toolbox([tool({ name: "long", description, maxOutput: 100, execute: () => text }), readResult()]);
  const { results } = await agent({ model, tools }).run("Go");
  expect(results.map((result) => textOf(result).slice(0, 50))).toEqual(
    [0, 100, 300].map((offset) => text.slice(offset, offset + 50)),
  );
});

it.each(["pop", "reverse", "shift"] as const)(
  "keeps the history whole when a tool or a model uses %s on its list",
  async (method) => {
    const seen: string[] = [];
    const meddle = (messages: readonly Message[]): void => {
      seen.push(rolesOf(messages));
      (messages as Message[])[method]();
    };
    const peek = tool({
      name: "peek",
      description,
      inject: { run: runtime.run.required() },
      execute: (_, { run }) => meddle(run.messages),
    });
    const model = scriptedModel(
      [1, 2, 3].map(
        (step) =>
          ({ messages }) => (meddle(messages), step < 3 ? { calls: [{ name: "peek" }] } : "Done."),
      ),
    );
    const run = await agent({ model, tools: toolbox([peek]) }).run("Go");
    expect([rolesOf(run.messages), seen]).toEqual(["uatata", ["u", "ua", "uat", "uata", "uatat"]]);
  },
);
