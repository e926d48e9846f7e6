import {
  agent,
  expandContext,
  fromContext,
  type Message,
  readResult,
  runtime,
  searchTools,
  textOf,
  tool,
  toolbox,
} from "toolhaft";
import { scriptedModel, type ScriptStep, standInRun } from "toolhaft/testing";
import { describe, expect, it } from "vitest";
import { callOf, sleep } from "../support/calls.js";

const description = "A tool under test.";
const calling = (name: string, input: object = {}, id?: string) => ({
  calls: [{ name, arguments: input, ...(id && { id }) }],
});
const ping = tool({ name: "ping", description, execute: () => "pong" });
const lastText = (messages: readonly Message[]): string => {
  const last = messages.at(-1);
  return last?.role === "tool" ? textOf(last.results[0]!) : "";
};

describe("runtime.run", () => {
  it("shows a change to the input in the next request, and not in the history", async () => {
    const remember = tool({
      name: "remember",
      description,
      inject: { run: runtime.run.required() },
      async execute(_, { run }) {
        await sleep(5);
        run.input.content.push({ type: "text", text: "They like tea." });
        run.state.secret = "hunter2";
        return [run.step, run.messages.length, run.results.map(textOf)];
      },
    });
    const model = scriptedModel([{ calls: [{ name: "remember" }, { name: "ping" }] }, "Done."]);
    const run = await agent({ model, tools: toolbox([remember, ping]) }).run("Hello");
    expect(model.requests.map(({ messages }) => textOf(messages[0] as never))).toEqual([
      "Hello",
      "Hello\nThey like tea.",
    ]);
    expect([textOf(run.messages[0] as never), textOf(run.results[0]!)]).toEqual(["Hello", '[1,2,["pong"]]']);
    expect(JSON.stringify(model.requests)).not.toContain("hunter2");
  });
});

describe("the window", () => {
  it.each([1, 2, 3, 4])("of %d keeps the input and each result's call, and counts the rest", async (window) => {
    const model = scriptedModel([...Array<ScriptStep>(4).fill(calling("ping")), "Done."]);
    await agent({ model, tools: toolbox([ping]), window }).run("Hello");
    const { system, messages } = model.requests[4]!;
    const pairs = Math.ceil(window / 2);
    expect(messages.map(({ role }) => role).join(" ")).toBe(`user${" assistant tool".repeat(pairs)}`);
    expect(system).toContain(`${8 - 2 * pairs} earlier messages`);
  });

  it("shows as many more as expand_context asks for", async () => {
    const model = scriptedModel([
      ...Array<ScriptStep>(3).fill(calling("ping")),
      calling("expand_context", { count: 2 }),
      calling("expand_context", { count: 99 }),
      "Done.",
    ]);
    await agent({ model, tools: toolbox([ping, expandContext()]), window: 2 }).run("Hello");
    expect(model.requests.slice(3).map(({ system }) => system.split(" ")[0])).toEqual(["4", "2", ""]);
    expect(model.requests[5]?.messages).toHaveLength(11);
  });
});

describe("read_result", () => {
  it("pages through the whole of a cut result, within its budget", async () => {
    const whole = "a😀".repeat(150);
    const pages: string[] = [];
    const readOn: ScriptStep = ({ messages }) => {
      const [page = "", notice] = lastText(messages).split("\n[");
      pages.push(page);
      return notice ? calling("read_result", { callId: "big", offset: pages.join("").length }) : "Done.";
    };
    const tools = toolbox([tool({ name: "big", description, execute: () => whole }), readResult()], {
      limits: { outputChars: 100 },
    });
    await agent({ model: scriptedModel([calling("big", {}, "big"), ...Array<ScriptStep>(9).fill(readOn)]), tools }).run(
      "Go",
    );
    expect(pages.join("")).toBe(whole);
    expect(pages.every((page) => page.isWellFormed() && page.length < 200)).toBe(true);
  });

  it("names the cut results when the id is wrong", async () => {
    const tools = toolbox([tool({ name: "big", description, maxOutput: 2, execute: () => "long" }), readResult()]);
    const run = await agent({
      model: scriptedModel([calling("big", {}, "x7"), calling("read_result", { callId: "?" }), ""]),
      tools,
    }).run("Go");
    expect(textOf(run.results[1]!)).toContain("x7 (big)");
  });
});

describe("deferred tools and prompt sections", () => {
  it("are offered once search finds them, to a caller who may use them", async () => {
    const inject = { role: fromContext<string>() };
    const refund = { description: "Refund an order.", deferred: true, inject, execute: () => "refunded" };
    const tools = toolbox([
      tool({ ...refund, name: "refund_order", instructions: ({ role }) => `Refunds by a ${role} are final.` }),
      tool({ ...refund, name: "refund_all", instructions: "Secret.", enabled: ({ role }) => role === "admin" }),
      tool({ name: "ping", description, instructions: "Ping first.", execute: () => 1 }),
      searchTools(),
    ]);
    const model = scriptedModel([
      calling("search_tools", { query: "refunding orders" }),
      calling("refund_order"),
      "Done.",
    ]);
    const run = await agent({ model, tools, instructions: "Help." }).run("Go", { context: { role: "clerk" } });
    expect(
      model.requests.map(({ system, tools }) => [system, tools.map(({ name }) => name).join()]).slice(0, 2),
    ).toEqual([
      ["Help.\n\nPing first.", "ping,search_tools"],
      ["Help.\n\nRefunds by a clerk are final.\n\nPing first.", "ping,search_tools,refund_order"],
    ]);
    expect(model.requests[2]?.tools).toBe(model.requests[1]?.tools);
    expect(JSON.stringify(run.results)).not.toContain("refund_all");
  });
});

describe("the built-in tools", () => {
  it("say so when they are called outside a run", async () => {
    const box = toolbox([expandContext(), readResult(), searchTools()]);
    const results = await box.executeAll([
      callOf("expand_context", { count: 1 }),
      callOf("read_result", { callId: "1" }),
      callOf("search_tools", { query: "x" }),
    ]);
    for (const result of results)
      expect([result.status, textOf(result)]).toEqual(["ok", expect.stringContaining("outside an agent's run")]);
  });

  it("work on a stand-in run", async () => {
    const run = standInRun({ hidden: 10, fullTexts: { a: "abcdef" } });
    await expandContext().invoke({ count: 3 }, { runtime: { run } });
    expect([run.view.hidden, await readResult().invoke({ callId: "a", offset: 4 }, { runtime: { run } })]).toEqual([
      5,
      "ef",
    ]);
  });
});
