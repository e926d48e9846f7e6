import { type Middleware, textOf, tool, toolbox, ToolError } from "toolhaft";
import { describe, expect, it, vi } from "vitest";
import { z } from "zod";
import { artifactOf, callOf, never, outcomeOf } from "../support/calls.js";

function setUp(
  middleware: Middleware,
  effect: "read" | "write" = "write",
  body: (input: unknown) => unknown = (input) => input,
) {
  const execute = vi.fn(body);
  const input = z.object({
    n: z
      .number()
      .max(10)
      .transform((n) => n * 2),
    unit: z.string().default("kg"),
  });
  const box = toolbox([tool({ name: "t", description: "A tool under test.", effect, input, execute })], {
    middleware: [middleware],
  });
  return { execute, box, run: (options = {}) => box.execute(callOf("t", { n: "2" }), options) };
}

describe("middleware", () => {
  it("runs outer first, and sees the repaired JSON before defaults and transforms", async () => {
    const seen: unknown[] = [];
    const noting =
      (label: string): Middleware =>
      (call, next) => (seen.push([label, call.name, call.input, call.context]), next(call));
    const outer = toolbox([setUp(noting("inner")).box], { middleware: [noting("outer")] }).provide({ db: 1 });
    expect(artifactOf(await outer.execute(callOf("t", { n: "2" }), { context: { user: 2 } }))).toEqual({
      n: 4,
      unit: "kg",
    });
    expect(seen).toEqual(["outer", "inner"].map((label) => [label, "t", { n: 2 }, { db: 1, user: 2 }]));
  });

  it("has a changed input validated again, even one changed in place", async () => {
    expect(artifactOf(await setUp((call, next) => next({ ...call, input: { n: 3 } })).run())).toMatchObject({ n: 6 });
    const { run, execute } = setUp((call, next) => (Object.assign(call.input as object, { n: 99 }), next(call)));
    expect(outcomeOf(await run())).toBe("invalid_arguments");
    expect(execute).not.toHaveBeenCalled();
  });

  it("may retry a read, but never starts a write twice", async () => {
    const twice: Middleware = async (call, next) => (await Promise.all([next(call), next(call)]))[1];
    for (const [effect, runs] of [
      ["read", 2],
      ["write", 1],
    ] as const) {
      const { run, execute } = setUp(twice, effect);
      expect(outcomeOf(await run())).toBe("ok");
      expect(execute).toHaveBeenCalledTimes(runs);
    }
  });

  it.each<[string, Middleware, string]>([
    ["throws first", () => Promise.reject(new Error("hunter2")), "unexpected_error"],
    ["throws a ToolError first", () => Promise.reject(new ToolError("Over quota.")), "tool_error"],
    [
      "throws after a write",
      (call, next) => next(call).then(() => Promise.reject(new Error("hunter2"))),
      "outcome_unknown",
    ],
    ["forgets to return", (() => {}) as never, "unexpected_error"],
    ["empties the content", async (call, next) => ({ ...(await next(call)), content: [] }), "outcome_unknown"],
  ])("leaves one result when it %s", async (_what, middleware, code) => {
    const result = await setUp(middleware).run();
    expect(outcomeOf(result)).toBe(code);
    expect(textOf(result)).not.toContain("hunter2");
  });

  it("cannot hang an aborted call, or start the tool afterwards", async () => {
    let late!: () => Promise<unknown>;
    const { run, execute } = setUp((_call, next) => ((late = next), never()));
    expect(outcomeOf(await run({ signal: AbortSignal.timeout(20) }))).toBe("aborted");
    await late();
    expect(execute).not.toHaveBeenCalled();
    expect(
      outcomeOf(await setUp((call, next) => next(call), "write", never).run({ signal: AbortSignal.timeout(20) })),
    ).toBe("outcome_unknown");
  });
});

describe("what middleware adds to a result", () => {
  const textAfter = async (text: string, change: (text: string) => string): Promise<string> => {
    const middleware: Middleware = async (call, next) => {
      const result = await next(call);
      return { ...result, content: [{ type: "text", text: change(textOf(result)) }] };
    };
    const long = tool({ name: "t", description: "A tool under test.", maxOutput: 100, execute: () => text });
    return textOf(await toolbox([long], { middleware: [middleware, (call, next) => next(call)] }).execute(callOf("t")));
  };

  it("is not cut off a text that was cut already", async () => {
    expect(await textAfter("x".repeat(900), (text) => `<data>${text}</data>`)).toMatch(
      /^<data>x{100}\n.* of 900 characters\.\]<\/data>$/,
    );
  });

  it("still has a budget", async () => {
    for (const text of ["x", "x".repeat(900)])
      expect((await textAfter(text, () => "y".repeat(9000))).length).toBeLessThan(350);
  });
});
