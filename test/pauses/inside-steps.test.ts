import { runtime, type Siblings, steps, type Steps, textOf, tool, toolbox, type ToolEvent } from "toolhaft";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { callOf, outcomeOf, sleep } from "../support/calls.js";

const description = "A tool under test.";
const QUESTION = { message: "Go on?" };

function setUp(body: (steps: Steps, tools: Siblings) => unknown) {
  const paid: string[] = [];
  const events: ToolEvent[] = [];
  const box = toolbox(
    [
      tool({ name: "pay", description, input: z.object({ what: z.string() }), execute: ({ what }) => paid.push(what) }),
      tool({
        name: "flow",
        description,
        inject: { steps, tools: runtime.tools.required() },
        execute: (_, { steps, tools }) => body(steps, tools),
      }),
    ],
    { onEvent: (event) => events.push(event) },
  );
  async function finish() {
    let result = await box.execute(callOf("flow"));
    while (result.status === "pending") {
      await box.answer(result.approval.id, "yes");
      result = await box.resume(result.approval.id);
    }
    return result;
  }
  return { box, paid, events, finish };
}

describe("what a step's function calls", () => {
  test("is not missed when the step replays, nor taken for a later call with the same input", async () => {
    const { paid, finish } = setUp(async (steps, tools) => {
      await steps.run("deposit", async () => {
        await sleep(1);
        await tools.call("pay", { what: "half" });
        await steps.run("receipt", () => paid.push("receipt"));
      });
      await steps.ask("rest", QUESTION);
      await tools.call("pay", { what: "half" });
    });
    expect(outcomeOf(await finish())).toBe("ok");
    expect(paid).toEqual(["half", "receipt", "half"]);
  });

  test("does not include what runs beside the step", async () => {
    let clock = 0;
    const { paid, finish } = setUp(async (steps, tools) => {
      const beside = sleep(5).then(() => tools.call("pay", { what: `at ${clock++}` }));
      await Promise.all([steps.run("slow", () => beside), beside]);
      await steps.ask("rest", QUESTION);
    });
    expect(outcomeOf(await finish())).toBe("outcome_unknown");
    expect(paid).toEqual(["at 0"]);
  });

  test("can pause a step that is safe to enter again, under the tool's name", async () => {
    const { box } = setUp((steps) => steps.run("form", () => steps.ask("day", QUESTION), { effect: "read" }));
    await box.execute(callOf("flow"));
    const [pause] = await box.pauses();
    expect(pause).toMatchObject({ kind: "question", name: "flow" });
    await box.answer(pause!.id, "tue");
    expect(textOf(await box.resume(pause!.id))).toBe("tue");
  });

  test("cannot pause a write step, and is told so at once", async () => {
    const { finish } = setUp((steps) =>
      steps.run("buy", () => steps.ask("day", QUESTION).catch((error: { code: string }) => error.code)),
    );
    expect(textOf(await finish())).toBe("approval_required");
  });

  test("has the tool as its parent in events", async () => {
    const { events, finish } = setUp((steps, tools) => steps.run("buy", () => tools.call("pay", { what: "all" })));
    await finish();
    const [flow, pay] = events.filter(({ type }) => type === "call_start");
    expect(pay!.parentId).toBe(flow!.id);
  });
});
