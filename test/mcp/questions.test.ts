import type { ElicitRequestFormParams, ElicitResult } from "@modelcontextprotocol/client";
import { steps, textOf, tool, toolbox } from "toolhaft";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { APPROVE, overMcp, REVISIONS } from "../support/mcp.js";
import { failed } from "./shop.js";

const filled = (content: ElicitResult["content"]): ElicitResult => ({ action: "accept", content });
const DAYS = z.enum(["mon", "tue", "sun"]).refine((day) => day !== "sun");

describe.each(REVISIONS)("a question to a client of %s", (revision) => {
  async function ask(schema: z.ZodType | undefined, answers: ElicitResult[] | undefined, approval = false) {
    const done: unknown[] = [];
    const forms: ElicitRequestFormParams[] = [];
    const ship = tool({
      name: "ship",
      description: "Ship.",
      approval: approval && { message: "This costs money." },
      inject: { steps },
      async execute(_input, { steps }) {
        await steps.run("buy label", () => done.push("label"));
        done.push(await steps.ask("day", { message: "Which day?", schema: schema as z.ZodType }));
        return "Booked.";
      },
    });
    const trail: string[] = [];
    const box = toolbox([ship], { audit: ({ type, name }) => trail.push(`${type} ${name}`) });
    const answer = answers && ((form: ElicitRequestFormParams) => answers[forms.push(form) - 1] as ElicitResult);
    const result = await (await overMcp(box, revision, { answer })).callTool({ name: "ship" });
    return { done, forms, result, trail, left: await box.pauses() };
  }

  it.each<[string, z.ZodType | undefined, object, ElicitResult["content"], unknown]>([
    ["a choice", DAYS, { answer: { type: "string", enum: ["mon", "tue", "sun"] } }, { answer: "tue" }, "tue"],
    ["a flag", z.boolean(), { answer: { type: "boolean" } }, { answer: false }, false],
    ["no schema", undefined, { answer: { type: "string" } }, { answer: "12" }, "12"],
    ["several choices", z.array(z.enum(["a", "b"])), { answer: { type: "array" } }, { answer: ["b"] }, ["b"]],
    [
      "a flat object",
      z.object({ to: z.email(), floor: z.int().optional() }),
      { to: { type: "string", format: "email" }, floor: { type: "integer" } },
      { to: "a@example.com" },
      { to: "a@example.com" },
    ],
    [
      "a nested object",
      z.object({ at: z.object({ x: z.number() }) }),
      { answer: { type: "string", description: expect.stringContaining("JSON") } },
      { answer: '{"at":{"x":1}}' },
      { at: { x: 1 } },
    ],
  ])("with %s is a form, and no step repeats", async (_kind, schema, properties, content, value) => {
    const { done, forms } = await ask(schema, [filled(content)]);
    expect(forms).toMatchObject([{ message: "Which day?", requestedSchema: { properties } }]);
    expect(done).toEqual(["label", value]);
  });

  it("leaves its answer in the audit trail", async () => {
    const { trail } = await ask(DAYS, [filled({ answer: "mon" })]);
    expect(trail.filter((entry) => entry.startsWith("answered"))).toEqual(["answered ship"]);
  });

  it("is asked again after an answer that breaks its schema or a refinement", async () => {
    const { done, forms } = await ask(DAYS, [filled({}), filled({ answer: "sun" }), filled({ answer: "mon" })]);
    expect(forms.map(({ message }) => message.includes("not accepted"))).toEqual([false, true, true]);
    expect(done).toEqual(["label", "mon"]);
  });

  it("comes after the approval, which shows its message", async () => {
    const { done, forms } = await ask(DAYS, [APPROVE, filled({ answer: "mon" })], true);
    expect(forms[0]?.message).toMatch(/^This costs money\.\nAllow "ship"/);
    expect(done).toEqual(["label", "mon"]);
  });

  it.each<[string, ElicitResult[] | undefined, RegExp]>([
    ["is declined", [{ action: "decline" }], /declined to answer/],
    ["cannot be shown", undefined, /nobody can be asked/],
  ])("that %s ends the call, which names the step that it made", async (_case, answers, reason) => {
    const { done, result, left } = await ask(DAYS, answers);
    expect(result).toMatchObject(failed(answers ? "denied" : "approval_required"));
    expect(textOf({ content: result.content as never })).toMatch(reason);
    expect(JSON.stringify(result.content)).toContain("buy label");
    expect([done, left]).toEqual([["label"], []]);
  });
});
