import type { ContentPart, ToolCall } from "../../protocol/call.js";
import { SetupError } from "../../protocol/errors.js";
import { isRecord } from "../../protocol/json.js";
import type { Delta, Message, Model } from "../../protocol/model.js";
import { textOf, type ToolResult } from "../../protocol/result.js";
import type { Renderer } from "../../protocol/spec.js";
import { renderSignatures } from "../../tool/render.js";
import { perToolList } from "../model/settings.js";
import { mediaOf, resultParts } from "../wire/content.js";
import { markCutOff } from "../wire/wire.js";
import { CLOSE, OPEN, readCalls } from "./read-calls.js";

const FORMAT = "text-protocol";

type Native = { format: typeof FORMAT; written: string; inner?: unknown };

const HOW_TO_CALL = `To call a tool, write one block like this for each call, and then stop:
${OPEN}
{"name": "the tool's name", "arguments": {"field": "value"}}
${CLOSE}
The results come back in <tool_result> blocks, in the same order. Never write one yourself.`;

/** Gives tools to a model that has no tool calling: they go into the prompt, and calls are read out of the text. */
export function textProtocol(model: Model, { render = renderSignatures }: { render?: Renderer } = {}): Model {
  if (typeof model?.generate !== "function" || typeof render !== "function") {
    throw new SetupError(
      "Call textProtocol(model, { render }) with a Model and, if you like, a function from specs to text.",
    );
  }
  const promptFor = perToolList((specs) =>
    specs.length > 0 ? `You have these tools:\n\n${render(specs)}\n\n${HOW_TO_CALL}` : "",
  );
  return {
    provider: model.provider,
    name: model.name,
    async generate({ system, messages, tools, signal, onDelta }) {
      const filter = onDelta && wordsBeforeCalls(onDelta);
      const reply = await model.generate({
        system: [system, promptFor(tools)].filter(Boolean).join("\n\n"),
        messages: messages.map(asText),
        tools: [],
        signal,
        ...(filter && { onDelta: filter.onDelta }),
      });
      const { text, calls, written } = readCalls(reply.text);
      filter?.finish(text, calls);
      const native: Native = { format: FORMAT, written, ...(written === reply.text && { inner: reply.native }) };
      return { ...reply, text, calls: markCutOff(calls, reply.finish !== "stop"), native };
    },
  };
}

/** Passes on the words before the first call as they come, holding back only what may be the start of its tag. */
function wordsBeforeCalls(onDelta: (delta: Delta) => void): {
  onDelta: (delta: Delta) => void;
  finish: (text: string, calls: readonly ToolCall[]) => void;
} {
  let [held, blanks, told, stopped] = ["", "", 0, false];
  return {
    onDelta(delta) {
      if (stopped || delta.type !== "text") return;
      held += delta.text;
      const tag = held.indexOf(OPEN);
      stopped = tag >= 0;
      const last = held.lastIndexOf("<");
      const safe = held.slice(0, stopped ? tag : last >= 0 && OPEN.startsWith(held.slice(last)) ? last : held.length);
      held = held.slice(safe.length);
      const words = safe.trimEnd();
      if (words !== "") {
        onDelta({ type: "text", text: blanks + words });
        told += blanks.length + words.length;
        blanks = "";
      }
      blanks += safe.slice(words.length);
    },
    finish(text, calls) {
      if (text.length > told) onDelta({ type: "text", text: text.slice(told) });
      calls.forEach((call, index) =>
        onDelta({ type: "arguments", index, callId: call.id, name: call.name, text: textOfArguments(call) }),
      );
    },
  };
}

function textOfArguments(call: ToolCall): string {
  return typeof call.arguments === "string" ? call.arguments : JSON.stringify(call.arguments);
}

function asText(message: Message): Message {
  if (message.role === "user") return message;
  if (message.role === "tool") return { role: "user", content: message.results.flatMap(resultAsText) };
  if (isRecord(message.native) && message.native.format === FORMAT) {
    const { written, inner } = message.native as Native;
    return { role: "assistant", text: written, calls: [], native: inner };
  }
  const blocks = message.calls.map((call) => {
    return `${OPEN}\n{"name": ${JSON.stringify(call.name)}, "arguments": ${textOfArguments(call) || "{}"}}\n${CLOSE}`;
  });
  return { role: "assistant", text: [message.text, ...blocks].filter(Boolean).join("\n"), calls: [] };
}

function resultAsText(result: ToolResult): ContentPart[] {
  const content = resultParts(result, () => true);
  // What a tool returns must not be able to close its block, or to forge a call that the model then repeats.
  const defuse = (text: string): string => text.replace(/<(?=\s{0,9}\/?\s{0,9}tool_(result|call))/gi, "&lt;");
  const head = defuse(`name=${JSON.stringify(result.name)} status="${result.status}"`);
  const text = `<tool_result ${head}>\n${defuse(textOf({ content }))}\n</tool_result>`;
  return [{ type: "text", text }, ...mediaOf(content)];
}
