import { pointerTo } from "../protocol/json.js";
import type { Repair, RepairKind } from "../protocol/repair.js";

/** Why text has no single reading. Thrown inside the lenient reader, and not an Error: it needs no stack. */
export class Unreadable {
  readonly reason: "truncated" | "syntax" | "ambiguous" | "depth";
  readonly path: string;
  readonly message: string;

  constructor(reason: Unreadable["reason"], path: string, message: string) {
    this.reason = reason;
    this.path = path;
    this.message = message;
  }
}

/** A place in text that is being read, and the repairs made so far. */
export class Cursor {
  readonly text: string;
  readonly deepest: number;
  at = 0;
  /** The way to the value being read. */
  readonly keys: (string | number)[] = [];
  readonly repairs: Repair[] = [];
  /** The path of a string that kept a backslash which Python would have read as an escape. */
  pythonEscapeAt: string | undefined;

  constructor(text: string, deepest: number) {
    this.text = text;
    this.deepest = deepest;
  }

  get path(): string {
    return this.keys.reduce<string>(pointerTo, "");
  }

  /** Lists a repair where its kind first occurs. A habit of syntax runs through the whole text. */
  note(kind: RepairKind): void {
    if (this.noted(kind)) return;
    this.repairs.push({ path: kind === "python_syntax" ? "" : this.path, kind });
  }

  noted(kind: RepairKind): boolean {
    return this.repairs.some((repair) => repair.kind === kind);
  }

  /** The next character that is not blank, or "" at the end. */
  peek(): string {
    for (;;) {
      const next = this.text.charAt(this.at);
      if (next !== " " && next !== "\n" && next !== "\r" && next !== "\t") return next;
      this.at++;
    }
  }

  /** Steps over what a sticky pattern matches here. */
  take(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.at;
    if (!pattern.test(this.text)) return undefined;
    return this.text.slice(this.at, (this.at = pattern.lastIndex));
  }

  truncated(): Unreadable {
    return new Unreadable("truncated", this.path, "the text ends early");
  }

  ambiguous(message: string, path = this.path): Unreadable {
    return new Unreadable("ambiguous", path, `ambiguous: ${message}`);
  }

  unexpected(expected: string): Unreadable {
    if (this.at >= this.text.length) return this.truncated();
    const found = JSON.stringify(this.text.slice(this.at, this.at + 20));
    return new Unreadable(
      "syntax",
      this.path,
      `invalid JSON syntax at character ${this.at + 1}: expected ${expected}, found ${found}`,
    );
  }
}

/** Runs a reader, and returns in place of throwing what it could not read. */
export function attempt<Result>(read: () => Result): Result | Unreadable {
  try {
    return read();
  } catch (error) {
    if (error instanceof Unreadable) return error;
    throw error;
  }
}
