import { unwatchFile, watchFile } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { isThereNow, type MissingImport } from "./missing-import.js";

const INTERVAL = 150;
const SEARCH_INTERVAL = 500;
const QUIET = 50;

/** Polls, since an editor that saves by renaming, and a folder mounted in a container, both defeat `fs.watch`. */
export class Watcher {
  readonly #paths = new Set<string>();
  #timer: NodeJS.Timeout | undefined;
  #search: NodeJS.Timeout | undefined;
  /** The import that last appeared. If the load still misses it, looking again would reload for ever. */
  #appeared: MissingImport | undefined;

  constructor(private readonly onChange: () => void) {}

  /** From now on, these paths and no others, and an import that is not there yet. */
  watch(paths: Iterable<string>, missing?: MissingImport): void {
    clearInterval(this.#search);
    if (missing) this.#search = setInterval(() => this.#lookFor(missing), SEARCH_INTERVAL);
    else this.#appeared = undefined;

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

  #lookFor(missing: MissingImport): void {
    const before = this.#appeared;
    this.#appeared = isThereNow(missing) ? missing : undefined;
    if (this.#appeared && !isDeepStrictEqual(before, missing)) this.#changed();
  }

  readonly #changed = (): void => {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(this.onChange, QUIET);
  };
}
