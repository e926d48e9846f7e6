import type { ToolCall } from "../protocol/call.js";
import { SetupError } from "../protocol/errors.js";
import { actorOf } from "./actor.js";
import { Call } from "./call.js";
import { BARE, type Catalog, type Entry } from "./catalog.js";
import type { CompiledTool } from "./compiled-tool.js";
import { findNearest, isEnabledWith, valuesFor } from "./find-tool.js";
import type { StartOptions } from "./options.js";
import { failure, failureFrom } from "./results.js";

// Preparing starts nothing and tells no listener, so a host's mistake can throw before any call of a turn has begun.

type Request = Call["request"];

const LONGEST_ECHOED_NAME = 128;

/** Finds the tool that a model named, and its host values. */
export function prepareCall(catalog: Catalog, request: ToolCall, options: StartOptions): Call {
  if (typeof request !== "object" || request === null) {
    throw new SetupError(
      "A call must be { id, name, arguments }. To read a provider's reply, use its wire's calls(reply).",
    );
  }
  const call = prepareNamed(catalog, catalog.entries.get(request.name), request, options);
  call.modelCallId = request.id;
  const { unreadable } = request;
  if (unreadable !== undefined) call.refusal = () => failure(call, "invalid_arguments", unreadable);
  return call;
}

/** `exact` is the tool of exactly that name, if there is one. */
export function prepareNamed(
  catalog: Catalog,
  exact: Entry | undefined,
  request: Request,
  options: StartOptions,
): Call {
  const call = exact && prepareEntry(catalog, exact, request, options);
  if (call) return call;
  const name = typeof request.name === "string" ? request.name : "";
  const nearest = findNearest(catalog, name, options.context);
  // A name that is another tool's exactly was not misspelt, even if this caller may not use that tool.
  const found = typeof nearest === "string" || exact ? undefined : prepareEntry(catalog, nearest, request, options);
  return found ?? unknownTool(catalog, name, request, options, typeof nearest === "string" ? nearest : undefined);
}

/** Gives nothing if this caller may not use the tool. */
export function prepareEntry(
  catalog: Catalog | undefined,
  entry: Entry,
  request: Request,
  options: StartOptions,
): Call | undefined {
  const call = new Call(catalog, entry, request, options);
  call.values = valuesFor(catalog, entry, options.context);
  try {
    return isEnabledWith(entry, call.values) ? call : undefined;
  } catch (thrown) {
    if (thrown instanceof SetupError) throw thrown;
    call.refusal = () => failureFrom(call, thrown);
    return call;
  }
}

/** Stands where a call names no tool, so that it has its events and its result like any other. */
const NO_TOOL = { spec: {}, injection: { host: [], runtime: [] }, policies: {} } as unknown as CompiledTool;

export function unknownTool(
  catalog: Catalog | undefined,
  name: string,
  request: Request,
  options: StartOptions,
  message?: string,
): Call {
  const spec = { ...NO_TOOL.spec, name: name.slice(0, LONGEST_ECHOED_NAME) };
  const call = new Call(catalog, { ...(catalog?.surroundings ?? BARE), tool: NO_TOOL, spec }, request, options);
  call.refusal = () =>
    failure(call, "unknown_tool", message ?? `There is no tool ${JSON.stringify(spec.name)} for this caller.`);
  return call;
}

/** Gives a call the key that its host chose, scoped to its actor. */
export function useHostKey(call: Call, key: string, position?: number): void {
  checkKey(key);
  if (call.refusal) return;
  call.keyParts = ["call", actorOf(call, "A key"), key, position ?? ""];
  call.keyed = true;
}

export function checkKey(key: unknown, what = "key"): void {
  if (typeof key !== "string" || key === "") throw new SetupError(`The option "${what}" must be a non-empty string.`);
}

/** Throws for what the tool requires and its caller cannot give. */
export function checkNeeds(call: Call): Call {
  if (call.refusal) return call;
  for (const { from, isRequired } of call.tool.injection.runtime) {
    if (isRequired && !canSupply(call, from)) {
      throw new SetupError(
        `Tool "${call.name}" needs runtime.${from}. ${REMEDIES[from]}, or pass { runtime: { ${from} } } to invoke().`,
      );
    }
  }
  if (call.tool.cache && call.store) actorOf(call, `The cache of tool "${call.name}"`);
  return call;
}

const REMEDIES: Record<string, string> = {
  callId: "Run it from a model's call",
  tools: "Run it in a toolbox",
  bus: "Give its toolbox a { bus }",
  run: "Run it under an agent",
};

function canSupply({ standIns, catalog, link, modelCallId }: Call, name: string): boolean {
  const own = { callId: modelCallId, tools: catalog, bus: catalog?.bus, run: link }[name];
  return (own ?? standIns?.[name as keyof typeof standIns]) !== undefined;
}
