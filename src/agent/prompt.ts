import { allValues, type Values } from "../context/injection.js";
import type { Entry } from "../pipeline/frame.js";
import { isEnabled, valuesFor } from "../pipeline/find-tool.js";
import { synchronous } from "../protocol/synchronous.js";
import type { ToolSpec } from "../protocol/spec.js";
import { type Inventory, specsFor } from "../toolbox/inventory.js";

/** The tools and the system prompt of one run. Each is built again only if it can have changed. */
export class Prompt {
  #tools: readonly ToolSpec[] = [];
  #listed: readonly ToolSpec[] | undefined;
  #found: readonly Entry[] = [];
  #system: string | undefined;

  constructor(
    private readonly box: Inventory,
    private readonly instructions: string | ((values: Values) => string) | undefined,
    private readonly context: object | undefined,
  ) {}

  build(offered: readonly string[], hidden: number): { system: string; tools: readonly ToolSpec[] } {
    this.#refreshTools(offered);
    const system = this.#system ?? this.#writeSystem();
    if (hidden === 0) return { system, tools: this.#tools };
    const notice = `${hidden} earlier ${hidden === 1 ? "message is" : "messages are"} hidden from this conversation.`;
    return { system: system ? `${system}\n\n${notice}` : notice, tools: this.#tools };
  }

  // Found tools go last, in the order found, so that a provider's cache of the earlier ones holds.
  #refreshTools(offered: readonly string[]): void {
    const { box, context } = this;
    const listed = specsFor(box, context);
    const found = offered.flatMap((name) => {
      const entry = box.entries.get(name);
      return entry?.tool.deferred && isEnabled(box, entry, context) ? [entry] : [];
    });
    if (this.#listed && isSame(listed, this.#listed) && isSame(found, this.#found)) return;
    this.#listed = listed;
    this.#found = found;
    this.#tools = found.length > 0 ? [...listed, ...found.map(({ spec }) => spec)] : listed;
    this.#system = undefined;
  }

  #writeSystem(): string {
    const { box, context, instructions } = this;
    const isOffered = (entry: Entry): boolean =>
      entry.tool.deferred ? this.#found.includes(entry) : isEnabled(box, entry, context);
    const entries = box.instructing.filter(isOffered);
    const sections = [
      typeof instructions === "function"
        ? synchronous(instructions(allValues(box.provided, context)), "instructions")
        : instructions,
      ...entries.map((entry) => {
        const section = entry.tool.instructions;
        if (typeof section !== "function") return section;
        return synchronous(section(valuesFor(box, entry, context)), "instructions", entry.spec.name);
      }),
    ];
    // Related tools often share one section.
    const system = [...new Set(sections.filter(Boolean))].join("\n\n");
    const isFixed =
      typeof instructions !== "function" && entries.every(({ tool }) => typeof tool.instructions === "string");
    if (isFixed) this.#system = system;
    return system;
  }
}

function isSame<T>(first: readonly T[], second: readonly T[]): boolean {
  return first === second || (first.length === second.length && first.every((item, index) => item === second[index]));
}
