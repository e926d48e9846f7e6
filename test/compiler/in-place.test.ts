import { SetupError, tool } from "toolhaft";
import { beforeAll, expect, test } from "vitest";
import { compiled, type LooseTool } from "./project.js";

type Sample = {
  made: Record<string, LooseTool>;
  refund: (amount?: number, at?: Date) => string;
  service: { count: (by: number) => number };
  sameMethod: boolean;
};

let sample: Sample;

beforeAll(async () => {
  sample = await compiled<Sample>(`
    const hoisted = tool(refund)
    /** Refund é😀. @tool @approval */
    export function refund(amount = 100, at?: Date) { return "sent " + amount }
    /** Do. @tool anonymous */
    export default function <Text extends string>(text: Text) { return text }
    import self from "./tools.js"
    class Counter {
      #total = 10
      /** Do. @tool */ count(by: number) { return (this.#total += by) }
      /** Do. @tool */ field = (by: number) => this.#total * by
      /** Do. @tool */ static make(by: number) { return this.name.length > 0 ? by : 0 }
    }
    class Special extends Counter {}
    const literal = { base: 5, /** Do. @tool */ add(by: number) { return this.base + by },
      /** Do. @tool */ half: (by: number) => by / 2 }
    const unnamed = new (class { base = 7; /** Do. @tool */ plus(by: number) { return this.base + by } })()
    function factory(base: number) {
      "use strict"
      /** Do. @tool */
      function inner(by: number) { return base + by }
      return tool(inner)
    }
    export const service = new Counter()
    export const sameMethod = service.count === new Counter().count
    export const made = {
      hoisted, anonymous: tool(self), method: tool(new Counter().count), inherited: tool(new Special()
        .count), bound: tool(service.count.bind(service)), field: tool(new Counter().field), static: tool(Counter.make),
      literal: tool(literal.add), property: tool(literal.half), unnamed: tool(unnamed.plus), closure: factory(30),
    }`);
});

test.each(
  Object.entries({
    method: 12,
    inherited: 12,
    bound: 12,
    field: 20,
    static: 2,
    literal: 7,
    property: 1,
    unnamed: 9,
    closure: 32,
  }),
)("a function of the kind '%s' becomes a tool with its own this", async (kind, expected) => {
  expect(await sample.made[kind]?.invoke({ by: 2 })).toBe(expected);
});

test("a declaration works above its own line, and so does an anonymous default export", async () => {
  expect(sample.made.hoisted?.spec.description).toBe("Refund é😀.");
  expect(await sample.made.anonymous?.invoke({ text: "a" })).toBe("a");
});

test("a function stays itself", () => {
  expect(sample.refund(5)).toBe("sent 5");
  expect(sample.refund.name).toBe("refund");
  expect(sample.sameMethod).toBe(true);
});

test("options win over the comment, but an undefined one does not", async () => {
  const renamed = tool(sample.refund, { name: "pay", description: "Pay.", approval: false, effect: "idempotent" });
  expect(renamed.spec).toMatchObject({ name: "pay", description: "Pay.", effect: "idempotent" });
  expect(await renamed.invoke({})).toBe("sent 100");
  await expect(tool(sample.refund, { approval: undefined }).invoke({})).rejects.toMatchObject({
    code: "approval_required",
  });
});

test("an approval policy sees defaults and dates", async () => {
  const policed = tool(sample.refund, {
    approval: ({ amount, at }: { amount: number; at?: Date }) => amount > 50 || at instanceof Date,
  });
  expect(await policed.invoke({ amount: 1 })).toBe("sent 1");
  await expect(policed.invoke({})).rejects.toMatchObject({ code: "approval_required" });
  await expect(policed.invoke({ amount: 1, at: "2026-01-01T00:00:00Z" })).rejects.toMatchObject({
    code: "approval_required",
  });
});

test("a mistake in the call of tool() is named", () => {
  const { count } = sample.service;
  expect(() => tool(count)).toThrow("tool(object.count.bind(object))");
  expect(() => tool(count.bind(sample.service, 1))).toThrow("has arguments bound");
  expect(() => tool(sample.refund, { input: {} } as object)).toThrow('takes "input" from its function');
  expect(() => tool(sample.refund, { needsApproval: true, approval: false, efect: "read" } as object)).toThrow(
    'Write "effect"',
  );
});

test("without the compiler, tool(fn) names the three routes", () => {
  const make = (): unknown => tool(function plain() {});
  expect(make).toThrow(SetupError);
  expect(make).toThrow(/tool\(plain\).*toolhaft\/register.*toolhaft\/unplugin.*toolhaft generate/);
});
