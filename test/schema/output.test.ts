import { type } from "arktype";
import { tool, toolbox } from "toolhaft";
import type { JsonSchema, ToolResult } from "toolhaft";
import * as v from "valibot";
import { expect, test } from "vitest";
import { z } from "zod";
import { z as z3 } from "zod/v3";
import { closed } from "../arguments/send.js";

function returning(output: unknown, value: unknown): Promise<ToolResult> {
  const probe = tool({ name: "probe", description: "A probe.", output: output as JsonSchema, execute: () => value });
  return toolbox([probe]).execute({ id: "1", name: "probe", arguments: "{}" });
}

test.each([
  z.object({ state: z.enum(["paid"]) }),
  z3.object({ state: z3.enum(["paid"]) }),
  v.object({ state: v.picklist(["paid"]) }),
  type({ state: "'paid'" }),
  closed({ state: { enum: ["paid"] } }),
  z.object({
    state: z.string().refine((state) => Promise.resolve(state === "paid"), { error: ({ input }) => String(input) }),
  }),
])("an output is enforced, never repaired, and never quoted (%#)", async (output) => {
  expect(await returning(output, { state: "paid" })).toMatchObject({ status: "ok", artifact: { state: "paid" } });
  const result = await returning(output, { state: "PAID" });
  expect(result).toMatchObject({ error: { code: "invalid_output", issues: [{ path: "/state" }] } });
  expect(JSON.stringify(result)).not.toContain("PAID");
});

test("plain JSON Schema judges the written form and leaves the value as it is", async () => {
  const value = { at: new Date(0), gone: undefined };
  expect(await returning(closed({ at: "string" }), value)).toMatchObject({ status: "ok", artifact: value });
  expect(await returning({ type: "object" }, { n: 1n })).toMatchObject({ error: { code: "invalid_output" } });
});

test("a library's output is what it parsed, so an undeclared field stays home", async () => {
  expect(JSON.stringify(await returning(z.object({ id: z.int() }), { id: 1, token: "secret" }))).not.toContain(
    "secret",
  );
});

test("an invalid output schema is refused at definition", () => {
  expect(() => returning({ type: "dict" }, {})).toThrow("invalid `output` schema at /type");
});
