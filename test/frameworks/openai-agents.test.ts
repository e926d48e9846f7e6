import { Agent, run, RunContext, RunState } from "@openai/agents";
import { fromContext, tool, toolbox } from "toolhaft";
import { toOpenAIAgents } from "toolhaft/openai-agents";
import { expect, test } from "vitest";
import { z } from "zod";
import { openAiAgentsModel, type Seen } from "../support/framework-models.js";

type Context = { user: string };

function shop(text: string, approval = false) {
  const closed: string[] = [];
  const seen: Seen[] = [];
  const requests: unknown[] = [];
  const close = tool({
    name: "close-account",
    description: "Close an account.",
    input: z.object({ id: z.string() }),
    inject: { user: fromContext<string>() },
    enabled: ({ user }) => user !== "guest",
    approval,
    execute: ({ id }, { user }) => ({ id, user, count: closed.push(id), at: new Date(0) }),
    toModel: ({ id }) => [
      { type: "text", text: id },
      { type: "image", mediaType: "image/png", data: "AAAA" },
      { type: "file", mediaType: "application/pdf", data: "BBBB" },
    ],
  });
  const calls = text ? [{ id: "call_1", name: "close-account", text }] : [];
  const model = openAiAgentsModel({
    calls,
    onResults: (all) => seen.push(...all),
    onRequest: (all) => requests.push(all),
  });
  const tools = toOpenAIAgents(toolbox([close], { actor: ({ user }) => user }));
  return { closed, seen, requests, agent: new Agent<Context>({ name: "Support", model, tools }) };
}

const alice = { context: { user: "alice" } };

test("the run's context reaches the tool, media the model, and the status and artifact the run's item", async () => {
  const { agent, seen } = shop('{"id":9007199254740993}');
  const { newItems } = await run(agent, "Go.", alice);
  expect(seen[0]?.raw).toMatchObject([
    { type: "input_text", text: "9007199254740993" },
    { type: "input_image", image: "data:image/png;base64,AAAA" },
    { type: "input_file", file: "data:application/pdf;base64,BBBB" },
  ]);
  const customData = { status: "ok", artifact: { user: "alice", at: "1970-01-01T00:00:00.000Z" } };
  expect(newItems.find(({ type }) => type === "tool_call_output_item")).toMatchObject({ customData });
});

test("an error's code is on the run's item", async () => {
  const { newItems } = await run(shop("{}").agent, "Go.", alice);
  const customData = { status: "error", error: { code: "invalid_arguments" } };
  expect(newItems.find(({ type }) => type === "tool_call_output_item")).toMatchObject({ customData });
});

test("each run is offered its own caller's tools", async () => {
  const { agent, requests } = shop("");
  for (const user of ["guest", "alice"]) await run(agent, "Go.", { context: { user }, maxTurns: 1 }).catch(() => {});
  expect(requests).toMatchObject([{ tools: [] }, { tools: [{ name: "close-account" }] }]);
});

test("nobody is asked about malformed arguments of a tool that needs no approval", async () => {
  const { interruptions, finalOutput } = await run(shop('{"id":').agent, "Go.", alice);
  expect([interruptions, finalOutput]).toEqual([[], "Done."]);
});

test.each([
  ["a 64-bit id", '{"id":9007199254740993}', "9007199254740993"],
  ["arguments encoded twice", JSON.stringify('{"id":"7"}'), "7"],
])("a call with %s can be approved, and runs once", async (_case, text, id) => {
  const { agent, closed } = shop(text, true);
  const saved = (await run(agent, "Go.", alice)).state.toString();
  for (let resumes = 0; resumes < 2; resumes++) {
    const state = await RunState.fromString<Context, typeof agent>(agent, saved);
    for (const item of state.getInterruptions()) state.approve(item);
    await run(agent, state);
  }
  expect(closed).toEqual([id]);
});

test("a resume as another actor throws, and alwaysApprove still runs the paused call once", async () => {
  const { agent, closed } = shop('{"id":"7"}', true);
  const saved = (await run(agent, "Go.", alice)).state.toString();
  async function resumeAs(user: string): Promise<unknown> {
    const state = await RunState.fromStringWithContext(agent, saved, new RunContext({ user }));
    for (const item of state.getInterruptions()) state.approve(item, { alwaysApprove: true });
    return run(agent, state);
  }
  await expect(resumeAs("bob")).rejects.toThrow(/belongs to another actor/);
  expect(closed).toEqual([]);
  await Promise.all([resumeAs("alice"), resumeAs("alice")]);
  expect(closed).toEqual(["7"]);
});
