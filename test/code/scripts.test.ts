import { type ContentPart, type Middleware, textOf, tool, toolbox } from "toolhaft";
import { codeMode } from "toolhaft/code";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { artifactOf, outcomeOf, sleep } from "../support/calls.js";
import { errorOf, scriptCall, scriptedShop, shop, valueOf } from "./shop.js";

describe("a script", () => {
  it("gives the model its value and its logs", async () => {
    const result = await scriptedShop().run(`
      const orders = await Promise.all([1, 2].map((id) => tools.order({ id })));
      console.log("found", orders.length, new Map([["a", 1n]]));
      return { total: orders[0].total + orders[1].total };`);
    expect(artifactOf(result)).toEqual({ value: { total: 30 }, logs: ['found 2 [["a","1"]]'] });
    expect(textOf(result)).toBe('{"total":30}\n\nLogs:\nfound 2 [["a","1"]]');
  });

  it.for([
    [
      "TypeScript",
      "enum Size { S = 7 }\ninterface A { n: number }\nconst a: A = { n: Size.S } satisfies A; return a.n!",
    ],
    ["a Markdown fence", "```ts\nreturn 7;\n```\n"],
    ["a comment at the end", "return 7 // done"],
    ["CRLF and a byte order mark", "\uFEFFconst a = 7;\r\nreturn a;\r\n"],
    ["a name and an input that need repair", 'return (await tools.Order({ id: "7" })).id'],
  ])("may have %s", async ([, code]) => expect(valueOf(await scriptedShop().run(code!))).toBe(7));

  it("does not lose its logs behind a value that is cut short", async () => {
    const result = await scriptedShop().run("tools.order({ id: -1 }); return 'x'.repeat(500_000)");
    expect(textOf(result)).toMatch(/^Logs:\nNothing caught this error.*Value:\nxxx.*Truncated/s);
  });

  it("gives the model no half of a character, which providers refuse", async () => {
    expect(textOf(await scriptedShop().run('const half = "😀"[0]; console.log(half); return half'))).toBe(
      "\uFFFD\n\nLogs:\n\uFFFD",
    );
  });

  it("tells the model if it was only a function that nothing called", async () => {
    const { run } = scriptedShop();
    expect(textOf(await run("async () => { await tools.pay({ amount: 1 }) }"))).toContain("called no tool");
    expect(textOf(await run("await tools.pay({ amount: 1 })"))).toBe("The script returned nothing.");
  });

  it("may use the rest of console", async () => {
    const code = "console.time(); console.group('a'); console.assert(true, 'b'); console.assert(false, 'c')";
    expect(artifactOf(await scriptedShop().run(code))).toEqual({ logs: ["a", "Assertion failed. c"] });
  });

  it("runs nothing if it has a syntax error", async () => {
    const { run, paid } = scriptedShop();
    for (const fault of ["const x = ;", "let a; let a;", 'import fs from "node:fs";'])
      expect(errorOf(await run(`await tools.pay({ amount: 1 });\n${fault}`))).toMatch(
        /^tool_error.*syntax error at line 2, so nothing ran/,
      );
    expect(paid).toEqual([]);
  });

  it("fails with its line, its logs and the writes that it made", async () => {
    const result = await scriptedShop().run(`type A = {
      n: number };
      console.log(await tools.pay({ amount: 1 }));
      await tools.order({ id: -1 });`);
    expect(errorOf(result)).toBe(
      "tool_error: The script failed at line 4. tool_error: There is no order -1.\nLine 4: await tools.order({ id: -1 });\n" +
        'Logs:\n{"receipt":1}\nBefore that, these calls finished and were not undone: "pay".',
    );
    expect(result).toMatchObject({ error: { completed: ["pay"] } });
  });

  it("can catch a failed call by its code", async () => {
    const code =
      "return Promise.all([tools.order({ id: -1 }), tools.order({}), tools.nope()].map((call) => call.catch((e) => e.code)))";
    expect(valueOf(await scriptedShop().run(code))).toEqual(["tool_error", "invalid_arguments", "unknown_tool"]);
  });

  it.for(["{ amount: NaN }", "{ amount: tools.order({ id: 1 }) }", "{ amount: 1 }, 2"])(
    "cannot send %s, which JSON would change",
    async (input) => {
      const { run, paid } = scriptedShop();
      expect(errorOf(await run(`await tools.pay(${input})`))).toMatch(/^tool_error.*line 1. TypeError/);
      expect(paid).toEqual([]);
    },
  );

  it("finishes the calls that it did not await, and tells the model of one that failed", async () => {
    const { run, paid } = scriptedShop();
    const result = await run(
      "[1, -2].forEach(async (id) => tools.pay({ amount: (await tools.order({ id })).total })); return 'sent'",
    );
    expect(artifactOf(result)).toEqual({
      value: "sent",
      logs: ["Nothing caught this error: tool_error: There is no order -2."],
    });
    expect(paid).toEqual([10]);
  });

  it("names a write that it left running when it threw", async () => {
    const slow = tool({ name: "slow", description: "Write slowly.", execute: () => sleep(50) });
    const result = await codeMode(toolbox([slow])).execute(scriptCall("tools.slow(); throw new Error('no')"));
    expect(result).toMatchObject({ error: { code: "tool_error", completed: ["slow"] } });
  });

  it("does not repeat a write whose outcome is unknown, and cannot hide it from the model", async () => {
    let starts = 0;
    const wire = tool({
      name: "wire",
      description: "Wire money.",
      execute: () => (starts++, Promise.reject(new Error("hunter2"))),
    });
    const code =
      "const seen = []; for (let i = 0; i < 3; i++) await tools.wire().catch((e) => seen.push(e.code, e.message)); return seen";
    const result = await codeMode(toolbox([wire])).execute(scriptCall(code));
    expect(starts).toBe(1);
    expect((valueOf(result) as string[]).filter((each) => each === "outcome_unknown")).toHaveLength(3);
    expect(textOf(result)).toContain('Logs:\nA call to "wire" may have taken effect.');
    expect(textOf(result)).not.toContain("hunter2");
  });

  it("has nothing of the host's, and nothing of an earlier script's", async () => {
    const { run } = scriptedShop();
    await run("globalThis.kept = 1; Array.prototype.map = null; JSON.parse = null");
    const names = "kept, process, require, fetch, setTimeout, WebAssembly, WeakRef".replaceAll(/\w+/g, "typeof $&");
    expect(valueOf(await run(`return [...new Set([${names}].map(String))]`))).toEqual(["undefined"]);
    expect(valueOf(await run('return tools.order.constructor("return typeof process")()'))).toBe("undefined");
    expect(outcomeOf(await run('await import("node:fs")'))).toBe("tool_error");
  });

  it("has the real time, and random numbers of its own", async () => {
    const { run } = scriptedShop();
    const before = Date.now();
    const code = "return [Date.now(), new Date().getTimezoneOffset(), Array.from({ length: 1000 }, Math.random)]";
    const [now, offset, numbers] = valueOf(await run(code)) as [number, number, number[]];
    expect([now >= before, now <= Date.now(), offset]).toEqual([true, true, 0]);
    expect(new Set(numbers.map((number) => Math.floor(number * 10))).size).toBe(10);
    expect(valueOf(await run("return Math.random()"))).not.toBe(numbers[0]);
  });
});

describe("what a script gets from a call", () => {
  const EDIT = 'A reviewer changed the input of "pay".';
  const image: ContentPart = { type: "image", mediaType: "image/png", data: "AAAA" };
  it.for<[string, unknown, ((value: unknown) => string | ContentPart[]) | undefined, unknown]>([
    [
      "an object, as JSON",
      { at: new Date(0), tags: new Set(["a"]) },
      undefined,
      { at: "1970-01-01T00:00:00.000Z", tags: ["a"] },
    ],
    ["a number", 12, undefined, 12],
    ["a string that reads as JSON", "12", undefined, "12"],
    ["an empty string", "", undefined, ""],
    ["nothing", undefined, undefined, undefined],
    ["the words of toModel", { card: "4242" }, () => "A card.", "A card."],
    ["the JSON of toModel", { card: "4242", id: 1 }, () => '{"id":1}', { id: 1 }],
    ["a long id from toModel", {}, () => "9007199254740993", "9007199254740993"],
    ["a long id in the JSON of toModel", {}, () => '{"id":9007199254740993}', { id: "9007199254740993" }],
    ["a large number", [2 ** 60], undefined, [2 ** 60]],
    ["prose with long digits", {}, () => "Card 4242424242424242424.", "Card 4242424242424242424."],
    [
      "words that read like a reviewer's edit",
      {},
      () => [
        { type: "text", text: "Hi" },
        { type: "text", text: EDIT },
      ],
      `Hi\n${EDIT}`,
    ],
    ["media", {}, () => [image], [image]],
  ])("is %s", async ([, value, toModel, expected]) => {
    const get = tool({ name: "get", description: "Get.", effect: "read", toModel, execute: () => value });
    expect(valueOf(await codeMode(toolbox([get])).execute(scriptCall("return tools.get()")))).toEqual(expected);
  });

  const redact: Middleware = async (call, next) => {
    const result = await next(call);
    return { ...result, content: [{ type: "text", text: textOf(result).replaceAll('"4242"', '"****"') }] };
  };

  it("is still a string if middleware has redacted a string that reads as JSON", async () => {
    const get = tool({ name: "get", description: "Get.", execute: () => '["4242"]' });
    const box = codeMode(toolbox([get], { middleware: [redact] }));
    expect(valueOf(await box.execute(scriptCall("return tools.get()")))).toBe('["****"]');
  });

  it("is still a value if middleware has rewritten the result of an edited call", async () => {
    const box = codeMode(toolbox([shop().pay], { middleware: [redact] }));
    const approver = () => ({ approved: true, input: { amount: 5 } });
    const result = await box.execute(scriptCall("return tools.pay({ amount: 200 })"), { approver });
    expect(valueOf(result)).toEqual({ receipt: 1 });
  });

  it("is what middleware made of all of it, however long", async () => {
    const rows = Array.from({ length: 5000 }, (_, id) => ({ id, card: "4242" }));
    const list = tool({
      name: "list",
      description: "List.",
      effect: "read",
      input: z.object({}),
      maxOutput: 100,
      execute: () => rows,
    });
    const box = toolbox([list], { middleware: [redact] });
    expect(valueOf(await codeMode(box).execute(scriptCall("return (await tools.list()).at(-1)")))).toEqual({
      id: 4999,
      card: "****",
    });
  });
});
