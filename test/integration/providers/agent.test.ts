import { agent, type Delta, type Message, searchTools, textOf, textProtocol, tool, toolbox, ToolError } from "toolhaft";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { FORMATS } from "../../providers/formats.js";
import { USAGE } from "../../support/provider-server-replies.js";
import { modelOf, sent, server } from "./models.js";

const find = tool({
  name: "orders/find",
  description: "Finds an order.",
  input: z.object({ id: z.string().min(1), note: z.string().optional() }),
  execute({ id }) {
    if (id === "0") throw new ToolError("No such order.");
    return `Order ${id}`;
  },
});
const photo = tool({
  name: "photo",
  description: "Takes a photo.",
  execute: () => "AAAA",
  toModel: (data) => [{ type: "image", mediaType: "image/png", data }],
});
const refund = tool({
  name: "refund",
  description: "Refunds money.",
  deferred: true,
  approval: true,
  execute: () => "Refunded",
});
const tools = toolbox([find, photo, refund, searchTools()]);
const finding = (id: string): { name: string; arguments: object } => ({ name: "orders_find", arguments: { id } });
const ask: Message = { role: "user", content: [{ type: "text", text: "Hello" }] };
const STATE = {
  chat: "reasoning_content",
  responses: "encrypted_content",
  anthropic: '"signature"',
  gemini: '"thought":true',
};

describe.each(FORMATS)("%s", (format) => {
  describe.each([false, true])("streamed: %s", (streamed) => {
    const listener = streamed ? { onEvent: (): void => {} } : {};

    test.each([false, true])("an agent runs parallel calls, errors and media, with strict %s", async (strict) => {
      server.script(
        { reasoning: "Think first.", text: "Looking.", calls: [finding("1"), { name: "photo" }, finding("0")] },
        { reasoning: "Think again.", calls: [{ name: `made up ${"x".repeat(200)}` }] },
        { text: "It has shipped." },
      );
      const run = await agent({ model: modelOf(format, { strict }), tools, instructions: "Be brief." }).run(
        "Hello",
        listener,
      );
      expect(run.error).toBeUndefined();
      expect(run).toMatchObject({
        status: "done",
        text: "It has shipped.",
        usage: { inputTokens: 36, outputTokens: 21 },
      });
      expect(run.results.map(({ status }) => status)).toEqual(["ok", "ok", "error", "error"]);
      for (const piece of ["Be brief.", "Looking.", "Order 1", "No such order.", "AAAA"])
        expect(sent()).toContain(piece);
      expect(sent().split(STATE[format])).toHaveLength(3);
      expect(sent()).not.toContain("skip_thought");
      if (format !== "gemini") expect(server.requests[0]?.stream ?? false).toBe(streamed);
    });

    test("a window, a found tool and a pause do not break later requests", async () => {
      const steps = [
        finding("1"),
        { name: "search_tools", arguments: { query: "refund" } },
        { name: "refund" },
        finding("2"),
      ];
      server.script(...steps.map((call) => ({ reasoning: "Hm.", calls: [call] })), { text: "Done." });
      const support = agent({ model: modelOf(format), tools, window: 3 });
      const paused = await support.run("Hello", listener);
      await tools.decide(paused.approvals[0]?.id ?? "", { approved: true });
      expect(await support.resume(paused.id, listener)).toMatchObject({ status: "done", text: "Done." });
      expect(sent()).not.toContain("Order 1");
    });

    test("repeated and missing ids are replayed in step with their results", async () => {
      const calls = [
        { ...finding("1"), id: "same" },
        { ...finding("2"), id: "same" },
        { ...finding("3"), id: "" },
      ];
      server.script({ reasoning: "Hm.", calls }, { reasoning: "Hm.", calls }, { text: "Done." });
      const run = await agent({ model: modelOf(format), tools }).run("Hello", listener);
      expect(run.status).toBe("done");
      expect(
        sent()
          .match(/Order \d/g)
          ?.join(),
      ).toBe("Order 1,Order 2,Order 3,Order 1,Order 2,Order 3");
    });

    test.each(["length", "none"] as const)(
      "a reply that ends with %s runs nothing, and the run goes on",
      async (finish) => {
        server.script(
          { reasoning: "Hm.", calls: [finding("1"), { name: "orders_find", arguments: '{"id":"2' }], finish },
          { text: "Sorry." },
        );
        const run = await agent({ model: modelOf(format), tools }).run("Hello", listener);
        expect(run).toMatchObject({
          status: "done",
          results: [0, 1].map(() => ({ error: { code: "truncated_arguments" } })),
        });
      },
    );

    test("a filtered reply runs nothing", async () => {
      server.script({ calls: [finding("1")], finish: "filter" });
      const run = await agent({ model: modelOf(format), tools }).run("Hello", listener);
      expect(run).toMatchObject({ status: "refused", results: [{ status: "error" }] });
    });

    test("an abort rejects and gives no reply", async () => {
      const controller = new AbortController();
      const abort = (): void => controller.abort();
      server.script(() => {
        if (!streamed) abort();
        return { text: "A long, long answer.", hang: true };
      });
      const request = {
        system: "",
        messages: [ask],
        tools: [],
        signal: controller.signal,
        ...(streamed && { onDelta: abort }),
      };
      await expect(modelOf(format).generate(request)).rejects.toThrow(/abort/i);
    });

    test("a server's error fails the run after one request", async () => {
      server.script({ status: 400, text: "No credit." });
      const run = await agent({ model: modelOf(format), tools }).run("Hello", listener);
      expect([run.status, String(run.error), server.requests.length]).toEqual([
        "failed",
        expect.stringContaining("No credit."),
        1,
      ]);
    });

    test("the text protocol runs on top of it", async () => {
      server.script(
        { reasoning: "Hm.", text: '<tool_call>{"name":"orders/find","arguments":{"id":"7"}}</tool_call>' },
        { text: "Done." },
      );
      const run = await agent({ model: textProtocol(modelOf(format)), tools }).run("Hello", listener);
      expect([run.status, ...run.results.map(textOf), server.requests[1]?.tools]).toEqual([
        "done",
        "Order 7",
        undefined,
      ]);
    });
  });

  test("deltas add up to the reply, under the tools' own names", async () => {
    server.script({ reasoning: "Private.", text: "Let me look.", calls: [finding("1"), finding("2")] });
    const deltas: Delta[] = [];
    const reply = await modelOf(format).generate({
      system: "",
      messages: [ask],
      tools: tools.specs(),
      onDelta: (delta) => deltas.push(delta),
    });
    const heard = new Map<string, string>();
    for (const delta of deltas) {
      const key = delta.type === "text" ? "text" : `${delta.index} ${delta.callId} ${delta.name}`;
      heard.set(key, (heard.get(key) ?? "") + delta.text);
    }
    expect([...heard]).toEqual([
      ["text", "Let me look."],
      ...reply.calls.map(({ id }, n) => [`${n} ${id} orders/find`, `{"id":"${n + 1}"}`]),
    ]);
    expect(reply).toMatchObject({ text: "Let me look.", finish: "stop", usage: USAGE });
  });

  test.each(FORMATS.filter((other) => other !== format))("takes over a conversation from %s", async (other) => {
    server.script(
      { reasoning: "Hm.", text: "Looking.", calls: [{ ...finding("1"), id: "c1" }] },
      { text: "Shipped." },
      { text: "Yes." },
    );
    const { messages } = await agent({ model: modelOf(other), tools }).run("Hello");
    expect(await agent({ model: modelOf(format), tools }).run([...messages, ask])).toMatchObject({
      status: "done",
      text: "Yes.",
    });
    expect(sent()).toMatch(/Looking\..*orders_find.*Order 1.*Shipped\./);
    expect(sent()).not.toContain(STATE[other]);
  });

  test("a damaged history is mended before it is sent", async () => {
    const calls = [
      { id: `functions.find:0${"x".repeat(70)}`, name: "orders/find", arguments: "{oops" },
      { id: "lost", name: "gone.tool", arguments: [] },
    ];
    const results = await tools.executeAll([
      { id: "orphan", name: "orders/find", arguments: { id: "9" } },
      ...calls.slice(0, 1),
    ]);
    const messages: Message[] = [
      { role: "assistant", text: "Earlier.", calls: [] },
      { role: "assistant", text: "", calls },
      { role: "tool", results },
      { role: "assistant", text: " ", calls: [] },
      { role: "user", content: [] },
    ];
    server.script({ text: "Fine." });
    expect((await modelOf(format).generate({ system: "", messages, tools: tools.specs() })).text).toBe("Fine.");
    for (const piece of ["{oops", "Order 9", "may or may not have run"]) expect(sent()).toContain(piece);
  });

  test("tool choice is sent in the provider's form, under the alias, and not without tools", async () => {
    const forms = {
      chat: ['"tool_choice":"required"', '"tool_choice":{"type":"function","function":{"name":"orders_find"}}'],
      responses: ['"tool_choice":"required"', '"tool_choice":{"type":"function","name":"orders_find"}'],
      anthropic: ['"tool_choice":{"type":"any"}', '"tool_choice":{"type":"tool","name":"orders_find"}'],
      gemini: ['"mode":"ANY"', '"allowedFunctionNames":["orders_find"]'],
    }[format];
    server.script({}, {}, {});
    const request = { system: "", messages: [ask], tools: tools.specs() };
    await modelOf(format, { toolChoice: "required" }).generate(request);
    await modelOf(format, { toolChoice: () => ({ name: "orders/find" }) }).generate(request);
    await modelOf(format, { toolChoice: "auto" }).generate({ ...request, tools: [] });
    forms.forEach((form, index) => expect(sent(index)).toContain(form));
    expect(sent(2)).not.toMatch(/tool/i);
    await expect(modelOf(format, { toolChoice: { name: "nope" } }).generate(request)).rejects.toThrow("names no tool");
  });
});
