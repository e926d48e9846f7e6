import "./prepare-peers.js";
import assert from "node:assert/strict";
import { Ajv } from "ajv";
import { jsonrepair } from "jsonrepair";
import { textProtocol, tool } from "toolhaft";
import * as corpus from "../test/support/real-replies.js";
import { type Contender, measure, report } from "./measure.js";

const { hermesProtocol, qwen3CoderProtocol } = await import("./peers/tool-parser.js");

/** Validates with Ajv. Like Toolhaft, it takes "a_b" for a tool named "a.b". */
function withAjv(mend: (text: string) => string, coerceTypes: boolean): corpus.Reader {
  const ajv = new Ajv({ strict: false, coerceTypes, logger: false });
  return ({ calls = [] }, { tools }) => {
    const ran = calls.flatMap((call) => {
      const found = tools.find(({ name }) => name === call.name || name.replaceAll(".", "_") === call.name);
      try {
        const input: unknown = JSON.parse(mend(call.arguments));
        return found && ajv.validate(found.parameters, input) ? { name: found.name, input } : [];
      } catch {
        return [];
      }
    });
    return { ran, errors: calls.length - ran.length };
  };
}

function withParser(protocol: ReturnType<typeof hermesProtocol>): corpus.Reader {
  const validate = withAjv((text) => text, true);
  return (reply, question) => {
    const tools = question.tools.flatMap(({ name, parameters }) =>
      [...new Set([name, name.replaceAll(".", "_")])].map((each) => ({
        type: "function" as const,
        name: each,
        inputSchema: parameters,
      })),
    );
    const calls = protocol
      .parseGeneratedText({ text: reply.text ?? "", tools })
      .flatMap((part) => (part.type === "tool-call" ? { name: part.toolName, arguments: part.input } : []));
    return validate({ ...reply, calls }, question);
  };
}

async function accuracy(title: string, replies: corpus.Reply[], readers: Record<string, corpus.Reader>): Promise<void> {
  const [needed, needless] = [replies.filter(corpus.needsCall), replies.filter((reply) => !corpus.needsCall(reply))];
  const rows = [];
  for (const [reader, read] of Object.entries(readers)) {
    const shares = {
      ...(await corpus.scoreReplies(needed, read)),
      "ran with no fitting tool": (await corpus.scoreReplies(needless, read)).wrong,
    };
    rows.push({
      reader,
      ...Object.fromEntries(Object.entries(shares).map(([outcome, share]) => [outcome, `${share.toFixed(1)}%`])),
    });
  }
  const models = new Set(replies.map(({ model }) => model)).size;
  report(
    `${title}: ${models} models, ${needed.length} replies that need a call and ${needless.length} that do not`,
    rows,
  );
}

async function growth(): Promise<void> {
  const input = { type: "object", properties: { text: { type: "string" } } } as const;
  const tools = [tool({ name: "save", description: "Saves.", input, execute: () => "saved" }).spec];
  // What stands before, what is repeated, what stands after, and whether a call is found.
  const replies: Record<string, [string, string, string, boolean]> = {
    prose: ["", "We save a < b [in] `words`. ", "", false],
    "one JSON argument": ['<tool_call>{"name":"save","arguments":{"text":"', "a <b> \\n", '"}}</tool_call>', true],
    "one XML argument": ["<function=save><parameter=text>", "a </parameter> b", "</parameter></function>", true],
    "a list of Python calls": ["[", "save(text='a'), ", "]", true],
    "unreadable blocks": ["", "<tool_call>save(a)</tool_call>", "", true],
    "tags that never close": ["", "<function=save><parameter=text>", "", true],
    "brackets that never close": ["save(text=", "[", "", true],
    blanks: ["", " \n", "", false],
  };
  const rows = [];
  for (const [reply, [before, unit, after, hasCalls]] of Object.entries(replies)) {
    const reading = (size: number): Contender => {
      const text = before + unit.repeat(size / unit.length) + after;
      const writer = textProtocol(
        {
          async generate({ onDelta }) {
            for (let at = 0; at < text.length; at += 20) onDelta?.({ type: "text", text: text.slice(at, at + 20) });
            return { text, calls: [], finish: "stop" };
          },
        },
        { untagged: true },
      );
      return async (count) => {
        for (let done = 0; done < count; done++) {
          const { calls } = await writer.generate({ system: "", messages: [], tools, onDelta() {} });
          assert.equal(calls.length > 0, hasCalls);
        }
      };
    };
    const { small, large } = await measure({ small: reading(1e6), large: reading(1e7) }, { rounds: 3 });
    rows.push({ reply, "1 MB (ms)": small / 1000, "10 MB (ms)": large / 1000, ratio: large / small });
  }
  report("Reading a reply that streams in 20-character pieces", rows);
}

await accuracy("Calls in text", corpus.textReplies, {
  "Toolhaft, `untagged: true`": corpus.throughText(true),
  "Toolhaft, tags only": corpus.throughText(false),
  "`@ai-sdk-tool/parser`, Hermes": withParser(hermesProtocol()),
  "`@ai-sdk-tool/parser`, Qwen": withParser(qwen3CoderProtocol()),
});
await accuracy("Calls through an API", corpus.apiReplies, {
  Toolhaft: corpus.throughWire,
  "`JSON.parse` and Ajv": withAjv((text) => text, false),
  "`jsonrepair` and Ajv's coercion": withAjv(jsonrepair, true),
});
await growth();
