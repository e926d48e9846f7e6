import type { ContentPart, ToolCall } from "../../protocol/call.js";
import { SetupError } from "../../protocol/errors.js";
import { isRecord } from "../../protocol/json.js";
import type { Message, Model, ToolChoice } from "../../protocol/model.js";
import { textOf, type ToolResult } from "../../protocol/result.js";
import type { Renderer } from "../../protocol/spec.js";
import { renderSignatures } from "../../tool/render.js";
import { perToolList } from "../model/settings.js";
import { mediaOf, resultParts } from "../wire/content.js";
import { markCutOff } from "../wire/wire.js";
import { anyOf, ELEMENT, HEADER, OPENER, NEXT_TURN } from "./markup.js";
import { CALL_FORMAT, checkTextOptions, readReply, SEND_IN_TAGS, type TextCallOptions } from "./read-reply.js";
import { WordStream } from "./word-stream.js";

const FORMAT = "text-protocol";

type Native = { format: typeof FORMAT; written: string; inner?: unknown };

const HOW_TO_CALL = `To call a tool, write one block like this for each call, and then stop:
${CALL_FORMAT}
The results come back in <tool_result> blocks, in the same order. Never write one yourself.`;

/** Gives tools to a model that has no tool calling: they go into the prompt, and calls are read out of the text. */
export function textProtocol(
  model: Model,
  { render = renderSignatures, ...options }: TextCallOptions & { render?: Renderer } = {},
): Model {
  if (typeof model?.generate !== "function" || typeof render !== "function") {
    throw new SetupError(
      "Call textProtocol(model, { render }) with a Model and, if you like, a function from specs to text.",
    );
  }
  checkTextOptions("textProtocol()", options);
  const promptFor = perToolList((specs) =>
    specs.length > 0 ? `You have these tools:\n\n${render(specs)}\n\n${HOW_TO_CALL}` : "",
  );
  return {
    provider: model.provider,
    name: model.name,
    async generate({ system, messages, tools, toolChoice, signal, onDelta }) {
      const words = onDelta && new WordStream(onDelta, options);
      const reply = await model.generate({
        system: [system, promptFor(tools), choiceInWords(toolChoice)].filter(Boolean).join("\n\n"),
        messages: messages.map(asText),
        tools: [],
        signal,
        ...(words && { onDelta: (delta) => delta.type === "text" && words.push(delta.text) }),
      });
      const { text, calls, written } = readReply(reply.text, tools, options, SEND_IN_TAGS);
      // A server may take calls out of the text itself, or report a botched one, even though it was sent no tools.
      const found = calls.length > 0 ? calls : (reply.calls ?? []);
      words?.finish(text, found);
      if (calls.length === 0 && found.length > 0) return { ...reply, text, native: undefined };
      const native: Native = { format: FORMAT, written, ...(written === reply.text && { inner: reply.native }) };
      return { ...reply, text, calls: markCutOff(calls, reply.finish !== "stop"), native };
    },
  };
}

function choiceInWords(choice: ToolChoice = "auto"): string {
  if (typeof choice === "object") return `In this reply, call ${choice.name}.`;
  return { auto: "", none: "In this reply, call no tool.", required: "In this reply, call a tool." }[choice];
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
    return `<tool_call>\n{"name": ${JSON.stringify(call.name)}, "arguments": ${textOfArguments(call) || "{}"}}\n</tool_call>`;
  });
  return { role: "assistant", text: [message.text, ...blocks].filter(Boolean).join("\n"), calls: [] };
}

function resultAsText(result: ToolResult): ContentPart[] {
  const content = resultParts(result, () => true);
  const head = defuse(`name=${JSON.stringify(result.name)} status="${result.status}"`);
  const text = `<tool_result ${head}>\n${defuse(textOf({ content }))}\n</tool_result>`;
  return [{ type: "text", text }, ...mediaOf(content)];
}

const TAGS = anyOf([/<\s{0,9}\/?\s{0,9}tool_(?:result|call)/, OPENER, ELEMENT, HEADER, NEXT_TURN], "gi");
const ENTITIES: Record<string, string> = { "<": "&lt;", "[": "&#91;", "=": "&#61;" };

/** What a tool returns must not be able to close its block, or to forge a call that the model then repeats. */
function defuse(text: string): string {
  return text.replace(TAGS, (tag) => tag.replace(/[<[=]/, (character) => ENTITIES[character] ?? character));
}
