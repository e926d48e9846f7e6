// Code mode beside @ai-sdk/code-mode. The process's CPU time covers all of its threads.
import "./prepare-peers.js";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { agent, memoryStore, type Store, textOf, tool, type Toolbox, toolbox } from "toolhaft";
import { codeMode } from "toolhaft/code";
import { sqliteStore } from "toolhaft/sqlite";
import { scriptedModel } from "toolhaft/testing";
import { z } from "zod";
import { type Contender, measure, report } from "./measure.js";
import { runCodeMode } from "./peers/code-mode.js";

const CALLS = 200;
const input = z.object({ n: z.number() });
const execute = ({ n }: { n: number }): { n: number } => ({ n: n + 1 });
const loopOver = (name: string): string =>
  `let n = 0; while (n < ${CALLS}) n = (await tools.${name}({ n })).n; return n;`;
const SCRIPTS = { empty: `return ${CALLS};`, read: loopOver("read"), write: loopOver("write") };

function repeating(run: () => Promise<unknown>): Contender {
  return async (count) => {
    for (let done = 0; done < count; done++)
      if (Number(await run()) !== CALLS) throw new Error("A script gave a wrong value.");
  };
}

function ours(store: Store, code: string): Contender {
  const tools = (["read", "write"] as const).map((effect) =>
    tool({ name: effect, description: "Add one.", effect, input, execute }),
  );
  const box = codeMode(toolbox(tools, { store }));
  return repeating(async () => textOf(await box.execute({ id: "1", name: "run_code", arguments: { code } })));
}

function theirs(js: string): Contender {
  const tools = { read: { inputSchema: input, execute }, write: { inputSchema: input, execute } };
  return repeating(() => runCodeMode({ js, tools }));
}

const folder = mkdtempSync(join(tmpdir(), "toolhaft-bench-"));
const sqlite = sqliteStore(join(folder, "store.db"));
const LIBRARIES = {
  "@ai-sdk/code-mode": theirs,
  "Toolhaft, memory store": (code: string) => ours(memoryStore(), code),
  "Toolhaft, SQLite": (code: string) => ours(sqlite, code),
};
const contenders = Object.entries(LIBRARIES).flatMap(([name, make]) =>
  Object.entries(SCRIPTS).map(([kind, code]) => [`${name} ${kind}`, make(code)] as const),
);
// V8 compiles the WebAssembly again, on other threads, during the first scripts.
for (const [name, run] of contenders) await run(name.endsWith("empty") ? 100 : 5);
const times = await measure(Object.fromEntries(contenders), { rounds: 9, roundMilliseconds: 200 });
sqlite.close();
rmSync(folder, { recursive: true });

function costsOf(name: string): { script: number; read: number; write: number } {
  const [script, reads, writes] = Object.keys(SCRIPTS).map((kind) => times[`${name} ${kind}`]) as [
    number,
    number,
    number,
  ];
  return { script, read: (reads - script) / CALLS, write: (writes - script) / CALLS };
}

const peer = costsOf("@ai-sdk/code-mode");
report(
  "A warm script, and a call from one",
  Object.keys(LIBRARIES).map((name) => {
    const { script, read, write } = costsOf(name);
    return {
      "": name,
      "A script, µs": script,
      "Script ratio": script / peer.script,
      "A read, µs": read,
      "Read ratio": read / peer.read,
      "A write, µs": write,
      "Write ratio": write / peer.write,
    };
  }),
);

const PAGE = 250;
const ORDERS = Array.from({ length: 5000 }, (_, id) => ({
  id,
  customer: `customer-${id % 700}`,
  total: 5 + (id % 90),
  late: id % 13 === 0,
}));
const LATE_TOTAL = ORDERS.reduce((sum, { late, total }) => sum + (late ? total : 0), 0);
const PAGES = Array.from({ length: ORDERS.length / PAGE }, (_, page) => page);
const shop = toolbox([
  tool({
    name: "list_orders",
    description: `List a page of ${PAGE} orders. There are ${PAGES.length} pages.`,
    effect: "read",
    input: z.object({ page: z.int().min(0) }),
    output: z.array(z.object({ id: z.number(), customer: z.string(), total: z.number(), late: z.boolean() })),
    execute: ({ page }) => ORDERS.slice(page * PAGE, (page + 1) * PAGE),
  }),
]);

/** The characters of every request of a run whose model makes these calls in one step and then answers. */
async function charactersSent(
  tools: Toolbox,
  calls: { name: string; arguments: object }[],
  needed: string,
): Promise<number> {
  const model = scriptedModel([{ calls }, "Done."]);
  await agent({ model, tools }).run("What is the total of the late orders?");
  const sent = model.requests.map(({ system, tools, messages }) => {
    const texts = messages.map((message) =>
      message.role === "assistant"
        ? JSON.stringify([message.text, message.calls])
        : message.role === "tool"
          ? message.results.map(textOf).join("")
          : textOf(message),
    );
    const specs = tools.map(({ name, description, inputSchema }) => JSON.stringify({ name, description, inputSchema }));
    return [system, ...specs, ...texts].join("");
  });
  if (!sent.at(-1)?.includes(needed)) throw new Error("The model did not get what it needs to answer.");
  return sent.join("").length;
}

const code = `const pages = await Promise.all(Array.from({ length: ${PAGES.length} }, (_, page) => tools.list_orders({ page })));
return pages.flat().filter((order) => order.late).reduce((sum, order) => sum + order.total, 0);`;
const direct = PAGES.map((page) => ({ name: "list_orders", arguments: { page } }));
report("The total of the late orders among 5,000", [
  {
    "": "Calling the tool",
    "Characters sent to the model": await charactersSent(shop, direct, JSON.stringify(ORDERS.at(-1))),
  },
  {
    "": "Code mode",
    "Characters sent to the model": await charactersSent(
      codeMode(shop),
      [{ name: "run_code", arguments: { code } }],
      String(LATE_TOTAL),
    ),
  },
]);
