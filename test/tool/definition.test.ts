import { fromContext, SetupError, textOf, tool, toolbox, ToolError } from "toolhaft";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { artifactOf, callOf, outcomeOf } from "../support/calls.js";

const base = { name: "probe", description: "A tool under test.", execute: () => "done" };
const run = (execute: () => unknown, fields: object = {}) =>
  toolbox([tool({ ...base, ...fields, execute })]).execute(callOf("probe"));

describe("a definition", () => {
  it.each([
    [{ name: "" }, /"name"/],
    [{ description: " " }, /"probe" needs a description/],
    [{ execute: undefined }, /"execute"/],
    [{ effect: "delete" }, /"effect"/],
    [{ timeout: 0 }, /"timeout"/],
    [{ timeout: Number.NaN }, /"timeout"/],
    [{ retry: { attempts: 2 } }, /is a write/],
    [{ effect: "read", retry: { attempts: 0 } }, /"retry"/],
    [{ effect: "idempotent", cache: { ttl: 5 } }, /only for reads/],
    [{ approval: "yes" }, /"approval"/],
    [{ needsApproval: true }, /Write "approval"/],
    [{ aproval: true }, /Write "approval"/],
    [{ parameters: z.object({}) }, /Write "input"/],
    [{ inject: { db: {} } }, /inject\.db/],
    [{ inject: { constructor: fromContext() } }, /"constructor"/],
  ])("is refused at once for %o", (fields, message) => {
    expect(() => tool({ ...base, ...fields } as typeof base)).toThrow(SetupError);
    expect(() => tool({ ...base, ...fields } as typeof base)).toThrow(message);
  });

  it("may be a class instance, whose methods keep their this", async () => {
    class Counter {
      name = "count";
      description = "Counts.";
      input = z.object({ by: z.number() });
      #total = 10;
      execute({ by }: { by: number }): number {
        return (this.#total += by);
      }
      toModel(): string {
        return `now ${this.#total}`;
      }
    }
    const result = await toolbox([tool(new Counter())]).execute(callOf("count", { by: 2 }));
    expect([artifactOf(result), textOf(result)]).toEqual([12, "now 12"]);
  });

  it("gives a tool with no execute, whose spec shows nothing that is injected", () => {
    const built = tool({ ...base, input: z.object({ a: z.string() }), inject: { vault: fromContext<string>() } });
    expect(built).not.toHaveProperty("execute");
    expect(JSON.stringify(built.spec)).not.toContain("vault");
    expect(built.spec.inputSchema).toMatchObject({ type: "object", required: ["a"] });
  });
});

describe("what a function returns", () => {
  it.each([
    ["a string", "as it is", "as it is"],
    ["an object", { a: [1] }, '{"a":[1]}'],
    ["zero", 0, "0"],
    ["null", null, "null"],
    ["nothing", undefined, "(no output)"],
    ["an empty string", "", "(no output)"],
    ["a Map and a Set", { map: new Map([["a", 1]]), set: new Set([2]) }, '{"map":[["a",1]],"set":[2]}'],
  ])("is written for the model when it is %s", async (_kind, value, text) => {
    const result = await run(() => value);
    expect([textOf(result), artifactOf(result)]).toEqual([text, value]);
  });

  const cycle: Record<string, unknown> = {};
  cycle.self = cycle;
  it.each([[cycle], [1n], [() => 1], [Symbol("s")]])(
    "is invalid_output when JSON cannot hold it (%#)",
    async (value) => {
      const result = await run(() => value);
      expect(outcomeOf(result)).toBe("invalid_output");
      expect(textOf(result)).toContain("did run");
    },
  );

  it("stays whole as the artifact while toModel picks the content", async () => {
    const parts = [
      { type: "text", text: "" },
      { type: "image", mediaType: "image/png", data: "AAAA" },
    ];
    const result = await run(() => cycle, { toModel: async () => parts });
    expect(result.content).toEqual([parts[1]]);
    expect(artifactOf(result)).toBe(cycle);
  });

  it.each([[() => ({ text: "x" })], [() => Promise.reject(new Error("hunter2"))]])(
    "is invalid_output when toModel fails (%#)",
    async (toModel) => {
      const result = await run(() => 1, { toModel });
      expect(outcomeOf(result)).toBe("invalid_output");
      expect(JSON.stringify(result)).not.toContain("hunter2");
    },
  );

  it("is checked against output, whose parsed value is the artifact", async () => {
    const output = z.object({ id: z.number() });
    expect(artifactOf(await run(() => ({ id: 1, password: "p" }), { output }))).toEqual({ id: 1 });
    expect(await run(() => ({ id: "1" }), { output })).toMatchObject({
      error: { code: "invalid_output", issues: [{ path: "/id" }] },
    });
  });

  it("is cut between characters, with a notice", async () => {
    const family = "👨‍👩‍👧";
    const result = await run(() => family.repeat(100), { maxOutput: 20 });
    expect(textOf(result)).toBe(`${family.repeat(2)}\n[Truncated: showing the first 16 of 800 characters.]`);
    expect(artifactOf(result)).toHaveLength(800);
  });
});

describe("what a function throws", () => {
  const throwing = (thrown: unknown) => () => {
    throw thrown;
  };
  const hostile = new Proxy({}, { get: throwing(new Error("trap")), getPrototypeOf: throwing(new Error("trap")) });

  it("reaches the model only if it is a ToolError, which then carries the call id", async () => {
    class NotFound extends ToolError {}
    const thrown = new NotFound("No such order.");
    expect(await run(throwing(thrown))).toMatchObject({ error: { code: "tool_error", message: "No such order." } });
    expect(thrown.callId).toBe("call_1");
    expect(new ToolError("x")).not.toBeInstanceOf(NotFound);
  });

  it.each([[() => new Error("hunter2")], [() => "hunter2"], [() => undefined], [() => null], [() => hostile]])(
    "else stays with the host (%#)",
    async (make) => {
      const thrown = make();
      for (const [effect, code] of [
        ["read", "unexpected_error"],
        ["idempotent", "unexpected_error"],
        ["write", "outcome_unknown"],
      ]) {
        const result = await run(throwing(thrown), { effect });
        expect(outcomeOf(result)).toBe(code);
        expect(textOf(result)).toContain("call_1");
        expect(JSON.stringify(result)).not.toContain("hunter2");
        expect(result.status === "error" && result.error.cause === thrown).toBe(true);
      }
    },
  );

  it("follows the three policies", async () => {
    const expected = new ToolError("known");
    const surprise = new Error("surprise");
    await expect(run(throwing(expected), { handleToolError: false })).rejects.toBe(expected);
    await expect(run(throwing(surprise), { handleUnexpectedError: false })).rejects.toBe(surprise);
    expect(textOf(await run(throwing(expected), { handleToolError: (error: Error) => `${error.message}!` }))).toBe(
      "known!",
    );
    expect(textOf(await run(throwing(surprise), { handleUnexpectedError: "Try later." }))).toBe("Try later.");
    expect(textOf(await run(throwing(expected), { handleToolError: throwing(surprise) }))).toBe("known");

    const input = z.object({ a: z.number() });
    await expect(run(() => 1, { input, handleValidationError: false })).rejects.toMatchObject({
      code: "invalid_arguments",
    });
    expect(textOf(await run(() => 1, { input, handleValidationError: "Send a." }))).toBe("Send a.");
  });
});
