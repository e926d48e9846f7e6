import type { ToolResult } from "../protocol/result.js";
import type { Call } from "./call.js";

/** A read's result, or the run that will give it. It resolves to nothing if that run has nothing to share. */
export type CachedRead = {
  readonly tool: Call["tool"];
  /** The call that will give the result, until it has. */
  leader: Call | undefined;
  readonly result: Promise<ToolResult | undefined>;
  expiresAt: number;
};

const CAPACITY = 1000;

/** The cached reads of one toolbox. The least recently used goes first. */
export class ReadCache {
  readonly #reads = new Map<string, CachedRead>();

  get(key: string): CachedRead | undefined {
    const read = this.#reads.get(key);
    this.#reads.delete(key);
    if (!read || read.expiresAt <= Date.now()) return undefined;
    this.#reads.set(key, read);
    return read;
  }

  set(key: string, read: CachedRead): void {
    this.#reads.set(key, read);
    if (this.#reads.size > CAPACITY) this.#reads.delete(this.#reads.keys().next().value as string);
  }
}
