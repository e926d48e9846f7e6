import type { Siblings } from "../context/runtime-values.js";
import { canonicalJson } from "../protocol/canonical-json.js";
import { CallError, SetupError } from "../protocol/errors.js";
import { announced, isHeard } from "./events.js";
import { compiledOf } from "./find-tool.js";
import type { Attempt, Call, Catalog, Entry, Frame, Request } from "./frame.js";
import { RunningCall } from "./injected.js";
import { userOf } from "./inside-step.js";
import { quietly, type Runner, valueInTurn } from "./journaled.js";
import { parentsOf } from "./lineage.js";
import type { StartOptions } from "./options.js";
import type { Outcome } from "./outcome.js";
import { findTarget, noTarget, prepareCall, prepareNested, type Target } from "./prepare.js";
import { refusalFrom, valueOf } from "./results.js";

/** `runtime.tools` */
export function nestedCallsOf(attempt: Attempt, runCall: Runner): Siblings | undefined {
  const { catalog, context, entrance } = attempt.frame;
  if (!catalog) return entrance.standIns?.tools as Siblings | undefined;
  return {
    call: quietly((tool: unknown, input?: unknown) => callNested(userOf(attempt), catalog, runCall, tool, input)),
    search: (query, options) => catalog.search(query, context, options?.limit),
  } as Siblings;
}

async function callNested(
  attempt: Attempt,
  catalog: Catalog,
  runCall: Runner,
  tool: unknown,
  input: unknown,
): Promise<unknown> {
  const { frame } = attempt;
  const found = targetOf(frame, catalog, tool);
  const { spec, tool: compiled } = found.entry;
  const request = { name: spec.name, arguments: compiled.reader?.toArguments(input) ?? input ?? {} };
  // A rule such as `approval` runs outside the function, so its calls can neither replay nor pause.
  if (attempt.number === 0) {
    const call = prepareCall(targetBelow(frame, found), request, optionsBelow(attempt), { relay: {} });
    return valueOf((await runCall(call)).result);
  }
  return valueInTurn(nestedCallOf(attempt, found, request), runCall, announceReplay);
}

/** The next call that an attempt makes, with its place in the journal. */
export function nestedCallOf(attempt: Attempt, found: Target, request: Request): Call {
  const what = describe(request.name, request.arguments);
  const place = `${attempt.turns.count(what)} ${what}`;
  return prepareNested(targetBelow(attempt.frame, found), request, optionsBelow(attempt), attempt, place);
}

export function announceReplay(call: Call, outcome: Outcome): unknown {
  return isHeard(call) && announced(call, async () => outcome);
}

function targetBelow(parent: Frame, found: Target): Target {
  return found.refuse ? found : { ...found, refuse: refusalUnder(parent, found.entry) };
}

function optionsBelow(attempt: Attempt): StartOptions {
  return { context: attempt.frame.context, parent: new RunningCall(attempt) };
}

/** With how often it has occurred, this names a nested call in every entry of its parent. */
function describe(name: string, input: unknown): string {
  try {
    return canonicalJson([name, input]);
  } catch {
    // Input that is not JSON is refused when it is read.
    return name;
  }
}

/** Why `parent` may not call this tool, if it may not. */
export function refusalUnder(parent: Frame, { tool, spec: { name } }: Entry): Target["refuse"] {
  const { siblingDepth } = parent.entry.settings;
  const refuse =
    (message: string): Target["refuse"] =>
    (call) =>
      refusalFrom(call, new CallError("unexpected_error", message));
  if (parent.tool.effect === "read" && tool.effect !== "read") {
    return refuse(
      `Tool "${parent.name}" is a read, so it may call only reads, and "${name}" is not one. Change the effect of either.`,
    );
  }
  if (parentsOf(parent).length < siblingDepth) return undefined;
  return refuse(
    `Tool "${name}" was called more than ${siblingDepth} calls deep. End the recursion, or raise limits.siblingDepth.`,
  );
}

function targetOf({ entry: caller, context }: Frame, catalog: Catalog, tool: unknown): Target {
  const isName = typeof tool === "string";
  const entry = isName ? entryNamed(catalog, caller, tool) : entryOf(catalog, caller, tool);
  const name = entry?.spec.name ?? (isName ? tool : (tool as { name: string }).name);
  if (!entry && !isName) return noTarget(catalog, name);
  return findTarget(catalog, { name, arguments: {} }, context, entry);
}

/** A tool knows the others by the names that they had before any `prefix`. */
function entryNamed({ entries }: Catalog, { prefixes }: Entry, name: string): Entry | undefined {
  for (const prefix of prefixes) {
    const entry = entries.get(prefix + name);
    if (entry) return entry;
  }
  return undefined;
}

/** A tool that was never in the toolbox runs in the surroundings of its caller, unseen by the model. */
function entryOf(catalog: Catalog, caller: Entry, target: unknown): Entry | undefined {
  const tool = compiledOf(target);
  if (!tool)
    throw new SetupError(`Tool "${caller.spec.name}" passed tools.call() something that is neither a tool nor a name.`);
  const named = entryNamed(catalog, caller, tool.spec.name);
  if (named?.tool === tool) return named;
  return (
    catalog.entryOfTool.get(tool) ?? (catalog.filteredOut.has(tool) ? undefined : { ...caller, tool, spec: tool.spec })
  );
}
