import { convertToModelMessages, generateText, jsonSchema, type ModelMessage, stepCountIs, tool as sdkTool } from "ai";
import { fromContext, SetupError, textOf, tool, toolbox, type ToolEvent } from "toolhaft";
import { fromAiSdk, repairToolCall, toAiSdk } from "toolhaft/ai-sdk";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import * as z3 from "zod/v3";
import { aiSdkModel, type Script, type Seen } from "../support/framework-models.js";

const whoami = tool({
  name: "whoami",
  description: "Say who is calling.",
  input: z.object({ greeting: z.string() }),
  inject: { user: fromContext<string>() },
  enabled: ({ user }) => user !== "guest",
  execute: ({ greeting }, { user }) => ({ text: `${greeting}, ${user}`, internal: 7 }),
  toModel: ({ text }) => text,
});
const box = toolbox([whoami], { actor: ({ user }) => user });

function asking(name: string, text: string, more: Partial<Script> = {}) {
  const seen: Seen[] = [];
  const model = aiSdkModel({ calls: [{ id: "call_1", name, text }], onResults: (all) => seen.push(...all), ...more });
  return { seen, settings: { model, stopWhen: stepCountIs(3) } };
}

describe("toAiSdk", () => {
  const HELLO = '{"greeting":"Hello"}';

  test("the SDK's output is the artifact, and the context can come from toolsContext", async () => {
    const { seen, settings } = asking("whoami", HELLO);
    const toolsContext = { whoami: { user: "alice" } };
    const { steps } = await generateText({ ...settings, prompt: "Go.", tools: toAiSdk(box), toolsContext });
    expect(steps[0]?.toolResults[0]?.output).toEqual({ text: "Hello, alice", internal: 7 });
    expect(seen).toMatchObject([{ text: "Hello, alice" }]);
  });

  test("a context function gets what the SDK tells a tool", async () => {
    const { seen, settings } = asking("whoami", HELLO);
    const tools = toAiSdk(box, { context: async ({ toolCallId }) => ({ user: toolCallId }) });
    await generateText({ ...settings, prompt: "Go.", tools });
    expect(seen).toMatchObject([{ text: "Hello, call_1" }]);
  });

  test("a missing context value is a compile error, and throws to the host", async () => {
    // @ts-expect-error `user` is missing.
    const tools = toAiSdk(box, { context: () => ({}) });
    await expect(generateText({ ...asking("whoami", HELLO).settings, prompt: "Go.", tools })).rejects.toThrow(
      SetupError,
    );
  });

  test("a tool that is not for this caller is not offered, and a deferred one waits for the SDK's search", async () => {
    expect(toAiSdk(box, { context: { user: "guest" } })).toEqual({});
    const requests: unknown[] = [];
    const rare = tool({ name: "rare", description: "Seldom needed.", deferred: true, execute: () => 1 });
    const { settings } = asking("rare", "{}", { calls: [], onRequest: (request) => requests.push(request) });
    const tools = toAiSdk(toolbox([rare, whoami]), { context: { user: "alice" } });
    await generateText({ ...settings, prompt: "Go.", tools });
    expect(requests).toMatchObject([{ tools: [{ name: "whoami", inputSchema: whoami.spec.inputSchema }] }]);
  });

  test("repairToolCall lets our reader mend text that is not JSON", async () => {
    const { seen, settings } = asking("whoami", "```json\n{'greeting': 'Hi',}\n```");
    await generateText({
      ...settings,
      prompt: "Go.",
      tools: toAiSdk(box, { context: { user: "alice" } }),
      repairToolCall,
    });
    expect(seen).toMatchObject([{ text: "Hi, alice" }]);
  });

  test("history from a client goes through toModel again", async () => {
    const output = { text: "Hello, alice", internal: 7 };
    const part = { type: "tool-whoami", toolCallId: "call_1", state: "output-available", input: {}, output } as const;
    const tools = toAiSdk(box, { context: { user: "alice" } });
    const messages = await convertToModelMessages([{ role: "assistant", parts: [part] }], { tools });
    expect(messages[1]?.content).toMatchObject([{ output: { type: "text", value: "Hello, alice" } }]);
  });

  test("media reaches the model as files, and the host gets an error's code and cause", async () => {
    const fault = new Error("No lens.");
    const camera = tool({
      name: "camera",
      description: "Take a picture.",
      effect: "read",
      input: z.object({ fails: z.boolean() }),
      execute: ({ fails }) => (fails ? Promise.reject(fault) : "AAAA"),
      toModel: (data) => [{ type: "image", mediaType: "image/png", data }],
    });
    const calls = [false, true].map((fails) => ({ id: `${fails}`, name: "camera", text: JSON.stringify({ fails }) }));
    const { seen, settings } = asking("", "", { calls });
    const { steps } = await generateText({ ...settings, prompt: "Go.", tools: toAiSdk(toolbox([camera])) });
    expect(seen[0]?.raw).toMatchObject({ value: [{ type: "file", mediaType: "image/png", data: { data: "AAAA" } }] });
    const failed = steps[0]?.content.find((part) => part.type === "tool-error");
    expect(failed?.error).toMatchObject({ code: "unexpected_error", cause: fault });
  });

  describe("approval", () => {
    let runs = 0;
    const wipe = toolbox([tool({ name: "wipe", description: "Wipe it.", approval: true, execute: () => ++runs })]);

    test("a host's toolApproval that skips the question does not skip the rule", async () => {
      const { seen, settings } = asking("wipe", "{}");
      await generateText({ ...settings, prompt: "Go.", tools: toAiSdk(wipe), toolApproval: () => "not-applicable" });
      expect(seen).toMatchObject([{ text: expect.stringContaining("needs approval"), isError: true }]);
    });

    test("an approval that has had its result does not cover a later call with the same id", async () => {
      const call = { toolCallId: "call_1", toolName: "wipe" };
      const request = { type: "tool-approval-request", approvalId: "old", toolCallId: "call_1" } as const;
      const answer = { type: "tool-approval-response", approvalId: "old", approved: true } as const;
      const messages: ModelMessage[] = [
        { role: "assistant", content: [{ type: "tool-call", ...call, input: {} }, request] },
        { role: "tool", content: [answer, { type: "tool-result", ...call, output: { type: "text", value: "1" } }] },
      ];
      const running = toAiSdk(wipe)["wipe"]?.execute?.({}, { toolCallId: "call_1", messages, context: {} });
      await expect(running).rejects.toMatchObject({ code: "approval_required" });
    });

    test("an approver is asked on the spot, in place of the SDK", async () => {
      const { seen, settings } = asking("wipe", "{}");
      await generateText({ ...settings, prompt: "Go.", tools: toAiSdk(wipe, { approver: () => true }) });
      expect(seen).toMatchObject([{ text: "1" }]);
    });
  });
});

describe("fromAiSdk", () => {
  const call = (name: string, text: string) => ({ id: "call_1", name, arguments: text });
  const plain = { type: "object", properties: { count: { type: "number" } }, required: ["count"] } as const;
  const validate = (value: unknown) =>
    typeof (value as { count: unknown }).count === "number"
      ? { success: true as const, value: value as { count: number } }
      : { success: false as const, error: new Error("count must be a number") };

  test.each([
    ["Zod 4", z.object({ count: z.number() })],
    ["Zod 3", z3.object({ count: z3.number() })],
    ["JSON Schema", jsonSchema<{ count: number }>({ ...plain, required: ["count"] })],
    ["JSON Schema with a validator", jsonSchema<{ count: number }>({ ...plain, required: ["count"] }, { validate })],
  ])("a tool with a schema in %s is shown, repaired and checked", async (_kind, inputSchema) => {
    const double = sdkTool<{ count: number }, number, Record<string, unknown>>({
      inputSchema,
      execute: ({ count }) => count * 2,
    });
    const imported = toolbox(fromAiSdk({ double }));
    expect(imported.specs()).toMatchObject([{ name: "double", effect: "write", inputSchema: plain }]);
    expect(await imported.execute(call("double", '{"count":"4"}'))).toMatchObject({ artifact: 8 });
    expect(await imported.execute(call("double", '{"count":"many"}'))).toMatchObject({
      error: { code: "invalid_arguments" },
    });
  });

  test("context, call id, approval, progress and toModelOutput carry over", async () => {
    const count = sdkTool({
      inputSchema: z.object({ to: z.number() }),
      contextSchema: z.object({ user: z.string() }),
      needsApproval: ({ to }, { context }) => to > 2 && context.user !== "root",
      async *execute({ to }) {
        for (let number = 1; number <= to; number++) yield number;
      },
      toModelOutput: ({ toolCallId, input, output }) => ({
        type: "text",
        value: `${toolCallId}: ${output} of ${input.to}`,
      }),
    });
    const imported = toolbox(fromAiSdk({ count }, { inject: { user: fromContext<string>() } }), { actor: "shared" });
    const events: ToolEvent[] = [];
    const context = { user: "alice" };
    const result = await imported.execute(call("count", '{"to":2}'), {
      context,
      onEvent: (event) => events.push(event),
    });
    expect([textOf(result), result]).toMatchObject(["call_1: 2 of 2", { artifact: 2 }]);
    expect(events.flatMap((event) => (event.type === "call_progress" ? [event.data] : []))).toEqual([1, 2]);
    expect(await imported.execute(call("count", '{"to":3}'), { context })).toMatchObject({ status: "pending" });
    expect(await imported.execute(call("count", '{"to":3}'), { context: { user: "root" } })).toMatchObject({
      artifact: 3,
    });
    await expect(toolbox(fromAiSdk({ count })).execute(call("count", '{"to":1}'))).rejects.toThrow(
      /refused its context/,
    );
  });

  test("options are laid over what comes in, and a timeout aborts the tool's signal", async () => {
    let signal: AbortSignal | undefined;
    const hang = sdkTool({
      inputSchema: z.object({}),
      execute: (_input, { abortSignal }) => new Promise<string>(() => (signal = abortSignal)),
    });
    const result = await toolbox(fromAiSdk({ hang }, { effect: "read", timeout: 10 })).execute(call("hang", "{}"));
    expect([result, signal?.aborted]).toMatchObject([{ error: { code: "timeout" } }, true]);
  });

  test("media and error outputs become parts and a ToolError", async () => {
    const file = {
      type: "file",
      mediaType: "image/png",
      data: { type: "data", data: new Uint8Array([0, 255]) },
    } as const;
    const shot = sdkTool({
      inputSchema: z.object({ works: z.boolean() }),
      execute: ({ works }) => works,
      toModelOutput: ({ output }) =>
        output ? { type: "content", value: [file] } : { type: "error-text", value: "No lens." },
    });
    const imported = toolbox(fromAiSdk({ shot }));
    const { content } = await imported.execute(call("shot", '{"works":true}'));
    expect(content).toEqual([{ type: "image", mediaType: "image/png", data: "AP8=" }]);
    const failed = await imported.execute(call("shot", '{"works":false}'));
    expect(failed).toMatchObject({ error: { code: "tool_error", message: "No lens." } });
  });

  test("a tool that nothing here can run is refused by name", () => {
    const ask = sdkTool({ inputSchema: z.object({}), outputSchema: z.string() });
    expect(() => fromAiSdk({ ask })).toThrow(/"ask" has no "execute"/);
  });
});
