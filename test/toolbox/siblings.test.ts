import { fromContext, runtime, type Siblings, tool, toolbox, type ToolOptions } from "toolhaft";
import { describe, expect, it, vi } from "vitest";
import { z } from "zod";
import { artifactOf, callOf, never, outcomeOf, sleep } from "../support/calls.js";

const description = "A tool under test.";
const caller = (execute: (tools: Siblings) => unknown, options: ToolOptions = {}) =>
  tool({
    name: "parent",
    description,
    ...options,
    inject: { tools: runtime.tools.required() },
    execute: (_, { tools }) => execute(tools),
  });
const child = (execute: () => unknown, options: ToolOptions = {}) =>
  tool({ name: "child", description, ...options, execute });

describe("a sibling", () => {
  it("gets the caller's context and middleware, by name, under a prefix, or from outside the toolbox", async () => {
    const greet = (name: string) =>
      tool({
        name,
        description,
        input: z.string(),
        inject: { user: fromContext<string>() },
        execute: (word, { user }) => `${word} ${user}`,
      });
    const names: string[] = [];
    const parent = caller((tools) => Promise.all([tools.call("greet", "hi"), tools.call(greet("unlisted"), "bye")]));
    const box = toolbox([parent, greet("greet")], {
      middleware: [(call, next) => (names.push(call.name), next(call))],
    }).prefix("x_");
    expect(artifactOf(await box.execute(callOf("x_parent"), { context: { user: "u" } }))).toEqual(["hi u", "bye u"]);
    expect(names).toEqual(["x_parent", "x_greet", "unlisted"]);
  });

  it("throws a CallError that the parent can tell apart", async () => {
    const codeOf = (work: Promise<unknown>) => work.catch((error: { code: string }) => error.code);
    const parent = caller((tools) =>
      Promise.all([tools.call("nothing"), tools.call("child", { stray: 1 }), tools.call("child")].map(codeOf)),
    );
    const result = await toolbox([parent, child(() => JSON.parse("{"))]).execute(callOf("parent"));
    expect(artifactOf(result)).toEqual(["unknown_tool", "invalid_arguments", "outcome_unknown"]);
  });

  it("that filter took out is unknown, even when it is passed as an object", async () => {
    const write = vi.fn();
    const hidden = child(write);
    const parent = caller((tools) => tools.call(hidden).catch((error: { code: string }) => error.code));
    const box = toolbox([parent, toolbox([hidden]).filter(() => false)]);
    expect([artifactOf(await box.execute(callOf("parent"))), write.mock.calls]).toEqual(["unknown_tool", []]);
  });

  it("that lacks a context value throws to the host", async () => {
    const needy = tool({ name: "needy", description, inject: { db: fromContext() }, execute: () => 1 });
    await expect(toolbox([caller((tools) => tools.call(needy, {}))]).execute(callOf("parent"))).rejects.toThrow(
      /"needy" needs the context value "db"/,
    );
  });

  it("uses its root's slot, and re-enters its lock one at a time", async () => {
    let running = 0;
    const lock = () => "siblings";
    const counted = child(async () => [++running, await sleep(1), running--][0], { lock });
    const box = toolbox(
      [caller((tools) => Promise.all([tools.call(counted), tools.call(counted)]), { lock }), counted],
      { limits: { concurrency: 1 } },
    );
    expect((await box.executeAll([callOf("parent"), callOf("child"), callOf("parent")])).map(artifactOf)).toEqual([
      [1, 1],
      1,
      [1, 1],
    ]);
  });

  it("of a read must be a read", async () => {
    const write = vi.fn();
    const result = await toolbox([caller((tools) => tools.call("child"), { effect: "read" }), child(write)]).execute(
      callOf("parent"),
    );
    expect(result.status === "error" && result.error.cause).toMatchObject({
      message: expect.stringContaining("may call only reads"),
    });
    expect(write).not.toHaveBeenCalled();
  });

  it("stops at the limit on depth", async () => {
    const entered = vi.fn((tools: Siblings) => tools.call("parent"));
    const result = await toolbox([caller(entered, { effect: "read" })], { limits: { siblingDepth: 3 } }).execute(
      callOf("parent"),
    );
    expect([outcomeOf(result), entered.mock.calls.length]).toEqual(["unexpected_error", 4]);
  });

  it.each([
    ["throws", () => Promise.reject(new Error("lost"))],
    ["is cut short by the parent's timeout", never],
  ])("write that %s makes its parent's outcome unknown, with no retry", async (_what, body) => {
    const write = vi.fn(body);
    const entered = vi.fn((tools: Siblings) => tools.call("child"));
    const box = toolbox([caller(entered, { effect: "idempotent", timeout: 20, retry: { attempts: 3 } }), child(write)]);
    expect(outcomeOf(await box.execute(callOf("parent")))).toBe("outcome_unknown");
    expect([entered.mock.calls.length, write.mock.calls.length]).toEqual([1, 1]);
  });

  it.each([[undefined], ["key"]])("write is not repeated when its parent is retried (key: %s)", async (key) => {
    let writes = 0;
    let attempts = 0;
    const flaky = async (tools: Siblings): Promise<unknown> => {
      const both = Promise.all([tools.call("child"), tools.call("child")]);
      if (++attempts < 3) throw new Error("flaky");
      return both;
    };
    const box = toolbox([
      caller(flaky, { effect: "idempotent", retry: { attempts: 3 } }),
      child(() => sleep(2).then(() => ++writes)),
    ]);
    expect(artifactOf(await box.execute(callOf("parent"), { key }))).toEqual([1, 2]);
    expect(writes).toBe(2);
  });

  it("does not start once its parent has ended", async () => {
    const write = vi.fn();
    let kept!: Siblings;
    await toolbox([caller((tools) => void (kept = tools)), child(write)]).execute(callOf("parent"));
    await expect(kept.call("child")).rejects.toMatchObject({ code: "aborted" });
    expect(write).not.toHaveBeenCalled();
  });
});
