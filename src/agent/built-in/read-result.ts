import { runtime } from "../../context/runtime.js";
import { ToolError } from "../../protocol/errors.js";
import type { Message } from "../../protocol/model.js";
import { textOf, type ToolResult } from "../../protocol/result.js";
import type { Run } from "../../protocol/run.js";
import type { Tool } from "../../tool/built-tool.js";
import { tool } from "../../tool/tool.js";

type Input = { callId: string; offset?: number };

/** Makes the tool `read_result`, with which the model can page through a result that was too long and was cut. */
export function readResult(): Tool<Input, string> {
  return tool({
    name: "read_result",
    description: "Read more of a tool result that was truncated.",
    effect: "read",
    input: {
      type: "object",
      properties: {
        callId: { type: "string", description: "The id of the call whose result was truncated." },
        offset: {
          type: "integer",
          minimum: 0,
          description: "How many characters to skip: those that you have already seen.",
        },
      },
      required: ["callId"],
      additionalProperties: false,
    },
    inject: { run: runtime.run, call: runtime.call },
    // A page is as long as the cut result was, so it keeps to that tool's budget.
    maxOutput: Infinity,
    execute({ callId, offset = 0 }: Input, { run, call }) {
      if (!run) return "There is no result to read: this tool was called outside an agent's run.";
      // A provider that reuses ids may have given this one to the call for the page before.
      const seen = latestOf(run, (result) => result.callId === callId && result.name !== call.name);
      const text = run.view.fullText(callId, seen?.name);
      if (text === undefined) throw new ToolError(`No result has that call id. ${hintOf(run)}`);
      if (offset >= text.length) return `The result has only ${text.length} characters.`;

      const page = text.slice(offset, offset + (seen ? textOf(seen).length : DEFAULT_PAGE)).replace(HALF_CHARACTER, "");
      const end = offset + page.length;
      return end < text.length
        ? `${page}\n[${text.length - end} characters remain: read on from offset ${end}.]`
        : page;
    },
  });
}

const DEFAULT_PAGE = 30_000;
const HALF_CHARACTER = /[\uD800-\uDBFF]$/;

const resultsOf = (message: Message | undefined): readonly ToolResult[] =>
  message?.role === "tool" ? message.results : [];

function latestOf(run: Run, isMeant: (result: ToolResult) => boolean): ToolResult | undefined {
  return (
    run.results.findLast(isMeant) ??
    resultsOf(run.messages.findLast((each) => resultsOf(each).some(isMeant))).findLast(isMeant)
  );
}

/** Some providers never show the model a call's id. */
function hintOf(run: Run): string {
  const latest = [...run.messages.slice(-100).flatMap(resultsOf), ...run.results].slice(-50);
  const cut = latest.filter((result) => run.view.fullText(result.callId, result.name) !== textOf(result));
  return cut.length > 0
    ? `Truncated results: ${cut.map(({ callId, name }) => `${callId} (${name})`).join(", ")}.`
    : "None was truncated.";
}
