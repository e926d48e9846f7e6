import type { Values } from "../context/injection.js";
import type { ContextOf, NoContext, Simplify } from "../context/needs.js";
import { forget } from "../journal/forget.js";
import { getApproval, listApprovals, listPauses } from "../journal/pauses.js";
import { settle, unknownOutcomes } from "../journal/unknown-outcomes.js";
import { auditStored } from "../pipeline/audit.js";
import type { Call, Entry } from "../pipeline/frame.js";
import type { StartOptions } from "../pipeline/options.js";
import type { Outcome } from "../pipeline/outcome.js";
import { runCall } from "../pipeline/pipeline.js";
import { findTarget, prepareCall, underHostKey } from "../pipeline/prepare.js";
import { resultForModel } from "../pipeline/results.js";
import type { ToolCall } from "../protocol/call.js";
import { SetupError } from "../protocol/errors.js";
import { withHidden } from "../protocol/hidden.js";
import { synchronous } from "../protocol/synchronous.js";
import { assemble } from "./assemble.js";
import { catalogsIn, sinksFor } from "./guards.js";
import { INVENTORY, type Inventory, inventory, specsFor } from "./inventory.js";
import { answerIn, decideIn, resumeIn, resumeReadyCalls } from "./pauses.js";
import type { Member, Toolbox, ToolboxOptions } from "./types.js";

/**
 * Gathers tools and other toolboxes, to run a model's calls. Callers must pass the context that those tools need, and
 * any more that you annotate on the parameter of `actor` or of middleware.
 */
export function toolbox<const Members extends readonly Member[], Extra = NoContext>(
  members: Members,
  options?: ToolboxOptions<NoInfer<ContextOf<Members[number]>> & Extra>,
): NoInfer<Toolbox<Simplify<ContextOf<Members[number]> & Extra>>>;
export function toolbox(members: readonly unknown[], options: ToolboxOptions<never> = {}): unknown {
  return open(assemble(members, options as ToolboxOptions<Values>));
}

const NO_OPTIONS: StartOptions = {};

/** The toolbox that holds this inventory. */
export function open(inside: Inventory): Toolbox<object> {
  const { store } = inside;

  function prepare(request: ToolCall, options: StartOptions, position?: number): Call {
    const target = findTarget(inside, request, options.context);
    return prepareCall(target, request, options, underHostKey(target, options, position));
  }

  const box: Toolbox<object> = {
    specs: (options) => [...specsFor(inside, options?.context)],
    async execute(request, options = NO_OPTIONS) {
      const call = prepare(request, options);
      return resultForModel(call, await runCall(call));
    },
    async executeAll(requests, options = NO_OPTIONS) {
      const calls = requests.map((request, position) => prepare(request, options, position));
      const outcomes = await Promise.all(calls.map(runCall));
      return calls.map((call, position) => resultForModel(call, outcomes[position] as Outcome));
    },
    search: (query, options) => inside.search(query, options?.context, options?.limit),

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

    decide: (id, decision) => decideIn(inside, id, decision),
    answer: (id, value, options) => answerIn(inside, id, value, options),
    resume: (id, options = NO_OPTIONS) => resumeIn(inside, id, options),
    resumeReady: (options) => resumeReadyCalls(inside, options),
    pauses: (query) => listPauses(store, query),
    approvals: () => listApprovals(store),
    approval: (id) => getApproval(store, id),
    unknownOutcomes: () => unknownOutcomes(store),
    async settle(id, settlement) {
      const record = await settle(store, id, settlement);
      const { happened, by, reason } = settlement;
      const note = {
        type: "settled",
        about: `${id} ${record.at}`,
        by,
        reason,
        code: happened ? undefined : "aborted",
      } as const;
      await auditStored(sinksFor(inside, record.name, record.root !== undefined), record, note);
    },
    async forget(actor) {
      for (const { cache } of catalogsIn(inside))
        for (const [key, read] of cache) if (read.actor === actor) cache.delete(key);
      await forget(store, actor);
    },
  };
  return withHidden(box, INVENTORY, inside);
}

function prefixed(entry: Entry, text: string): Entry {
  const spec = Object.freeze({ ...entry.spec, name: text + entry.spec.name });
  return { ...entry, spec, prefixes: entry.prefixes.map((prefix) => text + prefix) };
}
