import { unwatchFile, watchFile } from "node:fs";

const INTERVAL = 150;
const QUIET = 50;

/** Polls, since an editor that saves by renaming, and a folder mounted in a container, both defeat `fs.watch`. */
export class Watcher {
  readonly #paths = new Set<string>();
  #timer: NodeJS.Timeout | undefined;

  constructor(private readonly onChange: () => void) {}

  /** From now on, these paths and no others. */
  watch(paths: Iterable<string>): void {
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

  readonly #changed = (): void => {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(this.onChange, QUIET);
  };
}
