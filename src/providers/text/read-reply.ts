import type { ToolCall } from "../../protocol/call.js";
import { SetupError } from "../../protocol/errors.js";
import type { ToolSpec } from "../../protocol/spec.js";
import { checkSpecs, standInId } from "../wire/wire.js";
import { withoutEscapes } from "./markup.js";
import { type Botched, type Found, Offered, type OfferedTool } from "./reading.js";
import { readTagged } from "./tagged.js";
import { AMONG_WORDS, readUntagged, toolNamedIn } from "./untagged.js";

export type TextCallOptions = {
  /** Also runs a reply that holds nothing but calls, with no tags around them. Open models often write these. */
  untagged?: boolean;
};

export const CALL_FORMAT = `<tool_call>
{"name": "the tool's name", "arguments": {"field": "value"}}
</tool_call>`;

export const SEND_IN_TAGS: string = `To make the call, write it as JSON in a block like this:\n${CALL_FORMAT}`;

export type ReadReply = {
  /** The words around the calls. */
  text: string;
  calls: ToolCall[];
  /** What the model wrote, up to any result that it made up. */
  written: string;
};

/** Reads the calls that a model wrote in its text, in the format of any common model family. */
export function readTextCalls(
  text: string,
  specs: readonly ToolSpec[],
  options: TextCallOptions = {},
): { text: string; calls: ToolCall[] } {
  if (typeof text !== "string") throw new SetupError("readTextCalls() takes the text of a reply first.");
  checkSpecs("readTextCalls()", specs);
  checkTextOptions("readTextCalls()", options);
  const read = readReply(text, specs, options, SEND_IN_TAGS);
  return { text: read.text, calls: read.calls };
}

export function checkTextOptions(maker: string, { untagged = false, ...others }: TextCallOptions): void {
  const [unknown] = Object.keys(others);
  if (unknown !== undefined)
    throw new SetupError(`${maker} has no option "${unknown}". Remove it, or check its spelling.`);
  if (typeof untagged !== "boolean") throw new SetupError(`The option "untagged" of ${maker} must be true or false.`);
}

/** `advice` tells the model how to send a call that could not be read. */
export function readReply(
  reply: string,
  tools: readonly OfferedTool[],
  { untagged }: TextCallOptions,
  advice: string,
): ReadReply {
  const offered = new Offered(tools);
  const { text, calls, end } =
    untagged && tools.length > 0 ? readEitherWay(reply, offered) : readTagged(reply, offered);
  return {
    text,
    calls: calls.map((call, index) => ({
      id: standInId(index),
      ...("fault" in call
        ? failedCall(call, offered, advice)
        : { name: offered.find(call.name)?.name ?? withoutEscapes(call.name), arguments: call.arguments }),
    })),
    written: reply.slice(0, end),
  };
}

/** Untagged calls are looked for first, since their arguments may hold what looks like a tag. */
function readEitherWay(reply: string, offered: Offered): Found {
  const found = readUntagged(reply, offered) ?? readTagged(reply, offered);
  const answer = found.text.slice(found.answerAt);
  const isInProse = found.calls.length === 0 && toolNamedIn(answer, offered, true);
  return isInProse ? { ...found, calls: [{ source: answer, fault: AMONG_WORDS }] } : found;
}

function failedCall({ source, fault }: Botched, offered: Offered, advice: string): Omit<ToolCall, "id"> {
  const name = toolNamedIn(source, offered, true) ?? toolNamedIn(source, offered, false) ?? "";
  if (name && fault.reason === "truncated") return { name, arguments: source, truncated: true };
  return {
    name,
    arguments: source,
    unreadable: `The call could not be read, so it did not run: ${fault.message}. ${advice}`,
  };
}
