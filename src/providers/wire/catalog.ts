import { resolveToolName } from "../../arguments/tool-name.js";
import type { ToolCall } from "../../protocol/call.js";
import { SetupError } from "../../protocol/errors.js";
import type { ToolSpec } from "../../protocol/spec.js";
import { aliases, aliasOf, type NameRule } from "../dialect/aliases.js";
import type { Dialect, Rewritten } from "../dialect/dialect.js";
import { Unsendable } from "../dialect/draft.js";
import { restoreArguments } from "./restore-arguments.js";
import { checkSpecs, type WireNote, type WireOptions } from "./wire.js";

export type ProviderRules = {
  label: string;
  /** The keys of a spec's `extras` that apply, weakest first. */
  extras: readonly string[];
  names: NameRule;
  maxTools?: number;
  loose: Dialect;
  strict?: Dialect;
  budgets?: Readonly<Record<string, number>>;
};

export type Entry = Rewritten & { spec: ToolSpec; name: string; strict: boolean; extras: Record<string, unknown> };

/** The tools of one request as a provider knows them. */
export class Catalog {
  readonly entries: Entry[] = [];
  readonly notes: WireNote[] = [];
  readonly #rules: ProviderRules;
  readonly #byOwnName = new Map<string, Entry>();
  readonly #bySentName = new Map<string, Entry>();
  readonly #spent = new Map<string, number>();

  constructor(specs: readonly ToolSpec[], rules: ProviderRules, options: WireOptions) {
    this.#rules = rules;
    checkRequest(specs, rules, options);
    const names = aliases(
      specs.map((spec) => spec.name),
      rules.names,
    );
    for (const spec of specs) {
      if (this.#byOwnName.has(spec.name))
        throw new SetupError(`Two tools are named "${spec.name}". Rename or prefix one.`);
      const name = names.get(spec.name) ?? spec.name;
      if (name !== spec.name) this.note(spec, `The tool is sent as "${name}".`);
      const { strict: own, ...extras } = Object.fromEntries(
        rules.extras.flatMap((key) => Object.entries(spec.extras?.[key] ?? {})),
      );
      const strict = this.#strictly(spec, own ?? options.strict);
      const rewritten = strict ?? rules.loose(spec);
      if (rewritten instanceof Unsendable) {
        throw new SetupError(
          `Tool "${spec.name}" cannot be sent to ${rules.label}: ${explain(rewritten)}. Fix its schema.`,
        );
      }
      for (const { path, message } of rewritten.changes) this.note(spec, message, path);
      const entry = { ...rewritten, spec, name, strict: strict !== undefined, extras };
      this.entries.push(entry);
      this.#byOwnName.set(spec.name, entry);
      this.#bySentName.set(name, entry);
    }
  }

  note(spec: ToolSpec, message: string, path = ""): void {
    this.notes.push({ tool: spec.name, path, message });
  }

  entry(ownName: string): Entry | undefined {
    return this.#byOwnName.get(ownName);
  }

  /** A name that the provider takes. It checks the names in a history too, even those that a model made up. */
  sentName(ownName: string): string {
    return this.entry(ownName)?.name ?? aliasOf(ownName, this.#rules.names, () => false);
  }

  ownName(sentName: string): string {
    return this.#bySentName.get(sentName)?.spec.name ?? sentName;
  }

  /** A call as the model made it, with the tool's own name and shape. */
  restore(id: string, sentName: unknown, sent: unknown): ToolCall {
    const name = typeof sentName === "string" ? sentName : "";
    const given = typeof sent === "string" || (typeof sent === "object" && sent) ? sent : JSON.stringify(sent ?? {});
    const exact = this.#bySentName.get(name) ?? this.entry(name);
    if (exact) return { id, name: exact.spec.name, arguments: restoreArguments(given, exact) };
    const meant = resolveToolName(name, [...this.#bySentName.keys()]);
    const entry = "name" in meant ? this.#bySentName.get(meant.name) : undefined;
    if (!entry) return { id, name, arguments: given };
    // Only the alias is swapped. Whether to forgive the stray text around it is for the toolbox to say.
    const at = name.toLowerCase().lastIndexOf(entry.name.toLowerCase());
    const swapped = name.slice(0, at) + entry.spec.name + name.slice(at + entry.name.length);
    return { id, name: entry.name === entry.spec.name ? name : swapped, arguments: restoreArguments(given, entry) };
  }

  #strictly(spec: ToolSpec, mode: unknown): Rewritten | undefined {
    if (!mode || !this.#rules.strict) return undefined;
    const rewritten = this.#spend(this.#rules.strict(spec));
    if (!(rewritten instanceof Unsendable)) return rewritten;
    if (mode === "auto") this.note(spec, `Not strict: ${rewritten.message}.`, rewritten.path);
    else if (!(this.#rules.loose(spec) instanceof Unsendable)) {
      throw new SetupError(
        `Tool "${spec.name}" cannot be strict on ${this.#rules.label}: ${explain(rewritten)}. ` +
          `Change its schema, or pass { strict: "auto" } to send it without strict mode.`,
      );
    }
    return undefined;
  }

  // First come, first served, so that adding a tool never changes how the earlier ones are sent.
  #spend(rewritten: Rewritten | Unsendable): Rewritten | Unsendable {
    if (rewritten instanceof Unsendable) return rewritten;
    const totals = Object.entries(this.#rules.budgets ?? {}).map(([what, limit]) => {
      return { what, limit, total: (this.#spent.get(what) ?? 0) + (rewritten.costs[what] ?? 0) };
    });
    const over = totals.find(({ total, limit }) => total > limit);
    if (over) return new Unsendable("", `it would take the request past its limit of ${over.limit} ${over.what}`);
    for (const { what, total } of totals) this.#spent.set(what, total);
    return rewritten;
  }
}

function explain({ path, message }: Unsendable): string {
  return `at ${path === "" ? "the root" : path}, ${message}`;
}

function checkRequest(specs: readonly ToolSpec[], rules: ProviderRules, options: WireOptions): void {
  checkSpecs("A wire", specs);
  const { strict = false, maxTools = rules.maxTools ?? Infinity } = options;
  if (typeof strict !== "boolean" && strict !== "auto") {
    throw new SetupError(`"strict" must be true, false or "auto", not ${JSON.stringify(strict)}.`);
  }
  if (specs.length > maxTools) {
    throw new SetupError(
      `${rules.label} takes at most ${maxTools} tools in a request, and there are ${specs.length}. Use tool search: ` +
        `mark the rarer tools "deferred" and add searchTools(), or send only what box.search() finds.`,
    );
  }
}
