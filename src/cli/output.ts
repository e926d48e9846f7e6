import { Writable } from "node:stream";

const writeOut = process.stdout.write.bind(process.stdout);
const writeError = process.stderr.write.bind(process.stderr);

/** From here on `console.log` and `process.stdout.write` go to standard error. Only this file reaches standard output. */
export function divertLogs(): void {
  process.stdout.write = writeError;
  for (const stream of [process.stdout, process.stderr]) {
    // A reader that leaves early, as `head` does, must not end the process in the middle of a write tool.
    stream.on("error", (error: NodeJS.ErrnoException) => {
      if (error.code !== "EPIPE") throw error;
    });
  }
}

/** The real standard output, for what needs a stream. */
export function standardOutput(): Writable {
  return new Writable({ write: (chunk: Buffer, _encoding, done) => void writeOut(chunk, done) });
}

export function write(text: string): void {
  writeOut(text);
}

/** A line on standard output. Pass text from a model, a tool or a file through `printable` first. */
export function print(line = ""): void {
  writeOut(`${line}\n`);
}

/** A line on standard error. */
export function note(line = ""): void {
  writeError(`${line}\n`);
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value, undefined, 2));
}

export async function flush(): Promise<void> {
  await Promise.all([writeOut, writeError].map((send) => new Promise((resolve) => send("", resolve))));
}
