import { tool, toolbox } from "toolhaft";
import type { JsonSchema } from "toolhaft";
import { describe, expect, test } from "vitest";
import { send } from "../arguments/send.js";
import { readCases } from "../support/shared-data.js";

type ArgumentCase = { id: string; schema: JsonSchema; raw: string; expect?: unknown; reject?: string };
type NameCase = { id: string; tools: string[]; name: string; expect?: string };

describe("the model-written argument cases", () => {
  test.each(readCases<ArgumentCase>("arguments.json"))("$id", async ({ schema, raw, expect: expected, reject }) => {
    const outcome = await send(schema, raw);
    expect(outcome.ran).toEqual(expected);
    if (reject === undefined) return;
    expect(outcome.code).toBe(reject === "truncated" ? "truncated_arguments" : "invalid_arguments");
    if (reject === "syntax" || reject === "ambiguous") expect(outcome.message).toContain(reject);
    else if (reject !== "truncated") expect(Object.keys(outcome.issues ?? {})).toContain(reject);
  });
});

describe("the model-written name cases", () => {
  test.each(readCases<NameCase>("names.json"))("$id", async ({ tools, name, expect: expected }) => {
    const box = toolbox(
      tools.map((known) => tool({ name: known, description: "Says its name.", execute: () => known })),
    );
    const result = await box.execute({ id: "1", name, arguments: "{}" });
    expect(result).toMatchObject(expected ? { status: "ok", artifact: expected } : { error: { code: "unknown_tool" } });
  });
});
