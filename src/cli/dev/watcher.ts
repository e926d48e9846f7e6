import { unwatchFile, watchFile } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { exists, type Import } from "./failed-load.js";

const INTERVAL = 150;
const SEARCH_INTERVAL = 500;
const QUIET = 50;

/** Polls, since an editor that saves by renaming, and a folder mounted in a container, both defeat `fs.watch`. */
export class Watcher {
  readonly #paths = new Set<string>();
  #timer: NodeJS.Timeout | undefined;
  #search: NodeJS.Timeout | undefined;
  /**
   * The missing imports that last came to exist. They are not reported twice, or a load that still fails would loop.
   */
  #appeared: Import[] = [];

  constructor(private readonly onChange: () => void) {}

  /** From now on, these paths and no others, and imports that are not there yet. */
  watch(paths: Iterable<string>, missing: readonly Import[] = []): void {
    clearInterval(this.#search);
    if (missing.length > 0) this.#search = setInterval(() => this.#lookFor(missing), SEARCH_INTERVAL);
    else this.#appeared = [];

    const wanted = new Set(paths);
    for (const path of this.#paths) {
      if (wanted.has(path)) continue;
      unwatchFile(path, this.#changed);
      this.#paths.delete(path);
    }
    for (const path of wanted) {
      if (!this.#paths.has(path)) watchFile(path, { interval: INTERVAL }, this.#changed);
      this.#paths.add(path);
    }
  }

  #lookFor(missing: readonly Import[]): void {
    const before = this.#appeared;
    this.#appeared = missing.filter(exists);
    if (this.#appeared.length > 0 && !isDeepStrictEqual(before, this.#appeared)) this.#changed();
  }

  readonly #changed = (): void => {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(this.onChange, QUIET);
  };
}
