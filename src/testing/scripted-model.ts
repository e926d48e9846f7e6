import type { ToolCall } from "../protocol/call.js";
import { copyData } from "../protocol/copy.js";
import type { Model, ModelReply, ModelRequest } from "../protocol/model.js";

/** A reply, with only the fields that your test needs. A string is a final answer, and an error is thrown. */
export type ScriptedReply =
  string | Error | (Partial<Omit<ModelReply, "calls">> & { calls?: readonly (Partial<ToolCall> & { name: string })[] });

export type ScriptStep = ScriptedReply | ((request: ModelRequest) => ScriptedReply | Promise<ScriptedReply>);

/** A model that follows a script, and keeps the requests that it got. */
export interface ScriptedModel extends Model {
  /** A copy of each request so far. */
  readonly requests: readonly Pick<ModelRequest, "system" | "messages" | "tools">[];
}

/** A model that gives these replies in order, for testing an agent and its tools. */
export function scriptedModel(script: readonly ScriptStep[]): ScriptedModel {
  const requests: ScriptedModel["requests"][number][] = [];
  return {
    provider: "scripted",
    name: "scripted",
    requests,
    async generate(request) {
      const { system, messages, tools, onDelta } = request;
      const number = requests.push({ system, messages: copyData(messages, new Map()), tools });
      const step = script[number - 1];
      if (step === undefined)
        throw new Error(`The scripted model was asked ${number} times, and its script has ${script.length} replies.`);
      const reply = replyOf(typeof step === "function" ? await step(request) : step, number);
      if (reply.text) onDelta?.({ type: "text", text: reply.text });
      for (const [index, { id, name, arguments: sent }] of reply.calls.entries()) {
        onDelta?.({
          type: "arguments",
          index,
          callId: id,
          name,
          text: typeof sent === "string" ? sent : JSON.stringify(sent),
        });
      }
      return reply;
    },
  };
}

function replyOf(scripted: ScriptedReply, number: number): ModelReply {
  if (scripted instanceof Error) throw scripted;
  if (typeof scripted === "string") return { text: scripted, calls: [], finish: "stop" };
  const calls = (scripted.calls ?? []).map((call, index) => ({
    id: `call_${number}_${index + 1}`,
    arguments: {},
    ...call,
  }));
  return { text: "", finish: "stop", ...scripted, calls };
}
