import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { isDeepStrictEqual } from "node:util";
import { parsePartialJson } from "ai";
import { Ajv } from "ajv";
import { jsonrepair } from "jsonrepair";
import { partialArguments, tool, toolbox } from "toolhaft";
import type { JsonSchema, ToolResult } from "toolhaft";
import { readCases } from "../test/support/shared-data.js";
import { measure, report } from "./measure.js";
import type { Contender } from "./measure.js";

function caller(input: JsonSchema, execute: (value: unknown) => unknown): (text: string) => Promise<ToolResult> {
  const box = toolbox([tool({ name: "probe", description: "A probe.", input, execute })]);
  return (text) => box.execute({ id: "1", name: "probe", arguments: text });
}

function repeat(run: () => unknown): Contender {
  return async (count) => {
    for (let done = 0; done < count; done++) await run();
  };
}

async function growth(): Promise<void> {
  const item = { type: "object", properties: { name: { type: "string" }, count: { type: "integer" } } };
  const call = caller({ type: "object", properties: { items: { type: "array", items: item } } }, () => "done");
  const contender = (size: number, repairs: number): Contender => {
    const items = Array.from({ length: size }, (_, index) => ({
      name: `item ${index}`,
      count: index < repairs ? `${index}` : index,
    }));
    const text = JSON.stringify({ items });
    return repeat(async () => {
      const result = await call(text);
      assert.equal(result.status === "ok" && result.repairs.length, repairs);
    });
  };
  const rows = [];
  for (const [repairs, count] of [
    ["none", () => 0],
    ["one", () => 1],
    ["one in every item", (size: number) => size],
  ] as const) {
    const { small, large } = await measure(
      { small: contender(1000, count(1000)), large: contender(10_000, count(10_000)) },
      { rounds: 7 },
    );
    rows.push({ repairs, "1,000 items (µs)": small, "10,000 items (µs)": large, ratio: large / small });
  }
  report("Ten times the arguments", rows);
}

async function streaming(): Promise<void> {
  const text = JSON.stringify({ path: "notes.txt", body: "A line of a long file, with its ending.\n".repeat(2440) });
  const pieces = text.match(/.{1,20}/gs) ?? [];
  const ours = repeat(() => {
    const reader = partialArguments();
    for (const piece of pieces) reader.push(piece);
    assert.equal(JSON.stringify(reader.value), text);
  });
  const theirs = repeat(async () => {
    let seen = "";
    let value;
    for (const piece of pieces) ({ value } = await parsePartialJson((seen += piece)));
    assert.equal(JSON.stringify(value), text);
  });
  const times = await measure({ ours, theirs }, { rounds: 1 });
  report("Streaming 100 KB in 20-character pieces", [
    {
      "partialArguments (ms)": times.ours / 1000,
      "AI SDK parsePartialJson (ms)": times.theirs / 1000,
      ratio: times.theirs / times.ours,
    },
  ]);
}

async function accuracy(): Promise<void> {
  const cases = readCases<{ schema: JsonSchema; raw: string; expect?: unknown }>("arguments.json");
  const withAjv =
    (mend: (text: string) => string, coerceTypes: boolean) =>
    (schema: JsonSchema, raw: string): unknown => {
      const validate = new Ajv({ strict: false, coerceTypes }).compile(schema);
      try {
        const value: unknown = JSON.parse(mend(raw));
        return validate(value) ? value : undefined;
      } catch {
        return undefined;
      }
    };
  const readers = {
    async Toolhaft(schema: JsonSchema, raw: string): Promise<unknown> {
      const result = await caller(schema, (value) => value)(raw);
      return result.status === "ok" ? result.artifact : undefined;
    },
    "JSON.parse and Ajv": withAjv((text) => text, false),
    "jsonrepair and Ajv's coercion": withAjv(jsonrepair, true),
  };
  const rows = [];
  for (const [reader, read] of Object.entries(readers)) {
    const row = { reader, right: 0, "needless refusals": 0, "wrong runs": 0 };
    for (const { schema, raw, expect } of cases) {
      const ran = await read(schema, raw);
      row[isDeepStrictEqual(ran, expect) ? "right" : ran === undefined ? "needless refusals" : "wrong runs"]++;
    }
    rows.push(row);
  }
  report(`${cases.length} model-written cases`, rows);
}

// Each runs in a process of its own, so that the heap limit holds and the time includes loading the careful reader.
const REFUSE = `
  import { textOf, tool, toolbox } from "toolhaft";
  import { z } from "zod";
  const [library, kind] = process.argv.slice(1);
  const plain = { properties: { a: { type: "array", items: { type: "integer" } } } };
  const input = library === "Zod" ? z.object({ a: z.array(z.int()) }) : plain;
  const box = toolbox([tool({ name: "probe", description: "A probe.", input, execute: () => 1 })]);
  const inner = {
    size: () => JSON.stringify("x".repeat(5e7)),
    depth: () => "[".repeat(1e5) + "]".repeat(1e5),
    items: () => JSON.stringify(Array(2e5).fill("x")),
  };
  const text = '{"a":' + inner[kind]() + "}";
  const start = performance.now();
  const result = await box.execute({ id: "1", name: "probe", arguments: text });
  console.log(JSON.stringify([result.error?.code, performance.now() - start, textOf(result).length]));`;

function refusals(): void {
  const kinds = { size: "50 MB of text", depth: "100,000 levels", items: "200,000 wrong items" };
  const rows = ["JSON Schema", "Zod"].flatMap((schema) =>
    Object.entries(kinds).map(([kind, input]) => {
      const flags = ["--max-old-space-size=256", "--input-type=module", "--eval", REFUSE, schema, kind];
      const [code, time, length] = JSON.parse(execFileSync(process.execPath, flags, { encoding: "utf8" })) as [
        string,
        number,
        number,
      ];
      assert.equal(code, "invalid_arguments");
      return { schema, input, "refused in (ms)": time, "message (characters)": length };
    }),
  );
  report("Refusals under a 256 MB heap, on a process's first call", rows);
}

await growth();
await streaming();
await accuracy();
refusals();
