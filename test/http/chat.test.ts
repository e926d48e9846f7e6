import { validateUIMessages } from "ai";
import fc from "fast-check";
import { agent, toolbox } from "toolhaft";
import { chatHandler } from "toolhaft/http";
import { scriptedModel } from "toolhaft/testing";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { LONG } from "../support/long.js";
import { callsIn, plain, settled, textsIn, until, userMessage, visitor } from "./client.js";
import { openDesk, SECRET } from "./desk.js";

function open() {
  const desk = openDesk();
  const ann = visitor(desk, "user=ann");
  return { desk, ann, sam: visitor(desk, "staff=sam"), chat: ann.chat() };
}

describe("a turn", () => {
  it("streams the same messages that GET gives, with an id of its own for each call", async () => {
    const { ann, chat } = open();
    for (const text of ["Hello there", "/lookup\n/chart\n/crash", "/lookup", "/nothing {oops"])
      await chat.sendMessage({ text });
    const history = await ann.history();
    expect(plain(chat.messages)).toEqual(history);
    await validateUIMessages({ messages: history });
    const calls = callsIn(history);
    expect(calls.map(({ output, state }) => output ?? state)).toEqual([
      { status: "sent" },
      { year: 1970 },
      "output-error",
      { status: "sent" },
      "output-error",
    ]);
    expect(new Set(calls.map(({ toolCallId }) => toolCallId)).size).toBe(5);
    expect(JSON.stringify(history)).not.toContain(SECRET);
    expect(ann.posts).toHaveLength(4);
  });

  it("is one turn however often its message is posted", async () => {
    const { desk, ann } = open();
    const send = async (text: string, id: string) =>
      (await ann.post("/api/chat", { id: "chat", messages: [userMessage(text, id)] })).text();
    const replies = await Promise.all([send("Hi", "m1"), send("Hi", "m1")]);
    await send("Bye", "m2");
    replies.push(await send("Hi", "m1"));
    for (const reply of replies) expect(reply).toMatch(/You .*Hi.*"finish"/s);
    expect(desk.model.requests).toHaveLength(2);
  });

  it("takes a file as a data URL", async () => {
    const { desk, ann, chat } = open();
    await chat.sendMessage({
      text: "See",
      files: [{ type: "file", mediaType: "image/png", url: "data:image/png;base64,AAAA" }],
    });
    expect(desk.model.requests[0]).toContain('{"type":"image","mediaType":"image/png","data":"AAAA"}');
    expect(await ann.history()).toEqual(plain(chat.messages));
  });

  it("hides why it failed, and is the only kind that regenerate takes up", async () => {
    const { desk, ann, chat } = open();
    await chat.sendMessage({ text: "/fail" });
    expect(chat.error?.message).toBe("Something went wrong on the server. Try again.");
    expect(String(desk.errors)).toContain(SECRET);
    await validateUIMessages({ messages: await ann.history() });
    desk.model.isBroken = false;
    await chat.regenerate();
    expect(textsIn(chat.messages)).toEqual(["/fail", "You said: /fail"]);
    await chat.regenerate();
    expect(chat.error).toMatchObject({ statusCode: 409 });
  });

  it.each([
    [{ status: 400 }, ["Second", "Hello."]],
    [{ statusCode: 413 }, ["Second", "Hello."]],
    [{ status: 503 }, ["First", "Second", "Hello."]],
  ])("that failed with %j loses its message only if the provider refused that", async (fault, texts) => {
    const model = scriptedModel([Object.assign(new Error("No."), fault), "Hello."]);
    const support = agent({ name: "support", model, tools: toolbox([]) });
    const ann = visitor({ handle: chatHandler(support, { context: () => ({}), onError: () => {} }) }, "");
    const chat = ann.chat();
    for (const text of ["First", "Second"]) await chat.sendMessage({ text });
    expect([textsIn(await ann.history()), model.requests[1]?.messages.length]).toEqual([texts, texts.length - 1]);
  });

  it("refuses an edited message", async () => {
    const { ann, chat } = open();
    await chat.sendMessage({ text: "Hi" });
    const id = chat.messages[0]?.id;
    await chat.sendMessage({ text: "Edited", messageId: id });
    expect(chat.error).toMatchObject({ statusCode: 409 });
    expect((await ann.post("/api/chat", { id: "chat", messages: [userMessage("Edited", id)] })).status).toBe(409);
    expect(textsIn(await ann.history())).toEqual(["Hi", "You said: Hi"]);
  });

  it("does not stream the words of an agent that it calls", async () => {
    const inner = agent({ model: scriptedModel([SECRET]), tools: toolbox([]) });
    const ask = inner.asTool({ name: "ask", description: "Ask.", toModel: () => "Asked." });
    const model = scriptedModel([{ calls: [{ name: "ask", arguments: { input: "?" } }] }, "Done."]);
    const handle = chatHandler(agent({ name: "outer", model, tools: toolbox([ask]) }), { context: () => ({}) });
    const stream = await (
      await visitor({ handle }, "").post("/api/chat", { id: "c", messages: [userMessage("Go")] })
    ).text();
    expect(stream).toContain("Done.");
    expect(stream).not.toContain(SECRET);
  });
});

describe("a turn in progress", () => {
  it("keeps its connection busy while the model is silent", async () => {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    onTestFinished(() => void vi.useRealTimers());
    const { desk, ann } = open();
    const stream = (await ann.post("/api/chat", { id: "chat", messages: [userMessage("/hold")] })).text();
    await vi.advanceTimersByTimeAsync(30_000);
    desk.model.isHeld = false;
    await vi.advanceTimersByTimeAsync(100);
    const silence = /"One "(.*)"moment/s.exec(await stream)?.[1];
    expect(silence?.match(/^:$/gm)?.length).toBeGreaterThanOrEqual(6);
  });

  async function held() {
    const opened = open();
    void opened.chat.sendMessage({ text: "/hold" });
    await until(() => expect(textsIn(opened.chat.messages)).toEqual(["/hold", "One "]));
    return opened;
  }

  it("outlives its connection, and is joined word by word here and step by step elsewhere", async () => {
    const { desk, ann, chat } = await held();
    await chat.stop();
    const here = ann.chat({ messages: await ann.history() });
    const elsewhere = visitor(openDesk({ store: desk.store }), "user=ann").chat({ messages: await ann.history() });
    const joined = [here.resumeStream(), elsewhere.resumeStream()];
    await until(() => expect([textsIn(here.messages), elsewhere.status]).toEqual([["/hold", "One "], "submitted"]));
    desk.model.isHeld = false;
    await Promise.all([...joined, ...desk.kept]);
    expect(desk.kept).toHaveLength(1);
    for (const { messages } of [here, elsewhere]) expect(plain(messages)).toEqual(await ann.history());
    expect(textsIn(here.messages)).toEqual(["/hold", "One moment."]);
    expect((await ann.fetch("/api/chat/chat/stream")).status).toBe(204);
  });

  it.each(["here", "elsewhere"])("is stopped from %s, and the chat goes on", async (where) => {
    const { desk, ann, chat } = await held();
    const stopper = where === "here" ? ann : visitor(openDesk({ store: desk.store }), "user=ann");
    const stop = async (): Promise<unknown> => (await stopper.fetch("/api/chat/chat/stop", { method: "POST" })).json();
    expect([await stop(), await stop()]).toEqual([{ stopped: true }, { stopped: false }]);
    await settled(chat);
    expect([chat.status, chat.lastMessage?.metadata]).toEqual(["ready", { status: "aborted" }]);
    await chat.sendMessage({ text: "Hi" });
    expect(textsIn(await ann.history())).toEqual(["/hold", "Hi", "You said: Hi"]);
  });
});

describe("a call that waits", () => {
  it("for a reviewer lets the user chat on, and then shows what ran", async () => {
    const { desk, ann, sam, chat } = open();
    await chat.sendMessage({ text: '/refund {"amount":400}' });
    await chat.sendMessage({ text: "Any news?" });
    await settled(chat);
    expect(callsIn(chat.messages)).toMatchObject([
      { state: "output-available", output: { waiting: "approval" }, providerExecuted: true },
    ]);
    expect(ann.posts).toHaveLength(2);
    await sam.decide((await sam.pauses())[0]?.id, { approved: true, input: { amount: 90 } });
    const history = await ann.history();
    expect(callsIn(history)).toMatchObject([{ input: { amount: 90 }, output: expect.stringContaining("paid ann 90") }]);
    expect(textsIn(history.slice(-2))).toEqual(["Any news?", "You said: Any news?", "News: paid ann 90"]);
    expect(desk.done).toEqual(["paid ann 90"]);
  });

  it("for an event never shows the event's id", async () => {
    const { desk, ann } = open();
    const stream = await (await ann.post("/api/chat", { id: "chat", messages: [userMessage("/ship")] })).text();
    expect(stream).toContain('"output":{"waiting":"event"}');
    for (const half of String(desk.eventIds[0]).split("-"))
      expect(stream + JSON.stringify(await ann.history())).not.toContain(half);
  });

  it("asks its questions in turn, and again after a bad answer", async () => {
    const { desk, ann, chat } = open();
    await chat.sendMessage({ text: "/book" });
    async function answer(message: string, output: unknown): Promise<void> {
      const question = callsIn(chat.messages).at(-1);
      expect(question).toMatchObject({
        type: "tool-ask_user",
        state: "input-available",
        input: { message, schema: {} },
      });
      await chat.addToolOutput({ tool: "ask_user", toolCallId: question!.toolCallId, output });
      await settled(chat);
    }
    await answer("Which day?", "sun");
    await answer("Which day?", "tue");
    await answer("Which hour?", 9);
    expect(desk.done).toEqual(["booked tue 9"]);
    expect(callsIn(chat.messages).map(({ output }) => output)).toEqual(["booked tue 9", "tue", 9]);
    expect(plain(chat.messages)).toEqual(await ann.history());
    expect(ann.posts).toHaveLength(4);
  });

  it.each([
    [{ output: "Oslo" }, "Result: Oslo"],
    [{ output: 7 }, "does not match its output schema"],
    [{ output: "Atlantis" }, "does not match its output schema"],
    [{ state: "output-error", errorText: "No permission." }, "Result: No permission."],
  ] as const)("for the browser runs there once, and ends with %j", async (answer, told) => {
    const { ann } = open();
    const chat = ann.chat({
      onToolCall: ({ toolCall: { toolCallId } }) => void chat.addToolOutput({ tool: "locate", toolCallId, ...answer }),
    });
    await chat.sendMessage({ text: "/locate" });
    await settled(chat);
    expect(textsIn(chat.messages).at(-1)).toContain(told);
    expect(plain(chat.messages)).toEqual(await ann.history());
    expect(ann.posts).toHaveLength(2);
  });

  it.each([
    ["/cancel", true, "17", ["cancelled 17"]],
    ["/cancel", false, "17", []],
    ["/close", true, "all", ["cancelled all"]],
    ["/close", false, "all", []],
  ])("for the caller's approval of %s takes %s", async (text, approved, order, done) => {
    const { desk, ann, chat } = open();
    await chat.sendMessage({ text });
    const asked = callsIn(chat.messages).at(-1);
    expect(asked).toMatchObject({ type: "tool-cancel", input: { order }, approval: { requestReason: "Really?" } });
    await chat.addToolApprovalResponse({ id: asked!.approval!.id, approved });
    await settled(chat);
    expect(callsIn(chat.messages).at(-1)?.state).toBe(approved ? "output-available" : "output-denied");
    expect(desk.done).toEqual(done);
    expect(ann.posts).toHaveLength(2);
    await validateUIMessages({ messages: await ann.history() });
  });

  it.each(["/cancel", "/close"])(
    "asks again in the latest reply when the model repeats %s, and runs once",
    async (text) => {
      const { desk, ann, chat } = open();
      for (const each of [text, text]) await chat.sendMessage({ text: each });
      const asked = callsIn(chat.messages.slice(-1)).at(-1);
      expect([asked?.state, (await desk.box.pauses()).length]).toEqual(["approval-requested", 1]);
      await chat.addToolApprovalResponse({ id: asked!.approval!.id, approved: true });
      await settled(chat);
      expect([desk.done.length, textsIn(chat.messages).at(-1)]).toEqual([1, `News: ${desk.done[0]}`]);
      expect(new Set(callsIn(await ann.history()).map(({ state }) => state))).toEqual(new Set(["output-available"]));
    },
  );

  it("asks a repeat's questions in the latest reply, and does not have the browser run a repeat", async () => {
    const { desk, chat } = open();
    for (const text of ["/locate", "/book", "/locate\n/book"]) await chat.sendMessage({ text });
    expect(callsIn(chat.messages.slice(-1))[0]).toMatchObject({
      output: { waiting: "client" },
      providerExecuted: true,
    });
    for (const output of ["tue", 9]) {
      await chat.addToolOutput({ tool: "ask_user", toolCallId: callsIn(chat.messages).at(-1)!.toolCallId, output });
      await settled(chat);
    }
    expect([desk.done, textsIn(chat.messages).at(-1)]).toEqual([["booked tue 9"], "News: booked tue 9"]);
  });

  it("takes an answer in an earlier message, and shows a second tab the answer that came first", async () => {
    const { desk, ann, chat } = open();
    await chat.sendMessage({ text: "/locate" });
    const other = ann.chat({ messages: await ann.history() });
    await chat.sendMessage({ text: "Hi" });
    const { toolCallId } = callsIn(chat.messages)[0]!;
    await chat.addToolOutput({ tool: "locate", toolCallId, output: "Oslo" });
    await chat.sendMessage({ text: "Well?" });
    expect(desk.model.requests.at(-1)).toContain("Oslo");

    await other.addToolOutput({ tool: "locate", toolCallId, output: "Rome" });
    await settled(other);
    expect(callsIn(other.messages)).toMatchObject([{ output: "Oslo", providerExecuted: true }]);
    expect(ann.posts).toHaveLength(4);
  });
});

it("never loops, fails or runs a write twice, whatever the user and the reviewer do", async () => {
  const sends = [
    "Hi",
    "/lookup",
    "/book",
    "/locate",
    "/cancel",
    "/close",
    '/refund {"amount":5}',
    '/book\n/refund {"amount":5}\n/locate',
  ];
  const moves = fc.array(fc.constantFrom(...sends, "answer", "answer", "answer", "review", "reload"), {
    minLength: 4,
    maxLength: 9,
  });
  const property = fc.asyncProperty(moves, async (played) => {
    const { desk, ann, sam } = open();
    let chat = ann.chat();
    await chat.sendMessage({ text: "Hi" });
    let approvals = 0;
    for (const move of played) {
      const asked = callsIn(chat.messages).findLast(
        ({ state }) => state === "input-available" || state === "approval-requested",
      );
      const [pause] = (await sam.pauses()).filter(({ from }) => from === "reviewer");
      if (move === "reload") chat = ann.chat({ messages: await ann.history() });
      else if (move === "review") approvals += Number((await sam.decide(pause?.id, { approved: true })).ok);
      else if (move !== "answer") await chat.sendMessage({ text: move });
      else if (asked?.approval) await chat.addToolApprovalResponse({ id: asked.approval.id, approved: true });
      else if (asked)
        await chat.addToolOutput({
          tool: "any",
          toolCallId: asked.toolCallId,
          output: /hour/.test(JSON.stringify(asked.input)) ? 9 : "mon",
        });
      await settled(chat);
      expect([chat.error, desk.errors]).toEqual([undefined, []]);
    }
    expect(ann.posts.length).toBeLessThanOrEqual(played.length + 1);
    expect(desk.done.filter((line) => line.startsWith("paid"))).toHaveLength(approvals);
    for (const messages of [chat.messages, await validateUIMessages({ messages: await ann.history() })]) {
      const ids = [...messages.map(({ id }) => id), ...callsIn(messages).map(({ toolCallId }) => toolCallId)];
      expect(ids).toEqual([...new Set(ids)]);
    }
  });
  await fc.assert(property, { seed: 17, numRuns: LONG ? 400 : 25 });
}, 600_000);
