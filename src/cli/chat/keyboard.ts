import { createInterface, type Interface } from "node:readline";
import { Writable } from "node:stream";
import { editorOutput } from "../output.js";

/**
 * The lines that a person types, or that a pipe holds. It keeps the terminal for the whole chat, so that Ctrl-C is a
 * key, and not a signal that would also end the processes that tools have started.
 */
export class Keyboard {
  readonly isTerminal = process.stdin.isTTY && process.stderr.isTTY;
  /** What Ctrl-C does while a turn runs. */
  onInterrupt: (() => void) | undefined;

  readonly #screen = editorOutput();
  readonly #editor: Interface;
  readonly #typedAhead: string[] = [];
  #reader: ((line: string | undefined) => void) | undefined;
  #isClosed = false;

  constructor() {
    // What is typed ahead shows at the next prompt, and not in the middle of the model's text.
    const output = new Writable({
      write: (chunk: Buffer, _encoding, done) => {
        if (this.#reader && this.isTerminal) this.#screen.write(chunk);
        done();
      },
    });
    Object.defineProperty(output, "columns", { get: () => process.stderr.columns || 80 });
    this.#editor = createInterface({ input: process.stdin, output, terminal: this.isTerminal })
      .on("line", (line) => (this.#reader ? this.#give(line) : this.#typedAhead.push(line)))
      .on("SIGINT", () => this.interrupt())
      .on("close", () => {
        this.#isClosed = true;
        this.#give(undefined);
      });
  }

  /** The next message, or nothing once the input has ended. */
  async message(prompt: string): Promise<string | undefined> {
    const line = this.#typedAhead.shift();
    if (line === undefined) return this.#read(prompt);
    if (this.isTerminal) this.#screen.write(`${prompt}${line}\n`);
    return line;
  }

  /** Only what is typed after the question was shown can answer it. */
  async answer(prompt: string): Promise<string | undefined> {
    this.#clearLine();
    const line = await this.#read(prompt);
    this.#screen.write("\n");
    return line;
  }

  interrupt(): void {
    this.#typedAhead.length = 0;
    if (this.onInterrupt) {
      this.onInterrupt();
      this.#clearLine();
      this.#give(undefined);
    } else if (this.#editor.line) this.#clearLine();
    else this.close();
  }

  close(): void {
    this.#editor.close();
  }

  #read(prompt: string): Promise<string | undefined> {
    if (this.#isClosed) return Promise.resolve(undefined);
    return new Promise((resolve) => {
      this.#reader = resolve;
      this.#editor.setPrompt(prompt);
      this.#editor.prompt(true);
    });
  }

  #give(line: string | undefined): void {
    const reader = this.#reader;
    this.#reader = undefined;
    if (reader && line === undefined && this.isTerminal) this.#screen.write("\n");
    reader?.(line);
  }

  #clearLine(): void {
    if (this.#isClosed || !this.#editor.line) return;
    for (const name of ["e", "u"]) this.#editor.write(null, { ctrl: true, name });
  }
}
