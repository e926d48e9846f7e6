import {
  agent,
  memoryStore,
  type Message,
  type Pause,
  runtime,
  steps,
  type Store,
  textOf,
  tool,
  toolbox,
} from "toolhaft";
import { scriptedModel } from "toolhaft/testing";
import { afterEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { z } from "zod";
import { ANA, asActor, desk, hanging, linesOf, refundOf } from "./support.js";

type UserMessage = Extract<Message, { role: "user" }>;

const DAY = 86_400_000;
const idOf = ({ pauses }: { pauses: Pause[] }): string => (pauses[0] as Pause).id;
afterEach(() => void vi.useRealTimers());

describe("a thread", () => {
  it("gives each turn the conversation so far, in any process", async () => {
    const first = desk([{ calls: [{ name: "status" }] }, "Shipped."]);
    expect(await first.thread.send("Where is it?")).toMatchObject({ status: "done", text: "Shipped." });
    const second = desk(["Welcome."], { store: first.store });
    const run = await second.thread.send("Thanks");
    const before = ["user: Where is it?", "assistant: status", "tool: shipped", "assistant: Shipped.", "user: Thanks"];
    expect(linesOf(second.model.requests[0]!.messages)).toEqual(before);
    expect(run.results).toEqual([]);
    expect(linesOf(await first.thread.messages())).toEqual([...before, "assistant: Welcome."]);
  });

  it("belongs to its actor and its agent", async () => {
    const { support, thread, store } = desk(["Hello."]);
    const run = await thread.send("Hi");
    const bob = { context: { user: "bob" } };
    expect(await support.thread("chat", bob).messages()).toEqual([]);
    expect(await support.threads(bob)).toEqual([]);
    await expect(support.resume(run.id, bob)).rejects.toThrow("There is no run");
    await expect(support.thread("chat", bob).resume()).rejects.toThrow('There is no thread "chat"');
    expect(await desk([], { store, name: "sales" }).thread.messages()).toEqual([]);
  });

  it("lets sends take turns, and makes one turn of a key that is sent twice", async () => {
    const { thread, model } = desk(["one", "two", "three"]);
    const runs = await Promise.all([thread.send("a", { key: "a" }), thread.send("b"), thread.send("a", { key: "a" })]);
    expect(runs.map(({ text }) => text)).toEqual(["one", "two", "one"]);
    await thread.send("c");
    expect(await thread.send("a", { key: "a" })).toMatchObject({ id: runs[0].id, status: "done", text: "one" });
    await expect(thread.send("other", { key: "a" })).rejects.toThrow("sent with another message");
    expect(model.requests).toHaveLength(3);
  });

  it("keeps run.state from turn to turn", async () => {
    const count = tool({
      name: "count",
      description: "Count.",
      inject: { run: runtime.run },
      execute: (_, { run }) => (run!.state.count = Number(run!.state.count ?? 0) + 1),
    });
    const turn = [{ calls: [{ name: "count" }] }, "Done."];
    const counter = agent({
      name: "counter",
      model: scriptedModel([...turn, ...turn, ...turn]),
      tools: toolbox([count]),
    });
    for (const expected of [1, 2, 3]) expect((await counter.thread("t").send("Go")).state).toEqual({ count: expected });
  });

  it("resumes a turn that failed, with events", async () => {
    const { thread } = desk([new Error("overloaded"), "Hello."]);
    expect((await thread.send("Hi")).status).toBe("failed");
    const types = [];
    for await (const { type } of thread.streamResume()) types.push(type);
    expect(types).toEqual(["run_start", "step_start", "model_delta", "step_end", "run_end"]);
    expect(linesOf(await thread.messages())).toEqual(["user: Hi", "assistant: Hello."]);
  });

  it("puts a message in the place of one that got no reply, only when asked to", async () => {
    const { thread } = desk([new Error("down"), "one", new Error("too long"), "two", "three"], { window: 2 });
    await thread.send("a");
    await thread.send("b");
    await thread.send("c");
    for (const text of ["d", "e"]) await thread.send(text, { replaceUnanswered: true });
    const expected = [
      "user: a",
      "user: b",
      "assistant: one",
      "user: d",
      "assistant: two",
      "user: e",
      "assistant: three",
    ];
    expect(linesOf(await thread.messages())).toEqual(expected);
  });

  it("stops a turn, and goes on afterwards", async () => {
    const { step, begun } = hanging();
    const { thread, support } = desk([step, "Hello."]);
    const sending = thread.send("Hi");
    await begun;
    expect(await thread.stop()).toBe(true);
    expect((await sending).status).toBe("aborted");
    expect(await thread.stop()).toBe(false);
    expect(await support.resumeReady(asActor)).toEqual([]);
    expect((await thread.send("Again")).text).toBe("Hello.");
  });

  it("lists threads a page at a time, the latest first", async () => {
    vi.useFakeTimers({ toFake: ["Date"] });
    const { support } = desk(["", "", "", ""]);
    for (const id of ["a", "b", "c", "a"]) {
      await support.thread(id, ANA).send("Hi");
      vi.advanceTimersByTime(1000);
    }
    const ids = async (query: object) => (await support.threads({ ...ANA, ...query })).map(({ id }) => id);
    expect(await ids({ limit: 2 })).toEqual(["a", "c"]);
    expect(await ids({ after: "c" })).toEqual(["b"]);
  });

  it("is erased with its pauses, and its id and keys can be used again", async () => {
    const { thread, box, support } = desk([refundOf(), "Wait.", { calls: [{ name: "book" }] }, "Hello."]);
    await thread.send("Refund", { key: "1" });
    await thread.send("Book");
    await thread.delete();
    expect([await box.pauses(), await thread.messages(), await support.threads(ANA)]).toEqual([[], [], []]);
    expect((await thread.send("Hi", { key: "1" })).messages).toHaveLength(2);
  });

  it("outlasts other traffic, and ends once it has been idle for keepThreads", async () => {
    vi.useFakeTimers({ toFake: ["Date"] });
    const { thread, box } = desk(["Hello.", "Who?"], { store: memoryStore({ capacity: 2 }) });
    await thread.send("Hi");
    for (const key of ["a", "b", "c"]) await box.execute({ id: "1", name: "status", arguments: {} }, { ...ANA, key });
    vi.advanceTimersByTime(89 * DAY);
    expect(await thread.messages()).toHaveLength(2);
    vi.advanceTimersByTime(2 * DAY);
    expect(await thread.messages()).toEqual([]);
    expect(linesOf((await thread.send("Me")).messages)).toEqual(["user: Me", "assistant: Who?"]);
  });

  it("works on a store that has only the required methods, for as long as that can keep it", async () => {
    const store: Store = { ...memoryStore(), find: undefined, tail: undefined };
    expect(() => desk([], { store, keepThreads: 8 * DAY })).toThrow('"keepThreads" of 604800000 or less');
    const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
    onTestFinished(() => warn.mockRestore());
    desk([], { store, keepThreads: 7 * DAY });
    expect(warn).not.toHaveBeenCalled();
    const { thread, support } = desk(["one", "two"], { store });
    await thread.send("a", { key: "a" });
    await thread.send("b");
    expect((await thread.send("a", { key: "a" })).text).toBe("one");
    expect(await support.threads(ANA)).toMatchObject([{ id: "chat" }]);
    expect(warn.mock.calls).toEqual([[expect.stringContaining("more than 7 days")]]);
  });

  it("names what is wrong with its use", async () => {
    const { thread } = desk([]);
    expect(() => desk([], { name: undefined })).toThrow('needs an agent with a "name"');
    await expect(thread.send(" ")).rejects.toThrow("empty message");
    await expect(thread.send([{ role: "user", content: "Hi" }] as never)).rejects.toThrow("the text of one message");
    await expect(thread.send("Hi", ANA as never)).rejects.toThrow('no option "context"');
    await expect(thread.send("Hi", { replaceUnanswered: "yes" as never })).rejects.toThrow('"if_refused"');
  });
});

describe("a call that waits in a thread", () => {
  it("does not lock the chat, and its outcome comes late with the input that ran", async () => {
    const { thread, box, paid, model, support } = desk([refundOf(), "It waits.", "Not yet.", "You got 15."]);
    const run = await thread.send("Refund");
    expect(run).toMatchObject({ status: "paused", text: "It waits.", results: [{ status: "pending" }] });
    expect(run.pauses).toMatchObject([{ kind: "approval", threadId: "chat", runId: run.id }]);
    expect(await thread.send("Any news?")).toMatchObject({ status: "done", text: "Not yet." });
    expect(await thread.resume()).toMatchObject({ status: "paused", pauses: run.pauses });
    expect(await support.resumeReady(asActor)).toEqual([]);

    await box.decide(idOf(run), { approved: true, input: { order: "17", amount: 15 } });
    const resumed = await Promise.all([support.resumeReady(asActor), support.resumeReady(asActor)]);
    expect(resumed.flat()).toMatchObject([
      { status: "done", text: "You got 15.", results: [{ artifact: "Paid 15." }] },
    ]);
    expect(paid).toEqual([15]);
    const { messages } = model.requests[3]!;
    expect(messages.slice(0, 3)).toEqual(model.requests[1]!.messages);
    expect(linesOf(messages).slice(2)).toEqual([
      "tool: stand-in",
      "assistant: It waits.",
      "user: Any news?",
      "assistant: Not yet.",
      "late",
    ]);
    expect(textOf(messages.at(-1) as UserMessage)).toMatch(/not the user's words.*"refund".*"amount":15.*Paid 15/s);
  });

  it("runs at the next send, before the user's message", async () => {
    const { thread, box, paid } = desk([refundOf(), "It waits.", "It was denied."]);
    await box.decide(idOf(await thread.send("Refund")), { approved: false, reason: "Too old." });
    const { messages } = await thread.send("Any news?");
    expect(linesOf(messages).slice(4)).toEqual(["late", "user: Any news?", "assistant: It was denied."]);
    expect(textOf(messages[4] as UserMessage)).toContain("Too old.");
    expect(paid).toEqual([]);
  });

  it("is joined by the same call, however that is spelt, until its outcome is in the thread", async () => {
    const { thread, box, paid, support } = desk([
      refundOf(),
      "Wait.",
      refundOf("20"),
      "Wait.",
      "Paid.",
      refundOf(),
      "Wait.",
    ]);
    const first = await thread.send("Refund");
    expect(await thread.send("Again!")).toMatchObject({ status: "paused", pauses: first.pauses });
    expect(await box.pauses()).toHaveLength(1);
    await box.decide(idOf(first), { approved: true });
    expect(await support.resume(first.id, ANA)).toMatchObject({ status: "done", text: "Paid." });
    expect(paid).toEqual([20]);
    expect(idOf(await thread.send("Once more"))).not.toBe(idOf(first));
  });

  it("is joined by a repeat that comes just after its approval", async () => {
    const { thread, box, paid } = desk([
      refundOf(),
      "Wait.",
      async () => (await box.decide(idOf(first), { approved: true }), refundOf()),
      "Wait.",
      "Paid.",
    ]);
    const first: { pauses: Pause[] } = await thread.send("Refund");
    await thread.send("Again!");
    expect((await thread.resume()).text).toBe("Paid.");
    expect([paid, await box.pauses()]).toEqual([[20], []]);
  });

  it("shows its question in a repeat's turn too, and a resume of that turn stores nothing", async () => {
    const book = { calls: [{ name: "book" }] };
    const { thread, support, store } = desk([book, book]);
    const [first, second] = [await thread.send("Book"), await thread.send("Book it")];
    expect((await support.get(second.id, ANA))?.pauses).toEqual(first.pauses);
    const put = vi.spyOn(store, "put");
    expect([(await thread.resume()).pauses, put.mock.calls]).toEqual([first.pauses, []]);
  });

  it("reaches resumeReady even if the toolbox has resumed it, as does a run's", async () => {
    const { thread, box, support, paid } = desk([refundOf(1), "It waits.", refundOf(2), "Paid.", "Paid."]);
    for (const run of [await thread.send("Refund"), await support.run("Refund", ANA)]) {
      await box.decide(idOf(run), { approved: true });
      await box.resume(idOf(run), ANA);
    }
    const told = (await support.resumeReady(asActor)).map(({ text }) => text);
    expect([told, paid, await support.resumeReady(asActor)]).toEqual([["Paid.", "Paid."], [1, 2], []]);
  });

  it("is still its thread's when the toolbox has resumed it and it pauses again", async () => {
    const book = tool({
      name: "book",
      description: "Book a pickup.",
      approval: true,
      inject: { steps },
      execute: (_, { steps }) => steps.ask("day", { message: "Which day?", schema: z.string() }),
    });
    const box = toolbox([book]);
    const model = scriptedModel([{ calls: [{ name: "book" }] }, "It waits.", "Booked."]);
    const support = agent({ name: "support", model, tools: box });
    const run = await support.thread("chat").send("Book");
    await box.decide(idOf(run), { approved: true });
    await box.resume(idOf(run));
    const [question] = await box.pauses();
    expect(question).toMatchObject({ kind: "question", runId: run.id, threadId: "chat" });
    await box.answer(question!.id, "mon");
    expect(await support.resumeReady()).toMatchObject([{ text: "Booked." }]);
  });

  it("ends the turn of a model that only repeats it", async () => {
    const { thread, model } = desk([refundOf(), refundOf(), refundOf()]);
    expect(await thread.send("Refund")).toMatchObject({ status: "paused", pauses: [{ name: "refund" }] });
    expect(model.requests).toHaveLength(2);
  });

  it("gets its own result if the caller answers before anything else is said", async () => {
    const { thread, box, model } = desk([{ calls: [{ name: "book" }, { name: "locate" }] }, "Booked."]);
    const run = await thread.send("Book");
    expect([run.status, model.requests.length]).toEqual(["paused", 1]);
    for (const { id, kind } of run.pauses) await box.answer(id, kind === "question" ? "mon" : "Oslo");
    const { messages, id } = await thread.resume();
    expect(linesOf(messages).slice(2)).toEqual(["tool: Booked for mon.,Oslo", "assistant: Booked."]);
    expect(id).toBe(run.id);
  });

  it("gets a stand-in if the caller talks past its question, and can still be answered", async () => {
    const { thread, box } = desk([{ calls: [{ name: "book" }, { name: "status" }] }, "Take your time.", "Booked."]);
    const run = await thread.send("Book");
    expect(linesOf((await thread.send("Hm")).messages)[2]).toBe("tool: stand-in,shipped");
    await box.answer(idOf(run), "tue");
    expect(linesOf((await thread.resume()).messages).slice(-2)).toEqual(["late", "assistant: Booked."]);
  });

  it("is told of when it expires", async () => {
    vi.useFakeTimers({ toFake: ["Date"] });
    const { thread, support } = desk([refundOf(), "Wait.", "It expired."]);
    await thread.send("Refund");
    vi.advanceTimersByTime(2 * DAY);
    expect(await support.resumeReady(asActor)).toMatchObject([
      { text: "It expired.", results: [{ error: { code: "denied" } }] },
    ]);
    expect(await support.resumeReady(asActor)).toEqual([]);
  });

  it("is told of later if the model fails just then, and runs once", async () => {
    const { thread, support, box, paid } = desk([refundOf(), "Wait.", new Error("overloaded"), "Paid."]);
    await box.decide(idOf(await thread.send("Refund")), { approved: true });
    expect((await thread.resume()).status).toBe("failed");
    expect(await support.resumeReady(asActor)).toMatchObject([{ status: "done", text: "Paid." }]);
    expect(paid).toEqual([20]);
  });
});
