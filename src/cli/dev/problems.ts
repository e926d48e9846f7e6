import { SetupError } from "../../protocol/errors.js";
import { note } from "../output.js";
import { messageOf, paintNote, printable } from "../text.js";

const MISTAKES = [
  [/^Tool "[^"]+" needs the context value "[^"]+"\./, "Put it in the file of --context."],
  [/^Tool "[^"]+" needs runtime\.run\./, "Try it in the chat, which runs an agent."],
  [/^The toolbox's "actor" function threw\./, "Check that the file of --context holds what it reads."],
] as const;

/** A request that cannot be met. Its message is for the page. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export function noteError(thrown: unknown): void {
  const cause = thrown instanceof Error && thrown.cause !== undefined ? ` (${messageOf(thrown.cause)})` : "";
  note(`${paintNote("red", "error:")} ${printable(messageOf(thrown) + cause)}`);
}

/** What the page may be told of an error. Its own text may hold a secret, and stays in the terminal. */
export function problemOf(thrown: unknown): string {
  if (thrown instanceof Refusal) return thrown.message;
  noteError(thrown);
  // Only these sentences: a tool can throw a SetupError too, with any text.
  for (const [pattern, advice] of thrown instanceof SetupError ? MISTAKES : []) {
    const sentence = pattern.exec(messageOf(thrown))?.[0];
    if (sentence) return `${sentence} ${advice}`;
  }
  const { status } = Object(thrown) as { status?: unknown };
  const what = typeof status === "number" ? `A server answered with status ${status}` : "An error was thrown";
  return `${what}. Its text is in the terminal, since it may hold secrets.`;
}
