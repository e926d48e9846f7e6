import { agent, memoryStore, SetupError, textOf, tool, toolbox, ToolError } from "toolhaft";
import { scriptedModel } from "toolhaft/testing";
import { describe, expect, it, vi } from "vitest";
import { callOf, sleep } from "../support/calls.js";

const base = { name: "t", description: "A tool under test.", execute: () => "ran" };
// Vitest fails the run if one of these rejections goes unhandled.
const rejecting = (() => Promise.reject(new Error("late"))) as never;
const model = () => scriptedModel(["Done."]);

describe("a function that must answer at once", () => {
  it.each<[string, () => unknown]>([
    ["enabled", () => toolbox([tool({ ...base, enabled: rejecting })]).specs()],
    ["lock", () => toolbox([tool({ ...base, lock: rejecting })]).execute(callOf("t"))],
    ["filter", () => toolbox([tool(base)]).filter(rejecting)],
    ["actor", () => toolbox([tool(base)], { actor: rejecting }).execute(callOf("t"), { key: "k" })],
    ["instructions", () => agent({ model: model(), tools: toolbox([]), instructions: rejecting }).run("Go")],
    [
      "instructions",
      () => agent({ model: model(), tools: toolbox([tool({ ...base, instructions: rejecting })]) }).run("Go"),
    ],
  ])("is refused if it is async: %s", async (field, use) => {
    const thrown = await Promise.resolve()
      .then(use)
      .catch((error: unknown) => error);
    expect(thrown).toBeInstanceOf(SetupError);
    expect(String(thrown)).toMatch(new RegExp(`"${field}".*Make it synchronous`));
    await sleep(1);
  });

  it("leaves the usual text if it is an error handler", async () => {
    const failing = tool({ ...base, handleToolError: rejecting, execute: () => Promise.reject(new ToolError("No.")) });
    expect(textOf(await toolbox([failing]).execute(callOf("t")))).toBe("No.");
    await sleep(1);
  });
});

it.each([{ signal: new AbortController() }, { approver: true }, { onEvent: [] }, { tags: "urgent" }])(
  "refuses the call option %o before anything starts",
  async (options) => {
    const execute = vi.fn(() => sleep(1));
    const box = toolbox([tool({ ...base, execute })]);
    const named = `The option "${Object.keys(options)[0]}" must be`;
    await expect(box.execute(callOf("t"), options as never)).rejects.toThrow(named);
    await expect(agent({ model: model(), tools: box }).run("Go", options as never)).rejects.toThrow(named);
    expect(execute).not.toHaveBeenCalled();
  },
);

it.each([{ capacity: 0 }, { capacity: Number.NaN }, { lease: -1 }])("refuses a memory store of %o", (options) => {
  expect(() => memoryStore(options)).toThrow(/must be 1 or more/);
});
