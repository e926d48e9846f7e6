import {
  actorFor,
  type Call,
  type CallOptions,
  deriveKey,
  type Entry,
  findTarget,
  type Holding,
  type Inventory,
  isEnabled,
  prepareCall,
  type Relay,
  requireInventory,
  resultForModel,
  runCall,
  type StartOptions,
} from "../../core.js";
import type { ToolCall } from "../../protocol/call.js";
import { CallError, SetupError, ToolError } from "../../protocol/errors.js";
import { withHidden } from "../../protocol/hidden.js";
import { isRecord } from "../../protocol/json.js";
import { type ErrorResult, textOf, type ToolResult } from "../../protocol/result.js";

/** The host's values, or a function that makes them from what the framework tells a tool of its request. */
export type ContextSource<Context, Request> =
  Holding<Context> | ((request: Request) => Holding<Context> | Promise<Holding<Context>>);

export type BridgeOptions = Omit<CallOptions, "key" | "signal">;

/** A toolbox as a framework's adapter uses it. `Request` is what the framework tells a tool. */
export class Bridge<Request extends { context?: unknown }> {
  readonly inventory: Inventory;
  readonly options: BridgeOptions;
  readonly #context: unknown;

  constructor(box: unknown, taker: string, { context, ...options }: BridgeOptions & { context?: unknown } = {}) {
    this.inventory = requireInventory(box, taker);
    this.options = options;
    this.#context = context;
  }

  /** Where the context comes with each request, no tool can be ruled out yet; a call is still refused. */
  entries(): Entry[] {
    const all = [...this.inventory.entries.values()];
    const fixed = this.#context;
    return isRecord(fixed) ? all.filter((entry) => isEnabled(this.inventory, entry, fixed)) : all;
  }

  async contextFor(request: Request): Promise<object | undefined> {
    const source = this.#context;
    if (typeof source !== "function") return (source ?? request.context ?? undefined) as object | undefined;
    try {
      return (await source(request)) as object;
    } catch (cause) {
      // A framework may show the model what is thrown here.
      throw new SetupError('The "context" function threw. Check that the request holds what it reads.', { cause });
    }
  }

  /** With `ids`, the call is recorded under ids that the framework made unique. The first actor to use them owns them. */
  prepare(
    request: ToolCall,
    given: StartOptions,
    { ids, relay }: { ids?: readonly string[]; relay?: Relay } = {},
  ): Call {
    const options = { ...this.options, ...given };
    const target = findTarget(this.inventory, request, options.context);
    if (!ids?.length) return prepareCall(target, request, options, { relay });
    const actor = actorFor(
      this.inventory,
      target.entry,
      options.context,
      `The pause for approval of "${request.name}"`,
    );
    return prepareCall(target, request, options, { relay, actor, key: deriveKey("framework", ...ids) });
  }
}

/** Arguments that a framework has parsed. A string among them is a value, not text still to be parsed. */
export function parsedArguments(input: unknown): ToolCall["arguments"] {
  return isRecord(input) ? input : JSON.stringify(input ?? {});
}

/** Runs a call. Frameworks pass thrown errors on to models and traces, so the tool's own travels only as `cause`. */
export async function runInFramework(call: Call): Promise<ToolResult> {
  const outcome = await runCall(call);
  const { result } = outcome;
  try {
    return resultForModel(call, outcome);
  } catch (thrown) {
    const isSafe = thrown instanceof ToolError || thrown instanceof SetupError;
    throw result.status === "error" && !isSafe ? errorForModel(result) : thrown;
  }
}

/** An error that reads as the result's content, however it is turned into text. */
export function errorForModel(result: ErrorResult): CallError {
  const { code, issues, cause } = result.error;
  const text = textOf(result);
  const error = new CallError(code, text, { issues, callId: result.callId, ...(cause !== undefined && { cause }) });
  return withHidden(error, "toString", () => text);
}
