// What becomes of a real model's calls on 100 BFCL questions, with repair on and off. Needs Node 22+ and
// TOOLHAFT_MODEL_DIR. Generating takes minutes, so the replies are kept in that folder and later runs reuse them.
// The server holds each call to a grammar made from its schema, which leaves repair little to do.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import OpenAI from "openai";
import { type JsonSchema, type ModelReply, tool, toolbox, type ToolCall } from "toolhaft";
import { openaiChatModel } from "toolhaft/openai";
import { llamaServer, MODEL_NAME, modelFolder } from "../test/support/provider-server-llama.js";
import { readCorpus } from "../test/support/shared-data.js";
import { report } from "./measure.js";

type Row = {
  id: string;
  tools: { name: string; description: string; parameters: JsonSchema }[];
  calls: { name: string; arguments: Record<string, unknown> }[];
};

const questions = new Map(
  readCorpus<{ id: string; query: string }>("search-queries.jsonl").map(({ id, query }) => [id, query]),
);
const simple = readCorpus<Row>("bfcl-calls.jsonl").filter(
  ({ id }) => id.startsWith("simple_python") && questions.has(id),
);
const rows = Array.from({ length: 100 }, (_, index) => simple[Math.floor((index * simple.length) / 100)] as Row);

function toolsOf(row: Row, repair: boolean) {
  const tools = row.tools.map(({ name, description, parameters }) =>
    tool({ name, description, input: parameters, effect: "read", execute: (input: unknown) => input }),
  );
  return toolbox(tools, { repair });
}

async function generate(): Promise<ModelReply[]> {
  const folder = join(modelFolder(), "replies");
  mkdirSync(folder, { recursive: true });
  const server = await llamaServer();
  try {
    const client = new OpenAI({ baseURL: server.baseURL, apiKey: "none", maxRetries: 0 });
    const params = { model: MODEL_NAME, dialect: "plain", temperature: 0, max_tokens: 96 } as const;
    const model = openaiChatModel(client, params);
    const replies: ModelReply[] = [];
    for (const row of rows) {
      const content = [{ type: "text" as const, text: questions.get(row.id) ?? "" }];
      const request = { system: "", messages: [{ role: "user" as const, content }], tools: toolsOf(row, true).specs() };
      const file = join(
        folder,
        `${createHash("sha256")
          .update(JSON.stringify([params, request]))
          .digest("hex")}.json`,
      );
      if (!existsSync(file)) writeFileSync(file, JSON.stringify(await model.generate(request)));
      replies.push(JSON.parse(readFileSync(file, "utf8")) as ModelReply);
    }
    return replies;
  } finally {
    await server.close();
  }
}

/** The corpus keeps one accepted value of each argument, so a synonym is wrong. Case and spacing are ignored. */
function isRight(row: Row, call: ToolCall, input: Record<string, unknown>): boolean {
  const folded = (value: unknown): unknown =>
    JSON.parse(
      JSON.stringify(value ?? null)
        .toLowerCase()
        .replaceAll(" ", ""),
    );
  const [expected] = row.calls;
  const required = (row.tools[0]?.parameters.required ?? []) as string[];
  const same = (name: string): boolean => isDeepStrictEqual(folded(input[name]), folded(expected?.arguments[name]));
  return call.name === expected?.name && [...required, ...Object.keys(input)].every(same);
}

const replies = await generate();
const table = [];
for (const repair of [true, false]) {
  const counts = {
    "ran rightly": 0,
    "ran wrongly": 0,
    "refused: cut off": 0,
    "refused: invalid": 0,
    "no call": 0,
    repaired: 0,
  };
  for (const [index, row] of rows.entries()) {
    const calls = replies[index]?.calls ?? [];
    if (calls.length === 0) counts["no call"]++;
    for (const call of calls) {
      const result = await toolsOf(row, repair).execute(call);
      if (result.status === "error")
        counts[result.error.code === "truncated_arguments" ? "refused: cut off" : "refused: invalid"]++;
      if (result.status !== "ok") continue;
      counts[isRight(row, call, result.artifact as Record<string, unknown>) ? "ran rightly" : "ran wrongly"]++;
      if (result.repairs.length > 0) counts.repaired++;
    }
  }
  table.push({ repair: repair ? "on" : "off", ...counts });
}
report(`${MODEL_NAME} behind llama-server, on 100 BFCL questions`, table);
