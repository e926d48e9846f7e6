// Never run: the compiler is the test. Each expected error fails the check if it does not occur.
import { type } from "arktype";
import {
  agent,
  clientTool,
  fromContext,
  type Model,
  type Pause,
  runtime,
  type RunResult,
  steps,
  tool,
  type Tool,
  toolbox,
  type ToolResult,
} from "toolhaft";
import * as v from "valibot";
import { expectTypeOf } from "vitest";
import { z } from "zod";

declare const model: Model;
const described = { name: "t", description: "d" };

const ship = tool({
  ...described,
  input: z.object({ amount: z.number() }),
  inject: { steps, user: fromContext<{ id: string }>() },
  approval: {
    when: ({ amount }, { user }) => amount > user.id.length,
    message: ({ amount }) => amount.toFixed(),
    from: "reviewer",
  },
  async execute(_input, { steps }) {
    expectTypeOf(await steps.run("a", async ({ key }) => key.length)).toEqualTypeOf<number>();
    expectTypeOf(await steps.ask("b", { message: "", schema: z.enum(["x", "y"]) })).toEqualTypeOf<"x" | "y">();
    expectTypeOf(await steps.wait("c", { schema: z.string().transform(Number) })).toEqualTypeOf<number>();
    expectTypeOf(await steps.wait("d", { schema: v.boolean() })).toEqualTypeOf<boolean>();
    expectTypeOf(await steps.wait("e", { schema: type({ at: "string" }) })).toEqualTypeOf<{ at: string }>();
    expectTypeOf(await steps.wait("f", { schema: { type: "string" } })).toEqualTypeOf<unknown>();
    expectTypeOf(await steps.wait("g", { start: (id) => id.length })).toEqualTypeOf<unknown>();
    // @ts-expect-error A question needs a message.
    await steps.ask("h", {});
    // @ts-expect-error
    await steps.run("i", () => 1, { effect: "once" });
    // @ts-expect-error
    await steps.wait<string>("j", { schema: z.number() });
  },
});

// @ts-expect-error
tool({ ...described, approval: { from: "admin" }, execute() {} });
// @ts-expect-error `steps` is no part of `runtime`.
tool({ ...described, inject: runtime, execute: (_input, { steps }) => steps });

const locate = clientTool({
  ...described,
  input: z.object({ exact: z.boolean() }),
  output: z.object({ city: z.string() }),
});
expectTypeOf(await locate.invoke({ exact: true }, { answerer: () => 1 })).toEqualTypeOf<{ city: string }>();
// @ts-expect-error
await locate.invoke({ exact: "yes" });
// @ts-expect-error
clientTool({ ...described, execute() {} });

const guarded = locate.with({ approval: ({ exact }) => exact, toModel: ({ city }) => city });
expectTypeOf(guarded).toEqualTypeOf(locate);
export const loose: Tool<never, unknown, { user: { id: string } }>[] = [ship, guarded];

const box = toolbox([ship, locate], { actor: ({ user }) => user.id });
const clerk = agent({ name: "clerk", model, tools: box });
expectTypeOf(await box.resumeReady({ context: (id) => ({ user: { id } }) })).toEqualTypeOf<ToolResult[]>();
expectTypeOf(await clerk.resumeReady({ context: async (id) => ({ user: { id } }) })).toEqualTypeOf<RunResult[]>();
expectTypeOf(await box.pauses({ kind: "event", state: "ready" })).toEqualTypeOf<Pause[]>();
await toolbox([locate]).resumeReady();
// @ts-expect-error
await box.resumeReady();
// @ts-expect-error The values are made for each actor.
await box.resumeReady({ context: { user: { id: "ann" } } });
// @ts-expect-error
await clerk.resumeReady({ context: (id) => ({ user: id }) });
// @ts-expect-error
await box.decide("id", { approved: true, args: {} });
// @ts-expect-error
await box.pauses({ kind: "webhook" });
