import { memoryStore, type Middleware, runtime, type Store, tool, toolbox, ToolError, type ToolResult } from "toolhaft";
import { afterEach, expect, test, vi } from "vitest";
import { type Around, intercept } from "./intercept.js";
import { outcomeOf, retryOnce } from "./till.js";

const CALL = { id: "call", name: "pay", arguments: {} };
const KEY = { key: "once" };
const TIMEOUT = 5_000;

const never = (): Promise<never> => new Promise(() => {});
const after = (milliseconds: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, milliseconds));

function shop(store: Store, execute: () => unknown, middleware: Middleware[] = []) {
  return toolbox([tool({ name: "pay", description: "Pays.", timeout: TIMEOUT, execute })], { store, middleware });
}

/** A durable store whose first operation of one kind goes through `around`. */
function once(store: Store, wanted: string, around: (perform: () => Promise<unknown>) => Promise<unknown>): Store {
  let isSpent = false;
  const first = (step: string, perform: () => Promise<unknown>): Promise<unknown> =>
    step !== wanted || isSpent ? perform() : ((isSpent = true), around(perform));
  return { ...intercept(store, first as Around), durable: true };
}

afterEach(() => void vi.useRealTimers());

test.each([
  ["tool_error", new ToolError("Declined.")],
  ["outcome_unknown", new Error("Reset.")],
])("middleware that retries a replayed %s does not run the write again", async (code, thrown) => {
  const pay = vi.fn().mockRejectedValue(thrown);
  const box = shop(memoryStore(), pay, [retryOnce]);
  await box.execute(CALL, KEY);
  expect(await box.execute(CALL, KEY)).toMatchObject({ error: { code }, replayed: true });
  expect(pay).toHaveBeenCalledOnce();
});

test("middleware that retries a key conflict does not take the key", async () => {
  const pay = vi.fn(() => "paid");
  const box = toolbox(
    ["pay", "repay"].map((name) => tool({ name, description: "Pays.", execute: pay })),
    {
      middleware: [retryOnce],
    },
  );
  await box.execute(CALL, KEY);
  expect(outcomeOf(await box.execute({ ...CALL, name: "repay" }, KEY))).toBe("key_conflict");
  expect(pay).toHaveBeenCalledOnce();
});

test("middleware that retries a wait for a running write does not take its claim", async () => {
  vi.useFakeTimers();
  const store = memoryStore();
  const pay = vi.fn(never);
  void toolbox([tool({ name: "pay", description: "Pays.", timeout: Infinity, execute: pay })], { store }).execute(
    CALL,
    KEY,
  );
  const repeat = shop(store, pay, [retryOnce]).execute(CALL, KEY);
  await vi.advanceTimersByTimeAsync(3 * TIMEOUT);
  expect(outcomeOf(await repeat)).toBe("outcome_unknown");
  expect(pay).toHaveBeenCalledOnce();
});

test("a claim that fails late does not free the claim that a retry has since made", async () => {
  vi.useFakeTimers();
  const store = memoryStore();
  const pay = vi.fn(() => after(2_000));
  const slow = once(store, "put running", () => after(TIMEOUT + 500).then(() => Promise.reject(new Error("Down."))));
  const first = shop(slow, pay, [retryOnce]).execute(CALL, KEY);
  await vi.advanceTimersByTimeAsync(TIMEOUT + 1_000);
  const repeat = shop(store, pay).execute(CALL, KEY);
  await vi.advanceTimersByTimeAsync(TIMEOUT);
  expect(await Promise.all([first, repeat])).toMatchObject([{ status: "ok" }, { replayed: true }]);
  expect(pay).toHaveBeenCalledOnce();
});

test("a claimant that hears of its claim only after it was settled does not start", async () => {
  vi.useFakeTimers();
  const store = memoryStore({ lease: 1_000 });
  const pay = vi.fn(() => "paid");
  const late = shop(
    once(store, "put running", (perform) => perform().finally(() => after(3_000))),
    pay,
  ).execute(CALL, KEY);
  await vi.advanceTimersByTimeAsync(2_000);
  const box = shop(store, pay);
  await box.settle((await box.unknownOutcomes())[0]!.id, { happened: false });
  await box.execute(CALL, KEY);
  await vi.advanceTimersByTimeAsync(2_000);
  expect(await late).toMatchObject({ status: "ok", replayed: true });
  expect(pay).toHaveBeenCalledOnce();
});

test("a write made before an unkeyed pause is not made again after an unknown outcome is settled", async () => {
  const payFee = vi.fn(() => "paid");
  const payRest = vi.fn().mockRejectedValueOnce(new Error("Reset.")).mockResolvedValue("paid");
  const fee = tool({ name: "fee", description: "Pays the fee.", execute: payFee });
  const rest = tool({ name: "rest", description: "Pays the rest.", approval: true, execute: payRest });
  const parent = tool({
    name: "pay",
    description: "Pays both.",
    effect: "idempotent",
    inject: { tools: runtime.tools.required() },
    execute: async (_input, { tools }) => [await tools.call("fee"), await tools.call("rest")],
  });
  const box = toolbox([parent, fee, rest]);
  const { id } = ((await box.execute(CALL)) as Extract<ToolResult, { status: "pending" }>).approval;
  await box.decide(id, { approved: true });
  expect(outcomeOf(await box.resume(id))).toBe("outcome_unknown");
  for (const unknown of await box.unknownOutcomes()) await box.settle(unknown.id, { happened: false });
  expect(outcomeOf(await box.resume(id))).toBe("ok");
  expect([payFee.mock.calls.length, payRest.mock.calls.length]).toEqual([1, 2]);
});
