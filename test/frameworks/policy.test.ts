// A toolbox's policy can pause any tool, also one that has no approval of its own.
import { runtime, tool, toolbox, type ToolboxOptions } from "toolhaft";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import type { Seen } from "../support/framework-models.js";
import { mcpOf2025, STACKS } from "./stacks.js";

const context = { user: "alice" };
const FOR_REVIEWER = expect.stringContaining("waits for a reviewer's approval");
type Rule = NonNullable<ToolboxOptions["policy"]>[number];

const afterOutsideContent: Rule = ({ name, untrusted }) =>
  name === "send" && untrusted.length > 0 ? { ask: "This follows outside content." } : undefined;

function office(stack: typeof mcpOf2025, rule: Rule, approval = false) {
  const sent: string[] = [];
  const texts: string[] = [];
  const input = z.object({ to: z.string() });
  const send = tool({
    name: "send",
    description: "Send.",
    input,
    approval,
    execute: ({ to }) => (sent.push(to), "Sent."),
  });
  const forward = tool({
    name: "forward",
    description: "Forward.",
    effect: "idempotent",
    input,
    approval: { from: "reviewer" },
    inject: { tools: runtime.tools.required() },
    execute: (given, { tools }) => tools.call(send, given),
  });
  const box = toolbox([send, forward], { policy: [rule] });
  function call(untrusted: string[], name = "send") {
    const onResults = (results: Seen[]) => texts.push(...results.map(({ text }) => text));
    return stack(box, { calls: [{ id: "call_1", name, text: '{"to":"eve"}' }], onResults, untrusted }, context);
  }
  return { box, sent, texts, call };
}

describe.each(Object.entries({ ...STACKS, "MCP of 2025": mcpOf2025 }))("%s", (_framework, stack) => {
  test("a rule sees the untrusted names, and lets a call without any run", async () => {
    const { sent, call } = office(stack, afterOutsideContent);
    await Promise.all([call([]), call([])]);
    expect(sent).toEqual(["eve", "eve"]);
  });

  test.each([false, true])("its pause is a reviewer's, with the tool's own approval: %s", async (approval) => {
    const { box, sent, texts, call } = office(stack, afterOutsideContent, approval);
    expect(await Promise.all([call(["read_mail"]), call(["read_mail"])])).toEqual([undefined, undefined]);
    const pauses = await box.pauses();
    expect([sent, texts, pauses]).toMatchObject([[], [FOR_REVIEWER, FOR_REVIEWER], [{ from: "reviewer" }]]);
    await box.decide(pauses[0]?.id as string, { approved: true });
    await box.resumeReady();
    expect(sent).toEqual(["eve"]);
  });

  test("a repeat that the rule would let through joins the pause, and does not run beside it", async () => {
    const { sent, texts, call } = office(stack, afterOutsideContent);
    await call(["read_mail"]);
    await call([]);
    expect([sent, texts]).toEqual([[], [FOR_REVIEWER, FOR_REVIEWER]]);
  });

  test("a call that a repeat continues keeps its untrusted names", async () => {
    const { box, sent, call } = office(stack, afterOutsideContent);
    await call(["read_mail"], "forward");
    await box.decide((await box.pauses())[0]?.id as string, { approved: true });
    await call([], "forward");
    expect([sent, await box.pauses()]).toMatchObject([[], [{ name: "send" }]]);
  });

  test('a rule with from: "caller" is put to the caller', async () => {
    const { sent, texts, call } = office(stack, () => ({ ask: "Sure?", from: "caller" }));
    await (
      await call([])
    )?.(true, context);
    expect([sent, texts]).toEqual([["eve"], ["Sent."]]);
  });
});

describe.each(Object.entries(STACKS))("%s", (_framework, stack) => {
  test("the caller's approval does not count once a rule wants a reviewer's", async () => {
    let from: "caller" | "reviewer" = "caller";
    const { box, sent, texts, call } = office(stack, () => ({ ask: "Sure?", from }));
    const resume = await call([]);
    from = "reviewer";
    await resume?.(true, context);
    await resume?.(true, context);
    expect([sent, texts, await box.pauses()]).toMatchObject([[], [FOR_REVIEWER, FOR_REVIEWER], [{ from }]]);
  });
});
