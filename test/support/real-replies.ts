// What 36 models answered on the Berkeley Function Calling Leaderboard, and how to score a way of reading it.
import { type JsonSchema, readTextCalls, tool, toolbox, type Toolbox, type ToolCall } from "toolhaft";
import { openaiChat } from "toolhaft/openai";
import { readCorpus, SHARED } from "./shared-data.js";

export type Outcome = "right" | "wrong" | "told" | "missed";
export type Question = {
  id: string;
  tools: { name: string; description: string; parameters: JsonSchema }[];
  accepted: unknown[];
};
export type Reply = { model: string; id: string; text?: string; calls?: { name: string; arguments: string }[] };

/** The calls that would run, and how many got an error. */
export type Reading = { ran: { name: string; input: unknown }[]; errors: number };
export type Reader = (reply: Reply, question: Question) => Reading | Promise<Reading>;

const { score } = (await import(new URL("tools/score-replies.js", SHARED).href)) as {
  score: (question: Question, ran: Reading["ran"], errors: number) => Outcome;
};

const questions = new Map(readCorpus<Question>("reply-questions.jsonl.gz").map((each) => [each.id, each]));
const replies = readCorpus<Reply>("replies.jsonl.gz");
const apiModels = new Set(replies.flatMap(({ model, calls }) => (calls ? model : [])));

export const textReplies: Reply[] = replies.filter(({ model }) => !apiModels.has(model));
export const apiReplies: Reply[] = replies.filter(({ model }) => apiModels.has(model));

/** Whether some tool fits the question. Where none does, the right reply makes no call. */
export function needsCall({ id }: Reply): boolean {
  return (questions.get(id) as Question).accepted.length > 0;
}

/** The percentage of these replies that ends in each outcome. */
export async function scoreReplies(sample: readonly Reply[], read: Reader): Promise<Record<Outcome, number>> {
  const shares = { right: 0, wrong: 0, told: 0, missed: 0 };
  for (const reply of sample) {
    const question = questions.get(reply.id) as Question;
    const { ran, errors } = await read(reply, question);
    shares[score(question, ran, errors)] += 100 / sample.length;
  }
  return shares;
}

const boxes = new Map<Question, Toolbox>();

async function execute(question: Question, callsFor: (box: Toolbox) => ToolCall[]): Promise<Reading> {
  const box =
    boxes.get(question) ??
    toolbox(
      question.tools.map(({ name, description, parameters }) =>
        tool({ name, description, input: parameters, execute: (input) => input }),
      ),
    );
  boxes.set(question, box);
  const results = await box.executeAll(callsFor(box));
  const ran = results.flatMap((result) =>
    result.status === "ok" ? { name: result.name, input: result.artifact } : [],
  );
  return { ran, errors: results.length - ran.length };
}

export function throughText(untagged: boolean): Reader {
  return ({ text = "" }, question) => execute(question, (box) => readTextCalls(text, box.specs(), { untagged }).calls);
}

export const throughWire: Reader = ({ calls = [] }, question) =>
  execute(question, (box) => openaiChat(box.specs()).calls({ tool_calls: calls.map((call) => ({ function: call })) }));
