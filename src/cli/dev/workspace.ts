import { dirname, resolve } from "node:path";
import type { Store } from "../../protocol/store.js";
import { requireInventory, toolbox } from "../../core.js";
import { reviewTools } from "../check/review.js";
import { UsageError } from "../exit.js";
import { loadContext } from "../load-context.js";
import { loadedFiles } from "../load-module.js";
import { type Loaded, loadTools } from "../load-tools.js";
import type { DocumentOptions } from "../options.js";
import { note } from "../output.js";
import { count, messageOf, paintNote, printable } from "../text.js";
import { suspectsOf } from "./failed-load.js";
import type { Feed } from "./feed.js";
import { noteError, Refusal } from "./problems.js";
import { ToolViews } from "./tool-views.js";
import type { Catalog } from "./views.js";
import { Watcher } from "./watcher.js";

export type Sources = DocumentOptions & { file: string; context?: string; store?: Store; model?: string };

/** The user's tools as last loaded, kept in step with their files. */
export class Workspace {
  readonly #watcher = new Watcher(() => void this.reload());
  /** The files that an OpenAPI document has referred to. */
  readonly #referenced = new Set<string>();
  #files: string[];
  #current: { loaded: Loaded; views: ToolViews } | undefined;
  #catalog: Catalog;
  #loads = 0;

  constructor(
    private readonly sources: Sources,
    private readonly feed: Feed,
  ) {
    const { file, model } = sources;
    this.#catalog = { file, model, version: 0, tools: [], findings: [] };
    this.#files = this.#givenFiles();
    this.#watcher.watch(this.#files);
  }

  get loaded(): Loaded {
    return this.#require().loaded;
  }

  get views(): ToolViews {
    return this.#require().views;
  }

  /** Whether other programs can leave approvals where these tools keep theirs. */
  get sharesStore(): boolean {
    return this.#current?.loaded.inside.store.durable === true;
  }

  /** The latest load wins, so one that never settles holds up no later one. */
  async reload(): Promise<void> {
    const load = ++this.#loads;
    try {
      const loaded = await this.#load();
      const views = new ToolViews(loaded, await reviewTools(loaded.inside));
      if (load !== this.#loads) return;
      const version = this.#catalog.version + 1;
      this.#current = { loaded, views };
      this.#catalog = { ...this.#catalog, ...views.overview(), version, error: undefined };
      this.#files = [...this.#givenFiles(), ...loadedFiles()];
      this.#watcher.watch(this.#files);
      if (load > 1) note(paintNote("dim", `Reloaded ${count(loaded.inside.entries.size, "tool")}.`));
    } catch (thrown) {
      if (load !== this.#loads) return;
      note(`${paintNote("red", "error:")} ${printable(messageOf(thrown))}`);
      this.#catalog = { ...this.#catalog, error: printable(messageOf(thrown)) };
      const { files, missing } = suspectsOf(thrown);
      this.#files = [...new Set([...this.#files, ...loadedFiles(), ...files])];
      // The fix may also be a new file beside these that no error names, such as a tsconfig.json.
      this.#watcher.watch([...this.#files, ...this.#files.map((file) => dirname(file))], missing);
    }
    this.feed.set({ catalog: this.#catalog });
  }

  async #load(): Promise<Loaded> {
    const { file, store, context: contextFile, ...options } = this.sources;
    const own = await loadTools(file, { ...options, fresh: true, onFile: (path) => this.#referenced.add(path) });
    if (store && own.inside.declared.store) throw new UsageError(`${file} has a store of its own. Leave out --store.`);
    const box = store ? toolbox([own.box], { store }) : own.box;
    const context = await loadContext(contextFile).catch((thrown: unknown) => {
      noteError(messageOf(thrown));
      const message = `Cannot load ${contextFile}. The reason is in the terminal, since it may quote a value.`;
      throw new UsageError(message, { cause: thrown });
    });
    return { box, context, inside: requireInventory(box, "The playground") };
  }

  #givenFiles(): string[] {
    return [this.sources.file, this.sources.context, ...this.#referenced].flatMap((file) =>
      file === undefined ? [] : resolve(file),
    );
  }

  #require(): { loaded: Loaded; views: ToolViews } {
    if (!this.#current) throw new Refusal(409, "The tools have not loaded yet.");
    return this.#current;
  }
}
