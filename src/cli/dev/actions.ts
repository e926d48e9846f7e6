import { isRecord } from "../../protocol/json.js";
import { asJson } from "../calls/typed-answer.js";
import type { Chat } from "./chat.js";
import { Refusal } from "./problems.js";
import type { Runner } from "./runner.js";
import type { Workspace } from "./workspace.js";

type Body = Record<string, unknown>;

/** By path. Each takes the JSON of a POST, and its value is the answer. */
export type Actions = ReadonlyMap<string, (body: Body) => unknown>;

export function actionsOf(workspace: Workspace, runner: Runner, chat: Chat): Actions {
  return new Map<string, (body: Body) => unknown>([
    ["/api/tool", (body) => workspace.views.detail(textIn(body, "name"))],
    ["/api/reload", () => workspace.reload()],
    ["/api/call", (body) => ({ traceId: runner.call(textIn(body, "name"), textIn(body, "arguments")) })],
    ["/api/cancel", (body) => runner.cancel(textIn(body, "traceId"))],
    ["/api/say", (body) => ({ traceId: chat.say(textIn(body, "text")) })],
    ["/api/retry", () => ({ traceId: chat.retry() })],
    ["/api/new-chat", () => chat.clear()],
    [
      "/api/decide",
      async (body) => {
        if (typeof body.approved !== "boolean") throw new Refusal(400, '"approved" must be true or false.');
        const reason = body.reason === undefined ? undefined : textIn(body, "reason").trim() || undefined;
        const edit = body.approved && body.input !== undefined ? textIn(body, "input") : undefined;
        if (edit?.trim() === "") throw new Refusal(400, "The edited input is empty. Write it as JSON.");
        return { traceId: await runner.decide(textIn(body, "id"), body.approved, reason, edit) };
      },
    ],
    [
      "/api/answer",
      async (body) => {
        const form = asJson(textIn(body, "form"));
        if (!isRecord(form) || form.answer === undefined) throw new Refusal(400, "Fill in the answer first.");
        return { traceId: await runner.answer(textIn(body, "id"), form.answer) };
      },
    ],
  ]);
}

function textIn(body: Body, field: string): string {
  const value = body[field];
  if (typeof value !== "string") throw new Refusal(400, `"${field}" must be a string.`);
  return value;
}
