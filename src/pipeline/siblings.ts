import { deriveKey } from "../journal/keys.js";
import type { Awaitable } from "../protocol/awaitable.js";
import { CallError, SetupError } from "../protocol/errors.js";
import { canonicalJson } from "../protocol/canonical-json.js";
import type { ToolResult } from "../protocol/result.js";
import type { Attempt } from "./attempt.js";
import type { Call } from "./call.js";
import type { Catalog, Entry } from "./catalog.js";
import { compiledOf } from "./compiled-tool.js";
import { RunningCall } from "./injected.js";
import { checkNeeds, prepareNamed, unknownTool } from "./prepare.js";
import { callErrorOf, failure, failureFrom, valueOf } from "./results.js";

/** `runtime.tools.call`. `runCall` is handed in, since the pipeline is what loads this. */
export async function callSibling(
  runCall: (call: Call) => Awaitable<ToolResult>,
  catalog: Catalog,
  attempt: Attempt,
  target: unknown,
  input: unknown,
): Promise<unknown> {
  const parent = attempt.call;
  if (attempt.pausedBy)
    throw new CallError("approval_required", `The call to "${parent.name}" is pausing for approval.`);
  const call = prepareSibling(catalog, attempt, target, input);
  call.link = parent.link;
  call.refusal ??= refusalUnder(attempt, call);
  adopt(attempt, call, call.refusal ? "" : placeOf(attempt, call));

  const result = await runCall(checkNeeds(call));
  if (call.hostError) throw call.hostError;
  // The parent must be able to tell a write that may have happened from one that failed.
  if (result.status === "error" && result.error.code === "outcome_unknown") throw callErrorOf(result);
  return valueOf(result);
}

function prepareSibling(catalog: Catalog, attempt: Attempt, target: unknown, input: unknown): Call {
  const {
    entry: caller,
    options: { context },
  } = attempt.call;
  const options = { context, parent: new RunningCall(attempt) };
  const isName = typeof target === "string";
  const entry = isName ? entryNamed(catalog, caller, target) : entryOf(catalog, caller, target);
  const request = {
    name: entry?.spec.name ?? (isName ? target : (target as { name: string }).name),
    arguments: {} as unknown,
  };
  const call =
    entry || isName
      ? prepareNamed(catalog, entry, request, options)
      : unknownTool(catalog, request.name, request, options);
  if (!call.refusal) request.arguments = call.tool.reader.toArguments(input);
  return call;
}

/** Makes a call part of the call above it: one record, one set of approvals, and a key made from the parent's. */
export function adopt({ call: parent }: Attempt, call: Call, place: string): void {
  call.root = parent.root;
  call.path = deriveKey(parent.path, place);
  call.keyed = parent.keyed;
}

/** The same for each entry into the parent, so that a finished sibling replays. */
function placeOf(attempt: Attempt, call: Call): string {
  let which: string;
  try {
    which = canonicalJson([call.name, call.request.arguments]);
  } catch {
    // Input that is not JSON is refused when it is read.
    which = call.name;
  }
  const occurrences = (attempt.occurrences ??= new Map());
  const count = (occurrences.get(which) ?? 0) + 1;
  occurrences.set(which, count);
  return `${count} ${which}`;
}

function refusalUnder({ call: parent, over }: Attempt, call: Call): Call["refusal"] {
  if (over)
    return () =>
      failure(call, "aborted", `The call to "${call.name}" did not start, because "${parent.name}" had ended.`);
  const { siblingDepth } = parent.entry.settings;
  const refuse = (message: string) => () => failureFrom(call, new CallError("unexpected_error", message));
  if (parent.tool.effect === "read" && call.tool.effect !== "read") {
    return refuse(
      `Tool "${parent.name}" is a read, so it may call only reads, and "${call.name}" is not one. Change the effect of either.`,
    );
  }
  if (call.ancestors().filter(({ root }) => root === parent.root).length > siblingDepth) {
    return refuse(
      `Tool "${call.name}" was called more than ${siblingDepth} siblings deep. End the recursion, or raise limits.siblingDepth.`,
    );
  }
  return undefined;
}

/** A tool knows its siblings by the names that they had before any `prefix`. */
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
