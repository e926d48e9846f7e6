// One conversation, with a fault at each of its store operations in turn.
import { memoryStore, type Model, type Store, textOf } from "toolhaft";
import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { type Around, intercept } from "../stores/intercept.js";
import { asActor, desk, hanging, linesOf } from "./support.js";

const LEASE = 60_000;
beforeEach(() => void vi.useFakeTimers({ toFake: ["Date"] }));
afterEach(() => void vi.useRealTimers());

/** It goes by the last message alone, so that it answers alike in every process. */
const model: Model = {
  async generate({ messages }) {
    const last = messages.at(-1);
    const said = last?.role === "user" ? (last.late ? "news" : textOf(last)) : "result";
    const call = { id: "call", name: said, arguments: said === "refund" ? { order: "17", amount: 20 } : {} };
    const isCall = said === "refund" || said === "book";
    return { text: isCall ? "" : `Heard ${said}.`, calls: isCall ? [call] : [], finish: "stop" };
  },
};

/** Safe to play again from the top, as an application would after a fault. */
async function converse(store: Store, paid: number[], mayGoOn = () => true): Promise<void> {
  const { thread, box, support } = desk([], { model, store, paid });
  const actions = [
    () => thread.send("refund", { key: "1" }),
    () => thread.send("hello", { key: "2" }),
    async () =>
      Promise.all((await box.pauses({ kind: "approval" })).map(({ id }) => box.decide(id, { approved: true }))),
    () => support.resumeReady(asActor),
    () => thread.send("book", { key: "3" }),
    async () => Promise.all((await box.pauses({ kind: "question" })).map(({ id }) => box.answer(id, "mon"))),
    () => support.resumeReady(asActor),
  ];
  for (const act of actions) if (mayGoOn()) await act();
}

const WHOLE = [
  ["user: refund", "assistant: refund", "tool: stand-in", "assistant: Heard result."],
  ["user: hello", "assistant: Heard hello.", "late", "assistant: Heard news."],
  ["user: book", "assistant: book", "tool: Booked for mon.", "assistant: Heard result."],
].flat();

const never = (): Promise<never> => new Promise(() => {});
const reset = (): Promise<never> => Promise.reject(new Error("The connection was reset."));

it.each(["dies", "fails once", "loses one reply"])("ends the same wherever a process %s", async (fault) => {
  for (let nth = 0, isHit = true; isHit; nth++) {
    const [store, paid] = [memoryStore({ lease: LEASE }), [] as number[]];
    let count = 0;
    let die!: () => void;
    const died = new Promise<void>((resolve) => (die = resolve));
    const around: Around = (_step, perform) => {
      if (fault === "dies") return count++ < nth ? perform() : (die(), never());
      if (count++ !== nth) return perform();
      return fault === "fails once" ? reset() : perform().then(reset);
    };
    await Promise.race([converse(intercept(store, around), paid, () => count <= nth).catch(() => {}), died]);
    isHit = count > nth;

    vi.advanceTimersByTime(2 * LEASE);
    const { thread, box, support } = desk([], { model, store, paid });
    const where = `at operation ${nth}`;
    await support.resumeReady(asActor);
    // With no help from the user, a turn whose process died has its reply.
    if (fault === "dies") expect.soft((await thread.messages()).at(-1)?.role ?? "assistant", where).toBe("assistant");
    await converse(store, paid);
    const messages = await thread.messages();
    expect.soft(linesOf(messages), where).toEqual(WHOLE);
    const news = JSON.stringify(messages[6]);
    if (news.includes("outcome_unknown")) expect.soft(paid.length, where).toBeLessThanOrEqual(1);
    else expect.soft([paid, news], where).toEqual([[20], expect.stringContaining("Paid 20.")]);
    const left = [await box.pauses(), await box.pauses({ state: "ready" }), await support.resumeReady(asActor)];
    expect.soft(left.flat(), where).toEqual([]);
  }
});

it("takes one process's sends in the order in which they were made, also past one that gives up", async () => {
  const slow: Around = async (_step, perform) => (
    await new Promise((go) => setTimeout(go, Math.random() * 3)),
    perform()
  );
  const { thread } = desk([], { model, store: intercept(memoryStore(), slow) });
  const texts = "abcdefgh".split("");
  const runs = await Promise.all(
    texts.map((text) => thread.send(text, { signal: text === "c" ? AbortSignal.abort() : undefined })),
  );
  expect(runs[2]?.status).toBe("aborted");
  const lines = linesOf(await thread.messages()).filter((line) => line.startsWith("user"));
  expect(lines).toEqual("abdefgh".split("").map((text) => `user: ${text}`));
});

it("does not queue for ever behind a turn that its host dropped", async () => {
  const { step, begun } = hanging();
  const store = { ...memoryStore({ lease: 50 }), renew: never };
  const { thread } = desk([step, "Hello."], { store });
  void thread.send("Hi");
  await begun;
  vi.advanceTimersByTime(100);
  expect((await thread.send("Anybody?")).text).toBe("Hello.");
});

it("has resumeReady wait longer and longer while the model keeps failing", async () => {
  const outage = Array.from({ length: 5 }, () => new Error("Down."));
  const refund = { calls: [{ name: "refund", arguments: { order: "17", amount: 20 } }] };
  const { thread, box, support } = desk([refund, "It waits.", ...outage, "Paid."]);
  await box.decide((await thread.send("Refund")).pauses[0]!.id, { approved: true });
  const triedAt: number[] = [];
  for (let seconds = 0; seconds < 100; seconds += 5) {
    if ((await support.resumeReady(asActor)).length > 0) triedAt.push(seconds);
    vi.advanceTimersByTime(5000);
  }
  expect([triedAt, linesOf(await thread.messages()).at(-1)]).toEqual([[0, 5, 10, 15, 35, 70], "assistant: Paid."]);
});
