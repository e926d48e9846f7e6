import { type Entry, hostValues, isEnabled, providedFor } from "../../core.js";
import type { ToolSpec } from "../../protocol/spec.js";
import type { Finding } from "../check/review.js";
import type { Loaded } from "../load-tools.js";
import { messageOf, printable, shorten } from "../text.js";
import { WIRES } from "../wires.js";
import { Refusal } from "./problems.js";
import type { Catalog, Definition, FindingView, ToolDetail } from "./views.js";

/** One load's tools as the page shows them. The list is short on each, and the rest is made when one is picked. */
export class ToolViews {
  /** By tool. */
  readonly #findings = new Map<string, FindingView[]>();

  constructor(
    private readonly loaded: Loaded,
    review: readonly Finding[],
  ) {
    for (const { tool, rule, severity, path, message, fix } of review) {
      const owner = loaded.inside.entries.has(tool) ? tool : "";
      const findings = this.#findings.get(owner) ?? [];
      findings.push({ rule, severity, path, message, fix });
      this.#findings.set(owner, findings);
    }
  }

  overview(): Pick<Catalog, "tools" | "findings"> {
    const tools = Array.from(this.loaded.inside.entries.values(), ({ spec: { name, description } }) => {
      const findings = this.#findings.get(name) ?? [];
      const errors = findings.filter(({ severity }) => severity === "error").length;
      return { name, description: printable(shorten(description, 200)), errors, warnings: findings.length - errors };
    });
    return { tools, findings: this.#findings.get("") ?? [] };
  }

  detail(name: string): ToolDetail {
    const entry = this.loaded.inside.entries.get(name);
    if (!entry) throw new Refusal(404, `There is no tool ${JSON.stringify(name)}.`);
    const { spec, tool } = entry;
    const traits = [
      tool.approval && "may need approval",
      tool.deferred && "found by search",
      tool.cache && "cached",
      tool.returnDirect && "ends the run",
      !this.#isEnabled(entry) && "not enabled for this caller",
    ];
    return {
      name,
      description: printable(spec.description),
      inputSchema: spec.inputSchema,
      examples: spec.examples ?? [],
      effect: tool.effect,
      traits: traits.filter((trait) => typeof trait === "string"),
      injected: this.#injected(entry),
      providers: Object.entries(WIRES).map(([provider, wire]) => ({
        provider,
        plain: definitionOf(wire, spec, false),
        strict: definitionOf(wire, spec, "auto"),
      })),
      findings: this.#findings.get(name) ?? [],
    };
  }

  #isEnabled(entry: Entry): boolean {
    try {
      return isEnabled(this.loaded.inside, entry, this.loaded.context);
    } catch {
      // A call says what is wrong.
      return false;
    }
  }

  #injected(entry: Entry): ToolDetail["injected"] {
    const { host, runtime } = entry.tool.injection;
    const optional = { ...entry.tool.injection, host: host.map(({ name }) => ({ name, isRequired: false })) };
    const values = hostValues(entry.spec.name, optional, providedFor(this.loaded.inside, entry), this.loaded.context);
    return [
      ...host.map(({ name, isRequired }) => ({
        name,
        source: "context" as const,
        isMissing: isRequired && values[name] === undefined,
      })),
      ...runtime.map(({ name }) => ({ name, source: "runtime" as const, isMissing: false })),
    ];
  }
}

function definitionOf(wire: (typeof WIRES)["openai"], spec: ToolSpec, strict: false | "auto"): Definition {
  try {
    const { tools, notes } = wire([spec], { strict });
    const json = printable(JSON.stringify(tools[0], undefined, 2));
    return { json, notes: notes.map(({ path, message }) => ({ path, message })) };
  } catch (thrown) {
    return { json: "", notes: [{ path: "", message: messageOf(thrown) }] };
  }
}
