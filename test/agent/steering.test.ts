import { agent, type ModelRequest, type StepChoices, textProtocol, tool, toolbox, type Toolbox } from "toolhaft";
import { scriptedModel } from "toolhaft/testing";
import { describe, expect, it, vi } from "vitest";
import { ANA, desk, hanging, refundOf } from "./support.js";

const usage = (inputTokens: number) => ({ inputTokens, outputTokens: 1 });

describe("prepareStep", () => {
  it("changes the model, the instructions, the tools and the choice for one step", async () => {
    let seen: ModelRequest | undefined;
    const other = scriptedModel([(request) => ((seen = request), { calls: [{ name: "status" }], usage: usage(5) })]);
    const told: unknown[] = [];
    const { support, model } = desk(["Shipped."], {
      instructions: "Usual.",
      async prepareStep({ step, messages, usage, context }) {
        told.push([step, messages.length, usage.inputTokens, context.user]);
        if (step === 1) return { model: other, instructions: "First.", tools: ["status"], toolChoice: "required" };
        return undefined;
      },
    });
    expect((await support.run("Where?", ANA)).text).toBe("Shipped.");
    expect(seen).toMatchObject({ system: "First.", tools: [{ name: "status" }], toolChoice: "required" });
    expect([model.requests[0]!.system, model.requests[0]!.tools.length]).toEqual(["Usual.", 4]);
    expect(told).toEqual([
      [1, 1, 0, "ana"],
      [2, 3, 5, "ana"],
    ]);
  });

  it("keeps a tool that the step did not offer from running", async () => {
    const made = desk([refundOf(), "Sorry."], { prepareStep: () => ({ tools: reads }) });
    const reads: ReturnType<typeof desk>["box"] = made.box.filter(({ effect }) => effect === "read");
    expect((await made.support.run("Refund", ANA)).results).toMatchObject([{ error: { code: "unknown_tool" } }]);
    expect(await made.box.pauses()).toEqual([]);
  });

  it("takes the agent's tools as objects, and refuses another tool of the same name", async () => {
    const named = (name: string) => tool({ name, description: "A tool.", execute: () => name });
    const [pay, look] = [named("pay"), named("look")];
    const model = scriptedModel(["Hello."]);
    const tools = toolbox([toolbox([pay, look]).prefix("shop_")]);
    const choosing = (chosen: StepChoices["tools"]) => agent({ model, tools, prepareStep: () => ({ tools: chosen }) });
    await choosing([look]).run("Hi");
    expect(model.requests[0]!.tools).toMatchObject([{ name: "shop_look" }]);
    for (const chosen of [[pay.with({ approval: true })], toolbox([named("shop_pay")])])
      await expect(choosing(chosen).run("Hi")).rejects.toThrow("not one of the agent's");
  });

  it("stops the run by throwing, and the run can be resumed", async () => {
    let budget = 3;
    const { support } = desk([{ calls: [{ name: "status" }], usage: usage(5) }, "Shipped."], {
      prepareStep({ usage }) {
        if (usage.inputTokens > budget) throw new Error("Over budget.");
      },
    });
    const run = await support.run("Where?", ANA);
    expect([run.status, run.error]).toEqual(["failed", new Error("Over budget.")]);
    budget = 10;
    const types = [];
    for await (const { type } of support.streamResume(run.id, ANA)) types.push(type);
    expect(types).toContain("model_delta");
    expect(await support.get(run.id, ANA)).toMatchObject({ status: "done", text: "Shipped." });
  });

  it.each([
    [{ tools: ["staus"] }, 'Did you mean "status"?'],
    [{ system: "x" }, 'no option "system"'],
    [{ toolChoice: "any" }, 'invalid "toolChoice"'],
  ])("names the mistake in %j", async (choices, message) => {
    await expect(desk([], { prepareStep: () => choices as never }).support.run("Hi", ANA)).rejects.toThrow(message);
  });

  it("puts its choice in words for a model that has no tool calling", async () => {
    const inner = scriptedModel(["No."]);
    const { support } = desk([], {
      model: textProtocol(inner),
      prepareStep: () => ({ toolChoice: { name: "status" } }),
    });
    await support.run("Hi", ANA);
    expect(inner.requests[0]!.system).toContain("In this reply, call status.");
  });
});

describe("get", () => {
  it("reads a paused run and leaves it, even once it could go on", async () => {
    const { support, box, paid } = desk([refundOf()]);
    const run = await support.run("Refund", ANA);
    expect(await support.get(run.id, ANA)).toMatchObject({
      status: "paused",
      pauses: run.pauses,
      messages: run.messages,
    });
    await box.decide(run.pauses[0]!.id, { approved: true });
    expect([(await support.get(run.id, ANA))?.status, paid]).toEqual(["paused", []]);
    expect(await support.get(run.id, { context: { user: "bob" } })).toBeUndefined();
  });

  it("tells a run that is running from one that was aborted or failed", async () => {
    const { step, begun } = hanging();
    const { support } = desk([step, new Error("down")]);
    const controller = new AbortController();
    const running = support.run("Hi", { ...ANA, id: "r", signal: controller.signal });
    const statusOf = async () => (await support.get("r", ANA))?.status;
    await begun;
    expect(await statusOf()).toBe("running");
    controller.abort();
    await running;
    expect(await statusOf()).toBe("aborted");
    await support.resume("r", ANA);
    expect(await statusOf()).toBe("failed");
  });

  it("reads any turn of a thread", async () => {
    const { support, thread } = desk([refundOf(), "Wait.", "Not yet."]);
    const [first, second] = [await thread.send("Refund"), await thread.send("News?")];
    expect(await support.get(first.id, ANA)).toMatchObject({ status: "paused", text: "Wait.", pauses: first.pauses });
    expect(await support.get(second.id, ANA)).toMatchObject({ status: "done", text: "Not yet." });
    expect(await support.get(first.id, { context: { user: "bob" } })).toBeUndefined();
  });
});

it("counts agents at every depth in totalUsage, once each across a pause", async () => {
  const pay = tool({ name: "pay", description: "Pay.", approval: true, execute: () => "Paid." });
  const caller = (name: string, tools: Toolbox, tokens: number) => {
    const call = { calls: [{ name, arguments: name === "pay" ? {} : { input: "Go" } }], usage: usage(tokens) };
    return agent({ tools, model: scriptedModel([call, { text: "Done.", usage: usage(tokens) }]) });
  };
  const inner = caller("pay", toolbox([pay]), 1000).asTool({ name: "inner", description: "Inner." });
  const middle = caller("inner", toolbox([inner]), 100).asTool({ name: "middle", description: "Middle." });
  const box = toolbox([middle]);
  const outer = caller("middle", box, 10);
  const paused = await outer.run("Go");
  expect(paused.totalUsage).toEqual({ inputTokens: 1110, outputTokens: 3 });
  await box.decide(paused.pauses[0]!.id, { approved: true });
  const run = await outer.resume(paused.id);
  expect([run.usage.inputTokens, run.totalUsage.inputTokens]).toEqual([20, 2220]);
  expect((await outer.get(run.id))?.totalUsage).toEqual(run.totalUsage);
});

it("warns of an unknown option, and names the one that was meant", () => {
  const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
  agent({ model: scriptedModel([]), tools: toolbox([]), maxSteps: 3 });
  agent({ model: scriptedModel([]), tools: toolbox([]), maxStep: 3 } as never);
  expect(warn.mock.calls).toEqual([["%s", 'agent() has no option "maxStep". Did you mean "maxSteps"?']]);
  warn.mockRestore();
});
