import { runtime, tool, toolbox } from "toolhaft";
import { codeMode } from "toolhaft/code";
import { expect, it } from "vitest";
import { gate, never, outcomeOf, sleep } from "../support/calls.js";
import { errorOf, scriptCall, scriptedShop, valueOf } from "./shop.js";

const TIME = "limit of 300 ms";
const MEMORY = "limit of 8388608 bytes";

it.for([
  ["an endless loop", "for (;;) {}", TIME],
  ["a loop that catches", "await tools.order({ id: 1 }); for (;;) try { for (;;); } catch {}", TIME],
  ["a loop of promises", "for (;;) await null", TIME],
  ["a loop inside a built-in", "const big = new Array(2e5).fill(1); for (;;) big.indexOf(2)", TIME],
  ["a regular expression that backtracks", '/(a+)+$/.test("a".repeat(60) + "b")', TIME],
  ["a loop in a getter of the value", "return { get a() { for (;;); } }", TIME],
  ["a loop between calls", "for (;;) { for (let i = 0; i < 1e6; i++); await tools.order({ id: 1 }); }", TIME],
  ["endless allocation", "const all = []; for (;;) try { all.push(new Array(1e4).fill(0)) } catch {}", MEMORY],
  ["endless bytes", "const all = []; for (;;) all.push(new Uint8Array(1e6))", MEMORY],
  ["endless recursion", "const f = () => f() + 1; f()", "call stack"],
  ["endless recursion through promises", "const f = async () => await f(); await f()", "call stack"],
  ["endless nesting in the code", `return ${"(".repeat(1e5)}1${")".repeat(1e5)}`, "call stack"],
  ["endless logging", 'for (;;) try { console.log("x".repeat(1000)) } catch {}', "limit of 100000 characters"],
  ["endless calls", "for (;;) await tools.order({ id: 1 }).catch(() => {})", "limit of 200 calls"],
  ["endless writes that are not awaited", "for (;;) tools.pay({ amount: 1 })", "limit of 200 calls"],
  ["endless input", 'const note = "x".repeat(1e6); for (;;) tools.pay({ amount: 1, note })', MEMORY],
  ["a promise that never settles", "await tools.order({ id: 1 }); await new Promise(() => {})", "nothing can settle"],
  ["a huge value", 'return "x".repeat(1.1e6)', "limit of 1000000 characters"],
  ["a nested value", "let a = []; for (let i = 0; i < 100; i++) a = [a]; return a", "more than 64 deep"],
  ["a very nested value", "let a = []; for (let i = 0; i < 2e4; i++) a = [a]; return a", "call stack|limit of"],
  ["a value that holds itself", "const a = {}; a.a = a; return a", "circular"],
] as const)("%s ends as tool_error, and harms no other script", async ([, code, reason]) => {
  // Only the cases that test the time have little of it, so that a busy machine cannot end the others first.
  const { run, paid } = scriptedShop({
    limits: { cpuMs: reason === TIME ? 300 : 20_000, memoryBytes: 8 * 2 ** 20, calls: 200 },
  });
  const result = await run(code);
  expect(errorOf(result)).toMatch(new RegExp(`^tool_error: The script failed.*(${reason})`));
  expect(paid).toEqual([]);
  expect(valueOf(await scriptedShop().run("return (await tools.order({ id: 1 })).total"))).toBe(10);
});

it("runs the host's timers and other scripts beside one that is stuck, which an abort stops", async () => {
  const { run } = scriptedShop({ limits: { cpuMs: Infinity } });
  const controller = new AbortController();
  const stuck = run("const big = new Array(1e6).fill(1); for (;;) big.indexOf(2)", controller.signal);
  await sleep(300);
  expect(valueOf(await run("return 1"))).toBe(1);
  controller.abort();
  expect(outcomeOf(await stuck)).toBe("aborted");
});

it("passes an abort on to an open call, starts no other, and names the writes so far", async () => {
  const [entered, cancelled] = [gate(), gate()];
  let writes = 0;
  const write = tool({ name: "write", description: "Write.", execute: () => ++writes });
  const hang = tool({
    name: "hang",
    description: "Hang.",
    effect: "read",
    inject: { signal: runtime.signal },
    execute: (_input, { signal }) => (
      signal.addEventListener("abort", () => cancelled.open()),
      entered.open(),
      never()
    ),
  });
  const controller = new AbortController();
  const code = "await tools.write(); try { await tools.hang() } finally { await tools.write() }";
  const running = codeMode(toolbox([write, hang])).execute(scriptCall(code), { signal: controller.signal });
  await entered.opened;
  controller.abort();
  await cancelled.opened;
  expect(await running).toMatchObject({ error: { code: "outcome_unknown", completed: ["write"] } });
  expect(writes).toBe(1);
});

it("ends a script at its timeout, and does not count waiting as computing", async () => {
  const wait = tool({ name: "wait", description: "Wait.", effect: "read", execute: () => sleep(1500) });
  const call = scriptCall("await tools.wait(); return 1");
  expect(valueOf(await codeMode(toolbox([wait]), { limits: { cpuMs: 1000 } }).execute(call))).toBe(1);
  expect(outcomeOf(await codeMode(toolbox([wait]), { timeout: 200 }).execute(call))).toBe("timeout");
});

it("runs more scripts at once than it has threads", async () => {
  const { run } = scriptedShop({ limits: { cpuMs: 50_000 } });
  const ids = Array.from({ length: 40 }, (_, id) => id);
  const results = await Promise.all(ids.map((id) => run(`return (await tools.order({ id: ${id} })).id`)));
  expect(results.map(valueOf)).toEqual(ids);
});

it("refuses options that it does not know or cannot keep", () => {
  const box = toolbox([]);
  expect(() => codeMode([] as never)).toThrow("takes a toolbox");
  expect(() => codeMode(box, { cpuMs: 1 } as never)).toThrow('has no option "cpuMs"');
  expect(() => codeMode(box, { limits: { cpuMS: 1 } as never })).toThrow('Did you mean "cpuMs"?');
  expect(() => codeMode(box, { limits: { memoryBytes: 64 } })).toThrow('invalid "memoryBytes"');
});
