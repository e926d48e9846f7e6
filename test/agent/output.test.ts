import { agent, textOf, tool, toolbox, ToolError } from "toolhaft";
import { type ScriptStep, scriptedModel } from "toolhaft/testing";
import { describe, expect, expectTypeOf, it } from "vitest";
import { z } from "zod";
import { desk, refundOf } from "./support.js";

const output = z.object({ total: z.number(), due: z.iso.date().transform((day) => new Date(day)) });
const answer = (total: unknown) => ({ name: "final_answer", arguments: { total, due: "2030-01-02" } });
const expected = { total: 7, due: new Date("2030-01-02") };
const broken = tool({ name: "pay", description: "Pay.", execute: () => Promise.reject(new ToolError("No funds.")) });

function biller(script: ScriptStep[], maxSteps?: number) {
  const model = scriptedModel(script);
  return { model, bill: agent({ model, tools: toolbox([broken]), output, maxSteps }) };
}

describe("output", () => {
  it("is offered as a tool, repaired, typed, and the same when the run is read again", async () => {
    const { model, bill } = biller([{ calls: [answer("7")] }]);
    const run = await bill.run("Add up");
    expectTypeOf(run.output).toEqualTypeOf<{ total: number; due: Date } | undefined>();
    expect(model.requests[0]!.tools.map(({ name }) => name)).toEqual(["pay", "final_answer"]);
    expect([run.status, run.output]).toEqual(["done", expected]);
    expect((await bill.resume(run.id)).output).toEqual(expected);
    expect((await bill.get(run.id))?.output).toEqual(expected);
  });

  it("corrects a wrong answer, and asks again after prose", async () => {
    const { model, bill } = biller(["It is 7.", { calls: [answer("many")] }, { calls: [answer(7)] }]);
    const run = await bill.run("Add up");
    expect(run.output).toEqual(expected);
    expect(JSON.stringify(model.requests[1]!.messages.at(-1))).toContain("by calling final_answer");
    expect(textOf(run.results[0]!)).toContain("total");
  });

  it("stops at maxSteps with no output if the model only talks", async () => {
    const run = await biller(["a", "b"], 2).bill.run("Add up");
    expect([run.status, run.output]).toEqual(["max_steps", undefined]);
  });

  it("does not take an answer that came beside a call which failed", async () => {
    const { bill } = biller([{ calls: [{ name: "pay" }, answer(1)] }, { calls: [answer(7)] }]);
    expect((await bill.run("Pay")).output).toEqual(expected);
  });

  it("takes a schema that is no object", async () => {
    const model = scriptedModel([
      ({ tools }) => ({
        calls: [{ name: "final_answer", arguments: { [Object.keys(tools[0]!.inputSchema.properties!)[0]!]: ["a"] } }],
      }),
    ]);
    expect((await agent({ model, tools: toolbox([]), output: z.array(z.string()) }).run("List")).output).toEqual(["a"]);
  });

  it("lets a turn that waits end in prose, and answers once the outcome is in", async () => {
    const { thread, box } = desk([refundOf(), "It waits.", { calls: [answer(7)] }], { output });
    const paused = await thread.send("Refund");
    expect([paused.status, paused.output]).toEqual(["paused", undefined]);
    await box.decide(paused.pauses[0]!.id, { approved: true });
    expect((await thread.resume()).output).toEqual(expected);
  });

  it("refuses a toolbox that has a tool of its name", () => {
    const tools = toolbox([tool({ name: "final_answer", description: "Mine.", execute() {} })]);
    expect(() => agent({ model: scriptedModel([]), tools, output })).toThrow("Rename your tool");
  });
});
