// The ways in which a call can reach a tool, behind one interface, so that each test of a pause runs through all of them.
import {
  agent,
  type CallOptions,
  fromContext,
  memoryStore,
  type Model,
  type Pause,
  type RunResult,
  runtime,
  type Store,
  textOf,
  type Tool,
  tool,
  toolbox,
  type Toolbox,
  type ToolResult,
} from "toolhaft";
import { outcomeOf } from "../support/calls.js";

export const HOUR = 3_600_000;
export const DAY = 24 * HOUR;
export const ENTRIES = ["a bare call", "an agent", "a sub-agent", "a nested call"] as const;
export type EntryName = (typeof ENTRIES)[number];

type Caller = { user: string };
type Options = Omit<CallOptions, "key"> & Partial<Caller>;

/** How far a call has got. `outcome` is "pending", "ok" or an error's code, and `text` is what the model is told. */
export type Progress = { outcome: string; text: string; pauses: Pause[] };

export type Entry = {
  box: Toolbox<Caller>;
  /** Everything that any model was sent. */
  seenByModels: string[];
  start: (input?: object, options?: Options) => Promise<Progress>;
  resume: (pause: Pause, options?: Options) => Promise<Progress>;
  resumeReady: () => Promise<Progress[]>;
};

const user = fromContext<string>();

/** Reaches `subject` in one way. Two entries on one store stand for two processes. */
export function enter(way: EntryName, subject: Tool<never, unknown, Caller>, store: Store = memoryStore()): Entry {
  const seenByModels: string[] = [];
  const boxOf = (member: Tool<never, unknown, Caller>): Toolbox<Caller> =>
    toolbox([member], { store, actor: (caller: Caller) => caller.user });
  const optionsOf = ({ user = "ann", ...others }: Options = {}) => ({ ...others, context: { user } });
  const { name } = subject.spec;

  if (way === "a bare call" || way === "a nested call") {
    const box = boxOf(way === "a bare call" ? subject : parentOf(subject));
    const called = way === "a bare call" ? name : "parent";
    return {
      box,
      seenByModels,
      start: async (input = {}, options) =>
        ofResult(await box.execute({ id: "call_1", name: called, arguments: input }, optionsOf(options))),
      resume: async ({ id }, options) => ofResult(await box.resume(id, optionsOf(options))),
      resumeReady: async () => (await box.resumeReady({ context: (user) => ({ user }) })).map(ofResult),
    };
  }

  const direct = agent({ name: "clerk", tools: boxOf(subject), model: relayingModel(name, seenByModels) });
  const box = boxOf(way === "an agent" ? subject : direct.asTool({ name: "clerk", description: "Does it." }));
  const outer =
    way === "an agent" ? direct : agent({ name: "boss", tools: box, model: relayingModel("clerk", seenByModels) });
  return {
    box,
    seenByModels,
    start: async (input = {}, options) => ofRun(await outer.run(JSON.stringify(input), optionsOf(options))),
    resume: async ({ runId }, options) => ofRun(await outer.resume(runId!, optionsOf(options))),
    resumeReady: async () => (await outer.resumeReady({ context: (user) => ({ user }) })).map(ofRun),
  };
}

function parentOf(subject: Tool<never, unknown, Caller>): Tool<never, unknown, Caller> {
  return tool({
    name: "parent",
    description: "Passes its input on.",
    input: { type: "object", additionalProperties: true },
    effect: "idempotent",
    inject: { user, tools: runtime.tools.required() },
    execute: (input, { tools }) => tools.call(subject, input as never),
  });
}

/** Makes one call with the user's text as its arguments, then reports the result. It keeps nothing between requests. */
function relayingModel(name: string, seen: string[]): Model {
  return {
    provider: "test",
    name: "relaying",
    async generate({ messages }) {
      seen.push(JSON.stringify(messages));
      const last = messages.at(-1)!;
      if (last.role === "user") {
        const text = typeof last.content === "string" ? last.content : textOf({ content: last.content });
        const input = name === "clerk" ? { input: text } : text;
        return { text: "", finish: "stop", calls: [{ id: "call_1", name, arguments: input }] };
      }
      const result = (last as { results: readonly ToolResult[] }).results[0]!;
      const isReport = name === "clerk" && result.status === "ok";
      return { text: isReport ? textOf(result) : JSON.stringify(ofResult(result)), finish: "stop", calls: [] };
    },
  };
}

function ofResult(result: ToolResult): Progress {
  return { outcome: outcomeOf(result), text: textOf(result), pauses: result.status === "pending" ? result.pauses : [] };
}

function ofRun({ status, text, pauses, error }: RunResult): Progress {
  if (status === "failed") throw error;
  if (status === "done") {
    // Below a sub-agent's own report comes any note for the outer model.
    const [report] = text.split("\n");
    return JSON.parse(report!) as Progress;
  }
  return { outcome: status === "paused" ? "pending" : status, text, pauses };
}

/** The outcome of a call whose pause expired uncaught. A parent without steps does not take on a nested call's timeout. */
export function timeoutUnder(way: EntryName): string {
  return way === "a nested call" ? "unexpected_error" : "timeout";
}

/** The one pause that a call waits for. */
export function only({ outcome, text, pauses }: Progress): Pause {
  if (pauses.length === 1) return pauses[0]!;
  throw new Error(`Expected one pause, and got ${pauses.length}. The outcome is ${outcome}: ${text}`);
}
