import {
  agent,
  type AgentOptions,
  clientTool,
  fromContext,
  type Message,
  memoryStore,
  steps,
  type Store,
  textOf,
  tool,
  toolbox,
} from "toolhaft";
import { type ScriptStep, scriptedModel } from "toolhaft/testing";
import { z } from "zod";

export const ANA = { context: { user: "ana" } };
export const asActor = { context: (user: string) => ({ user }) };
export const refundOf = (amount: unknown = 20) => ({ calls: [{ name: "refund", arguments: { order: "17", amount } }] });

/** A support desk. Two that share `store` and `paid` stand for two processes. */
export function desk(
  script: readonly ScriptStep[],
  {
    store = memoryStore(),
    paid = [],
    ...options
  }: Partial<AgentOptions<{ user: string }>> & { store?: Store; paid?: number[] } = {},
) {
  const refund = tool({
    name: "refund",
    description: "Refund an order.",
    input: z.object({ order: z.string(), amount: z.number(), currency: z.string().default("EUR") }),
    inject: { user: fromContext<string>() },
    approval: { from: "reviewer" },
    execute: ({ amount }) => (paid.push(amount), `Paid ${amount}.`),
  });
  const book = tool({
    name: "book",
    description: "Book a pickup.",
    inject: { steps },
    execute: async (_, { steps }) =>
      `Booked for ${await steps.ask("day", { message: "Which day?", schema: z.enum(["mon", "tue"]) })}.`,
  });
  const locate = clientTool({
    name: "locate",
    description: "Where the user is.",
    input: z.object({}),
    output: z.string(),
  });
  const status = tool({ name: "status", description: "An order's status.", effect: "read", execute: () => "shipped" });
  const box = toolbox([refund, book, locate, status], { store, actor: ({ user }) => user });
  const model = scriptedModel(script);
  const support = agent({ name: "support", model, tools: box, ...options });
  return { support, box, model, store, paid, thread: support.thread("chat", ANA) };
}

/** One short line for each message. */
export function linesOf(messages: readonly Message[]): string[] {
  return messages.map((message) => {
    if (message.role === "user") return message.late ? "late" : `user: ${textOf(message)}`;
    if (message.role === "assistant")
      return `assistant: ${message.text}${message.calls.map(({ name }) => name).join()}`;
    return `tool: ${message.results.map((result) => (textOf(result).includes("no outcome yet") ? "stand-in" : textOf(result))).join()}`;
  });
}

/** A step of a script that never ends, and a promise that it has begun. */
export function hanging(): { step: ScriptStep; begun: Promise<void> } {
  let begin!: () => void;
  const begun = new Promise<void>((resolve) => (begin = resolve));
  return { step: () => (begin(), new Promise<never>(() => {})), begun };
}
