import { agent, type AgentOptions, clientTool, tool, toolbox } from "toolhaft";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { FORMATS } from "../../providers/formats.js";
import { modelOf, sent, server } from "./models.js";

const refund = tool({
  name: "refund",
  description: "Refunds money.",
  input: z.object({ amount: z.number() }),
  approval: { from: "reviewer" },
  execute: ({ amount }) => `Paid ${amount}`,
  toModel: (text) => [
    { type: "text", text },
    { type: "image", mediaType: "image/png", data: "AAAA" },
  ],
});
const locate = clientTool({ name: "locate", description: "Finds the user.", output: z.string() });
const refunding = { name: "refund", arguments: { amount: 20 } };
const WINDOWS: Record<string, AgentOptions["window"]> = {
  "no window": undefined,
  "3 messages": 3,
  "a summary": {
    tokens: 50,
    count: () => 10,
    summarize: { generate: async () => ({ text: "S", calls: [], finish: "stop" }) },
  },
};

// The server refuses any history that its provider would, which fails the test.
describe.each(FORMATS)("%s", (format) => {
  describe.each([false, true])("streamed: %s", (streamed) => {
    const listener = streamed ? { onEvent: (): void => {} } : {};

    test.each(Object.keys(WINDOWS))(
      "a thread is legal while calls wait and after their outcomes, with %s",
      async (name) => {
        const box = toolbox([refund, locate]);
        const thread = agent({ name: "desk", model: modelOf(format), tools: box, window: WINDOWS[name] }).thread("t");
        server.script(
          { reasoning: "Ask first.", calls: [refunding] },
          { reasoning: "Say so.", text: "It waits." },
          { reasoning: "Again.", calls: [refunding, { name: "locate" }] },
          { text: "Both wait." },
          { reasoning: "Tell.", text: "You got 15." },
          { text: "You are in Oslo." },
        );
        const first = await thread.send("Refund", listener);
        const second = await thread.send("Any news?", listener);
        const third = await thread.send("Hello?", listener);
        await box.decide(first.pauses[0]!.id, { approved: true, input: { amount: 15 } });
        const fourth = await thread.resume(listener);
        expect(sent()).toContain("Paid 15");
        await box.answer(second.pauses[1]!.id, "Oslo");
        const fifth = await thread.send("Where am I?", listener);
        const runs = [first, second, third, fourth, fifth];
        expect(runs.map(({ status, error }) => error ?? status)).toEqual([
          "paused",
          "paused",
          "done",
          "paused",
          "done",
        ]);
        expect(fifth.text).toBe("You are in Oslo.");
      },
    );
  });

  test("a reminder to give the final answer, a forced choice, and the next turn are legal", async () => {
    const answer = { calls: [{ name: "final_answer", arguments: { total: 7 } }] };
    server.script({ text: "Seven." }, answer, answer);
    const thread = agent({
      name: "desk",
      model: modelOf(format),
      tools: toolbox([refund]),
      output: z.object({ total: z.number() }),
      prepareStep: ({ step }) => (step === 2 ? { toolChoice: { name: "final_answer" } } : undefined),
    }).thread("t");
    expect((await thread.send("Add up")).output).toEqual({ total: 7 });
    expect(sent()).toMatch(/("tool_choice":|"allowedFunctionNames":)[^\]}]*final_answer/);
    expect((await thread.send("Again")).output).toEqual({ total: 7 });
  });
});
