import {
  memoryStore,
  runtime,
  type Siblings,
  type Store,
  tool,
  toolbox,
  type ToolboxOptions,
  type ToolOptions,
  type ToolResult,
} from "toolhaft";
import { z } from "zod";
import { type Around, intercept } from "../stores/intercept.js";
import { callOf } from "../support/calls.js";

export const description = "A tool under test.";

/** A parent with this body, over a write, a write that needs approval, and a read that gives whatever `look` does. */
export function shop(
  body: (tools: Siblings) => unknown,
  {
    look = () => 0,
    parent,
    ...options
  }: ToolboxOptions & { look?: (what: string) => unknown; parent?: ToolOptions } = {},
) {
  const paid: string[] = [];
  const common = { description, input: z.object({ what: z.string().default("") }) };
  const box = toolbox(
    [
      tool({
        name: "parent",
        description,
        effect: "idempotent",
        ...parent,
        inject: { tools: runtime.tools.required() },
        execute: (_, { tools }) => body(tools),
      }),
      tool({ ...common, name: "pay", execute: ({ what }) => (paid.push(what), what) }),
      tool({
        ...common,
        name: "ship",
        approval: true,
        execute: ({ what }) => (paid.push(`ship ${what}`.trim()), "shipped"),
      }),
      tool({ ...common, name: "look", effect: "read", execute: ({ what }) => look(what), toModel: () => "Seen." }),
    ],
    options,
  );

  /** Approves each pause and resumes, until the call ends. */
  async function finish(key?: string): Promise<ToolResult> {
    let result = await box.execute(callOf("parent"), { key });
    while (result.status === "pending") {
      await box.decide(result.approval.id, { approved: true });
      result = await box.resume(result.approval.id);
    }
    return result;
  }
  return { box, paid, finish };
}

/** A durable store whose operations go through `weather.around`, which a test may change. */
export function changeableStore(): { store: Store; weather: { around: Around } } {
  const weather: { around: Around } = { around: (_step, perform) => perform() };
  return {
    weather,
    store: { ...intercept(memoryStore(), (step, perform) => weather.around(step, perform)), durable: true },
  };
}

export const FAIR: Around = (_step, perform) => perform();

/** Fails the nth operation from now, counting from 0. */
export function failingAt(nth: number): Around {
  return (_step, perform) => (nth-- === 0 ? Promise.reject(new Error("The connection was reset.")) : perform());
}
