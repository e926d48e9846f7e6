import type { Values } from "../context/injection.js";
import type { ContextOf, NoContext, Simplify } from "../context/needs.js";
import type { Call } from "../pipeline/call.js";
import type { Entry } from "../pipeline/catalog.js";
import { runAll, runForResult } from "../pipeline/deliver.js";
import type { StartOptions } from "../pipeline/options.js";
import { checkNeeds, prepareCall, useHostKey } from "../pipeline/prepare.js";
import { synchronous } from "../pipeline/synchronous.js";
import { loadExtensions } from "../pipeline/steps/extend.js";
import type { ToolCall } from "../protocol/call.js";
import { SetupError } from "../protocol/errors.js";
import { withHidden } from "../protocol/hidden.js";
import { assemble } from "./assemble.js";
import { INVENTORY, type Inventory, inventory, search, specsFor } from "./inventory.js";
import type { Member, Toolbox, ToolboxOptions } from "./types.js";

/**
 * Gathers tools and other toolboxes. It needs whatever context they need, and also whatever you annotate on the
 * parameter of `actor` or of middleware.
 */
export function toolbox<const Members extends readonly Member[], Extra = NoContext>(
  members: Members,
  options?: ToolboxOptions<NoInfer<ContextOf<Members[number]>> & Extra>,
): NoInfer<Toolbox<Simplify<ContextOf<Members[number]> & Extra>>>;
export function toolbox(members: readonly unknown[], options: ToolboxOptions<never> = {}): unknown {
  return open(assemble(members, options as ToolboxOptions<Values>));
}

const NO_OPTIONS: StartOptions = {};

function open(inside: Inventory): Toolbox<object> {
  const { store } = inside;

  function prepare(request: ToolCall, options: StartOptions, position?: number): Call {
    const call = prepareCall(inside, request, options);
    if (options.key !== undefined) useHostKey(call, options.key, position);
    return checkNeeds(call);
  }

  const box: Toolbox<object> = {
    specs: (options) => [...specsFor(inside, options?.context)],
    execute(call, options = NO_OPTIONS) {
      // Not an async function: that would wrap the pipeline's promise in another, at a tenth of a call's cost.
      try {
        return Promise.resolve(runForResult(prepare(call, options)));
      } catch (thrown) {
        return Promise.reject(thrown);
      }
    },
    executeAll: async (calls, options = NO_OPTIONS) =>
      runAll(calls.map((call, position) => prepare(call, options, position))),
    search: (query, options) => search(inside, query, options?.context, options?.limit),

    provide(values) {
      if (typeof values !== "object" || values === null)
        throw new SetupError("provide() takes an object of values: provide({ db }).");
      return open({ ...inside, provided: [...inside.provided, values] });
    },
    filter(keep) {
      const kept = [];
      const filteredOut = new Set(inside.filteredOut);
      for (const entry of inside.entries.values()) {
        if (synchronous(keep(entry.spec), "filter")) kept.push(entry);
        else filteredOut.add(entry.tool);
      }
      return open(inventory(kept, { ...inside, filteredOut }));
    },
    prefix: (text) =>
      open(
        inventory(
          Array.from(inside.entries.values(), (entry) => prefixed(entry, text)),
          inside,
        ),
      ),

    decide: async (id, decision) => (await loadExtensions()).decide(store, id, decision),
    resume: async (id, options = NO_OPTIONS) =>
      runForResult(await (await loadExtensions()).prepareResume(inside, id, options)),
    approvals: async () => (await loadExtensions()).pendingApprovals(store),
    approval: async (id) => (await loadExtensions()).getApproval(store, id),
    unknownOutcomes: async () => (await loadExtensions()).unknownOutcomes(store),
    settle: async (id, settlement) => (await loadExtensions()).settle(store, id, settlement),
  };
  return withHidden(box, INVENTORY, inside);
}

function prefixed(entry: Entry, text: string): Entry {
  const spec = Object.freeze({ ...entry.spec, name: text + entry.spec.name });
  return { ...entry, spec, prefixes: entry.prefixes.map((prefix) => text + prefix) };
}
