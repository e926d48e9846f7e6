import { openSync } from "node:fs";
import { userInfo } from "node:os";
import { createInterface } from "node:readline";
import { ReadStream } from "node:tty";
import type { ApprovalRequest, Approver, Decision } from "../../protocol/approval.js";
import { CallError } from "../../protocol/errors.js";
import type { Answerer, Pause } from "../../protocol/pause.js";
import { alone, editorOutput } from "../output.js";
import { indent, paintNote, printable, printableLine } from "../text.js";
import { wholeInput, WISHES } from "./describe.js";
import { expectedOf, readAnswer } from "./typed-answer.js";

/** Reads one answer. It gives nothing if the input has ended or the question was cancelled. */
export type Ask = (prompt: string) => Promise<string | undefined>;

/** Who is at the keyboard, for the record of a decision. */
export function currentUser(): string | undefined {
  try {
    return userInfo().username;
  } catch {
    // A container's user may have no name.
    return undefined;
  }
}

export const approveAll: Approver = () => ({ approved: true, by: currentUser(), reason: "--yes" });

/** Ends a call as `approval_required`. A pause would be kept only in memory, where nobody could ever resume it. */
export const nobodyToAsk: Approver = ({ name }) => {
  throw new CallError(
    "approval_required",
    `The call to "${name}" needs approval and nobody can be asked, so it did not run.`,
  );
};

/** Puts each request to a person, one at a time. */
export function askInTurn(ask: Ask, signal: AbortSignal): Approver {
  return (request) => inTurn(() => decisionOn(request, ask, signal));
}

/** Asks at the terminal for a question, an event or a client call. With no answer, the call pauses if it can. */
export function answerInTurn(ask: Ask, signal: AbortSignal): Answerer {
  return (pause, fits) => inTurn(() => answerTo(pause, fits, ask, signal));
}

let lastQuestion: Promise<unknown> = Promise.resolve();

function inTurn<Answer>(question: () => Promise<Answer>): Promise<Answer> {
  const answer = lastQuestion.then(() => alone(question));
  lastQuestion = answer.catch(() => {});
  return answer;
}

function showHeading(name: string, wish: string, lines: readonly (string | undefined)[]): void {
  const heading = `${paintNote("yellow", "?")} ${paintNote("bold", printableLine(name))} ${wish}`;
  editorOutput().write(`${heading}\n${indent(lines.filter(Boolean).join("\n"))}\n`);
}

async function answerTo(pause: Pause, fits: Parameters<Answerer>[1], ask: Ask, signal: AbortSignal): Promise<unknown> {
  signal.throwIfAborted();
  const { name, kind, message, input, schema } = pause;
  const about = message === undefined ? wholeInput(input) : printable(message);
  showHeading(name, WISHES[kind], [about, printableLine(`Give ${expectedOf(schema)}.`)]);
  for (;;) {
    const text = await ask("  Answer: ");
    signal.throwIfAborted();
    if (text === undefined) return undefined;
    // A stray Enter must not answer.
    const value = text.trim() ? await readAnswer(text.trim(), fits) : undefined;
    if (value !== undefined) return value;
    editorOutput().write("  The tool does not accept that. Try again, or press Ctrl-D to give no answer.\n");
  }
}

async function decisionOn({ name, input, message }: ApprovalRequest, ask: Ask, signal: AbortSignal): Promise<Decision> {
  signal.throwIfAborted();
  showHeading(name, WISHES.approval, [message && printable(message), wholeInput(input)]);
  for (;;) {
    const answer = (await ask("  Approve? [y/N] "))?.trim() ?? "";
    signal.throwIfAborted();
    if (/^y(es)?$/i.test(answer)) return { approved: true, by: currentUser() };
    const refusal = /^(?:no?\b[\s,:.]*(.*))?$/i.exec(answer);
    if (refusal) return { approved: false, by: currentUser(), reason: refusal[1] || undefined };
    editorOutput().write('  Answer "y", "n", or "n" and a reason for the model.\n');
  }
}

/** A way to ask the person at the terminal, if there is one. */
export function askAtTerminal(signal: AbortSignal): Ask | undefined {
  const input = keyboard();
  if (!input) return undefined;
  let answers: AsyncIterator<string, undefined> | undefined;
  signal.addEventListener("abort", () => input.destroy());
  // The terminal does the editing, so that Ctrl-C stays a signal.
  return async (prompt) => {
    answers ??= createInterface({ input, terminal: false, signal })[Symbol.asyncIterator]();
    editorOutput().write(prompt);
    const { value } = await answers.next();
    editorOutput().write(value === undefined ? "\n\n" : "\n");
    return value;
  };
}

function keyboard(): NodeJS.ReadStream | undefined {
  if (!process.stderr.isTTY) return undefined;
  if (!process.stdin.readableEnded) return process.stdin.isTTY ? process.stdin : undefined;
  // Standard input held the reply, but the person is still there.
  try {
    return new ReadStream(openSync(process.platform === "win32" ? "\\\\.\\CONIN$" : "/dev/tty", "r+"));
  } catch {
    return undefined;
  }
}
