// Frameworks pass names and media on as they get them, and a provider refuses the whole request over one bad form.
import { AIMessage, type ToolMessage } from "@langchain/core/messages";
import { ToolNode } from "@langchain/langgraph/prebuilt";
import { type ContentPart, tool, toolbox } from "toolhaft";
import { toAiSdk } from "toolhaft/ai-sdk";
import { toLangChain } from "toolhaft/langchain";
import { toOpenAIAgents } from "toolhaft/openai-agents";
import { describe, expect, test } from "vitest";
import type { Seen } from "../support/framework-models.js";
import { STACKS } from "./stacks.js";

const MEDIA: ContentPart[] = [
  { type: "image", mediaType: "image/png", data: "iVBORw0KGgo=" },
  { type: "image", mediaType: "image/svg+xml", data: btoa("<svg/>") },
  { type: "audio", mediaType: "audio/ogg", data: btoa("OggS") },
  { type: "file", mediaType: "text/csv", data: btoa("a,b") },
];
const named = (name: string, approval = false) =>
  tool({ name, description: "Shoot.", approval, execute: () => name, toModel: () => MEDIA });

test.each<[string, (box: ReturnType<typeof toolbox<[]>>) => string[]]>([
  ["toAiSdk", (box) => Object.keys(toAiSdk(box))],
  ["toLangChain", (box) => toLangChain(box).map(({ name }) => name)],
  ["toOpenAIAgents", (box) => toOpenAIAgents(box).map(({ name }) => name)],
])("%s offers each tool under a legal name of its own", (_adapter, namesOf) => {
  const names = namesOf(toolbox(["a.b", "a_b", "c.d", "x".repeat(100)].map((name) => named(name))));
  expect(names).toEqual([expect.stringMatching(/^a_b_\w+$/), "a_b", "c_d", expect.stringMatching(/^\w{64}$/)]);
});

test.each([toAiSdk, toLangChain, toOpenAIAgents])("an unknown option is refused (%#)", (adapter) => {
  expect(() => (adapter as typeof toAiSdk)(toolbox([]), { aprover: () => true } as never)).toThrow(
    'Did you mean "approver"?',
  );
});

describe.each(Object.entries(STACKS).filter(([name]) => name !== "MCP"))("%s", (_framework, stack) => {
  test("a dotted tool is approved and run under its legal name, and media that OpenAI refuses become words", async () => {
    const seen: Seen[] = [];
    const calls = [{ id: "call_1", name: "screen_shot", text: "{}" }];
    const context = { user: "alice" };
    const resume = await stack(
      toolbox([named("screen.shot", true)]),
      { calls, onResults: (results) => seen.push(...results) },
      context,
    );
    await resume?.(true, context);
    const sent = JSON.stringify(seen);
    for (const kept of ["iVBORw0KGgo=", "(image/svg+xml) cannot be shown", "(audio/ogg) cannot be shown", "a,b"]) {
      expect(sent).toContain(kept);
    }
    expect(sent).not.toContain(btoa("OggS"));
  });
});

test.each([
  [{ model_provider: "openai" }, undefined, []],
  [{ model_provider: "groq" }, undefined, []],
  [{ model_provider: "openai", output: [] }, undefined, ["image"]],
  [{ model_provider: "anthropic" }, undefined, ["image"]],
  [{ model_provider: "anthropic" }, false, []],
  [{ model_provider: "openai" }, true, ["image", "image", "audio", "file"]],
])("LangChain, after a reply with %j and with media: %s, sends %j", async (response_metadata, media, types) => {
  const reply = new AIMessage({ content: "", tool_calls: [{ id: "1", name: "shot", args: {} }], response_metadata });
  const [{ content }] = (await new ToolNode(toLangChain(toolbox([named("shot")]), { media })).invoke([reply])) as [
    ToolMessage,
  ];
  expect(typeof content === "string" ? [] : content.map(({ type }) => type).filter((type) => type !== "text")).toEqual(
    types,
  );
});
