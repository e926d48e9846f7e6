// Holds the README's two tables under "How it compares" to what the libraries really do.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Annotation, MemorySaver, START, StateGraph } from "@langchain/langgraph";
import { Agent, run } from "@openai/agents";
import { RealtimeAgent, RealtimeSession } from "@openai/agents/realtime";
import { ScriptedRealtimeTransport } from "@openai/agents/realtime/testing";
import { assistantMessage, functionCall, ScriptedModel } from "@openai/agents/testing";
import { generateImage, generateSpeech, transcribe } from "ai";
import { MockImageModelV4, MockSpeechModelV4, MockTranscriptionModelV4 } from "ai/test";
import { describe, expect, it } from "vitest";
import { aiSdk } from "../../bench/safety/ai-sdk.js";
import { langChain } from "../../bench/safety/langchain.js";
import type { Library, Row } from "../../bench/safety/library.js";
import { openAiAgents } from "../../bench/safety/openai-agents.js";
import { fixFor, ROWS } from "../../bench/safety/rows.js";
import { toolhaft } from "../../bench/safety/toolhaft.js";
import { ROOT } from "../support/command.js";

const README = readFileSync(join(ROOT, "README.md"), "utf8");

/** The rows of the table that has this text in its header, each as its cells. The header comes first. */
function tableWith(header: string): string[][] {
  const table = README.split("\n\n").find((block) => block.startsWith("|") && block.includes(header)) ?? "";
  return table
    .split("\n")
    .toSpliced(1, 1)
    .map((line) => line.slice(2, -2).split(" | "));
}

describe("what Toolhaft does", () => {
  const LIBRARIES = [toolhaft, aiSdk, langChain, openAiAgents];
  const CLAIMS: Record<string, Row> = {
    "Runs a call once if its approval is sent twice": "doubleApproval",
    "Runs a call once if two requests resume it together": "racingResumes",
    "Refuses to resume a call for another user": "anotherUser",
    "Asks for approval when one tool calls another": "nestedApproval",
    "Refuses arguments that were cut off": "cutOff",
    "Keeps a thrown error's text from the model": "secret",
    "Cancels a run whose tool ignores the signal": "ignoredAbort",
    "Refuses a 64-bit id that would be rounded": "longId",
    "Cuts a huge result before the model gets it": "hugeOutput",
  };
  const [header = [], ...rows] = tableWith("What Toolhaft does");

  async function verdictOn(library: Library, row: Row): Promise<string> {
    const [, faultOf] = ROWS[row];
    if (!(await faultOf(library, undefined))) return "Yes";
    return fixFor(library, row) && !(await faultOf(library, row)) ? "Opt-in" : "No";
  }

  it("has a trial for every row and column", () => {
    expect(header.slice(1)).toEqual(LIBRARIES.map(({ name }) => name));
    expect(rows.map(([claim]) => claim)).toEqual(Object.keys(CLAIMS));
  });

  it.each(rows)("%s", async (claim, ...cells) => {
    const found = [];
    for (const library of LIBRARIES) found.push(await verdictOn(library, CLAIMS[claim] as Row));
    expect(found).toEqual(cells);
  });
});

describe("what the others do", () => {
  const bytes = new Uint8Array([1, 2, 3]);

  it("has a test below for every claim", () => {
    expect(tableWith("that Toolhaft does not").slice(1)).toEqual([
      ["AI SDK", "Generates images and speech, and transcribes audio"],
      ["LangChain, with LangGraph", "Runs a graph of steps that you design, and can rewind it to an earlier step"],
      ["OpenAI Agents", "Hands a conversation over to another agent, and holds live voice sessions"],
    ]);
  });

  it("the AI SDK generates images and speech, and transcribes audio", async () => {
    const reply = { warnings: [], response: { timestamp: new Date(), modelId: "stand-in", headers: undefined } };
    const words = { text: "Hello.", segments: [], language: "en", durationInSeconds: 1 };
    const painter = new MockImageModelV4({ doGenerate: async () => ({ ...reply, images: [bytes] }) });
    const speaker = new MockSpeechModelV4({ doGenerate: async () => ({ ...reply, audio: bytes }) });
    const listener = new MockTranscriptionModelV4({ doGenerate: async () => ({ ...reply, ...words }) });

    expect((await generateImage({ model: painter, prompt: "A kettle." })).image.uint8Array).toEqual(bytes);
    expect((await generateSpeech({ model: speaker, text: "Hello." })).audio.uint8Array).toEqual(bytes);
    expect((await transcribe({ model: listener, audio: bytes })).text).toBe("Hello.");
  });

  it("LangGraph runs a graph, and rewinds it to an earlier step", async () => {
    const graph = new StateGraph(Annotation.Root({ text: Annotation<string> }))
      .addNode("draft", () => ({ text: "first draft" }))
      .addNode("publish", ({ text }) => ({ text: `published ${text}` }))
      .addEdge(START, "draft")
      .addEdge("draft", "publish")
      .compile({ checkpointer: new MemorySaver() });
    const thread = { configurable: { thread_id: "thread" } };
    expect(await graph.invoke({ text: "" }, thread)).toEqual({ text: "published first draft" });

    const reruns = [];
    for await (const { next, config } of graph.getStateHistory(thread)) {
      if (next.includes("publish")) reruns.push(await graph.updateState(config, { text: "second draft" }));
    }
    expect(await graph.invoke(null, reruns[0])).toEqual({ text: "published second draft" });
  });

  it("OpenAI Agents hands a conversation over to another agent", async () => {
    const billing = new Agent({ name: "billing", model: new ScriptedModel([[assistantMessage("Billing here.")]]) });
    const model = new ScriptedModel([[functionCall("transfer_to_billing", {}, { callId: "call_1" })]]);
    const result = await run(new Agent({ name: "triage", model, handoffs: [billing] }), "About my invoice.");
    expect([result.lastAgent?.name, result.finalOutput]).toEqual(["billing", "Billing here."]);
  });

  it("OpenAI Agents holds a live voice session", async () => {
    const transport = new ScriptedRealtimeTransport();
    const session = new RealtimeSession(new RealtimeAgent({ name: "desk" }), { transport });
    const heard: ArrayBuffer[] = [];
    session.on("audio", ({ data }) => heard.push(data));
    await transport.runScenario({
      async scenario({ expectCall, emit }) {
        await expectCall("connect");
        const { audio } = await expectCall("sendAudio");
        emit("audio", { type: "audio", data: audio, responseId: "response_1" });
      },
      async exercise() {
        await session.connect({ apiKey: "none" });
        session.sendAudio(bytes.buffer);
      },
    });
    expect(heard.map((data) => new Uint8Array(data))).toEqual([bytes]);
  });
});
