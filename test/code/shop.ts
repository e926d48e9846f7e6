import { type ScriptResult, codeMode, type CodeModeOptions } from "toolhaft/code";
import { textOf, tool, type Toolbox, toolbox, type ToolCall, ToolError, type ToolResult } from "toolhaft";
import { z } from "zod";
import { artifactOf, callOf, outcomeOf } from "../support/calls.js";

export const scriptCall = (code: string): ToolCall => callOf("run_code", { code });
export const valueOf = (result: ToolResult): unknown => (artifactOf(result) as ScriptResult).value;
export const errorOf = (result: ToolResult): string => `${outcomeOf(result)}: ${textOf(result)}`;

/** A read, and a write that needs approval above 100. `paid` lists the payments that started. */
export function shop() {
  const paid: number[] = [];
  const order = tool({
    name: "order",
    description: "Look up an order.",
    effect: "read",
    input: z.object({ id: z.int() }),
    output: z.object({ id: z.number(), total: z.number() }),
    execute({ id }) {
      if (id < 0) throw new ToolError(`There is no order ${id}.`);
      return { id, total: id * 10 };
    },
  });
  const pay = tool({
    name: "pay",
    description: "Pay an amount.",
    input: z.object({ amount: z.number() }),
    approval: ({ amount }) => amount > 100,
    execute: ({ amount }) => ({ receipt: paid.push(amount) }),
  });
  return { paid, order, pay };
}

export function scriptedShop(options?: CodeModeOptions) {
  const { paid, order, pay } = shop();
  const box = codeMode(toolbox([order, pay]), options);
  return { paid, box, run: (code: string, signal?: AbortSignal) => box.execute(scriptCall(code), { signal }) };
}

/** Approves one pause at a time, and resumes after each. */
export async function approveAll(box: Toolbox, first: ToolResult, pick = (_count: number) => 0): Promise<ToolResult> {
  let result = first;
  while (result.status === "pending") {
    const { id } = result.pauses[pick(result.pauses.length)]!;
    await box.decide(id, { approved: true });
    result = await box.resume(id);
  }
  return result;
}
