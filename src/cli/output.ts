import { Writable } from "node:stream";
import { printable, printableLog } from "./text.js";

const writeOut = process.stdout.write.bind(process.stdout);
const writeError = process.stderr.write.bind(process.stderr);

/** What waits to be shown while a person answers a question. */
let held: (() => unknown)[] | undefined;

function show(send: () => unknown): void {
  if (held) held.push(send);
  else send();
}

/** Sends `console.log` and `process.stdout.write` to standard error. Only this file reaches standard output. */
export function divertLogs(): void {
  if (process.stderr.isTTY) process.stderr.write = logToTerminal;
  process.stdout.write = process.stderr.write.bind(process.stderr);
  // A pipe into standard output waits for this after a full write.
  process.stderr.on("drain", () => process.stdout.emit("drain"));
  for (const stream of [process.stdout, process.stderr]) {
    // A reader that leaves early, as `head` does, must not end the process in the middle of a write tool.
    stream.on("error", (error: NodeJS.ErrnoException) => {
      if (error.code !== "EPIPE") throw error;
    });
  }
}

/** A tool may log what a model sent it. */
function logToTerminal(chunk: string | Uint8Array, ...rest: unknown[]): boolean {
  const text = printableLog(typeof chunk === "string" ? chunk : Buffer.from(chunk).toString());
  show(() => writeError(text));
  const done = rest.at(-1);
  if (typeof done === "function") process.nextTick(done);
  return true;
}

/** Standard error as a line editor needs it: nothing is held back or spelled out. */
export function editorOutput(): Writable {
  const stream = new Writable({
    write(chunk: Buffer, _encoding, done) {
      writeError(chunk);
      done();
    },
  });
  return Object.defineProperty(stream, "columns", { get: () => process.stderr.columns || 80 });
}

/** Holds all other output back while `ask` runs, so that nothing comes between a question and its answer. */
export async function alone<Answer>(ask: () => Promise<Answer>): Promise<Answer> {
  const waiting: (() => unknown)[] = (held = []);
  try {
    return await ask();
  } finally {
    held = undefined;
    for (const send of waiting) send();
  }
}

export function write(text: string): void {
  show(() => writeOut(text));
}

/** A line on standard output. Pass text from a model, a tool or a file through `printable` first. */
export function print(line = ""): void {
  write(`${line}\n`);
}

/** A line on standard error. */
export function note(line = ""): void {
  show(() => writeError(`${line}\n`));
}

export function printJson(value: unknown): void {
  // What `printable` spells out is a valid escape in a JSON string.
  print(printable(JSON.stringify(value, undefined, 2)));
}

export async function flush(): Promise<void> {
  for (const send of held?.splice(0) ?? []) send();
  await Promise.all([writeOut, writeError].map((send) => new Promise((resolve) => send("", resolve))));
}
