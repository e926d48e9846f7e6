import { CommanderError } from "commander";
import { SetupError } from "../protocol/errors.js";
import { flush, note } from "./output.js";
import { messageOf, paintNote, printable } from "./text.js";

/** Set `process.exitCode` to one of these. */
export const EXIT = { done: 0, failed: 1, usage: 2, interrupted: 130 } as const;

/** Bad usage or an unreadable file: the message is printed with no stack, and the status is 2. So is a `SetupError`. */
export class UsageError extends Error {}

/** Reports what a command threw. */
export function fail(thrown: unknown): void {
  if (thrown instanceof CommanderError) {
    // Commander has printed its own message.
    process.exitCode = thrown.exitCode === 0 ? EXIT.done : EXIT.usage;
    return;
  }
  note(`${paintNote("red", "error:")} ${printable(inOurTerms(messageOf(thrown)))}`);
  process.exitCode = thrown instanceof UsageError || thrown instanceof SetupError ? EXIT.usage : EXIT.failed;
}

/** The library's advice is for a program. Here the context comes from a file, and the command reads the types. */
function inOurTerms(message: string): string {
  return message
    .replace(/Pass it as \{ context: .*$/, "Put it in a file, and pass that as --context FILE.")
    .replace(/, then start with "node --import toolhaft\/register".*that it writes\./, ".")
    .replace("Check that { context } holds", "Check that the file of --context holds");
}

/** Ends the process once its output is written, even if a tool's module holds a pool or a timer open. */
export async function exit(): Promise<never> {
  await flush();
  process.exit();
}

/** Keeps an error that a tool's timer or loose promise throws from ending the process in the middle of other calls. */
export function surviveStrayErrors(): void {
  process.on("uncaughtException", (thrown) => {
    fail(new Error(`Something was thrown outside any call: ${messageOf(thrown)}`));
  });
}

/** For a command that serves until it is stopped. A second signal ends the process at once. */
export function untilInterrupted(): Promise<void> {
  return new Promise((resolve) => {
    const stop = (): void => {
      process.off("SIGINT", stop).off("SIGTERM", stop);
      resolve();
    };
    process.on("SIGINT", stop).on("SIGTERM", stop);
  });
}
