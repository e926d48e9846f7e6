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
  type StartOptions,
} from "../../core.js";
import type { ToolCall } from "../../protocol/call.js";
import { ANY, checkOptions, FLAG } from "../../protocol/check-options.js";
import { CallError, SetupError, ToolError } from "../../protocol/errors.js";
import { withHidden } from "../../protocol/hidden.js";
import { isRecord } from "../../protocol/json.js";
import { type ErrorResult, type OkResult, textOf, type ToolResult } from "../../protocol/result.js";
import { aliases, COMMON_NAMES } from "../../providers/dialect/aliases.js";
import { runOrJoin, waitingResult } from "./joining.js";

/** Your application's context, or a function that makes it from the framework's request. */
export type ContextSource<Context, Request> =
  Holding<Context> | ((request: Request) => Holding<Context> | Promise<Holding<Context>>);

export type BridgeOptions<Request = never> = Omit<CallOptions, "key" | "signal" | "untrusted"> & {
  /** The names of the untrusted tools whose results the model has read, or a function that finds them in the request. */
  untrusted?: readonly string[] | ((request: Request) => readonly string[]);
  /** `true` sends the model all media in a result, and `false` none. By default it gets what its provider is known to take. */
  media?: boolean;
};

// The pipeline checks the values of the options that it reads.
const CALL_OPTIONS = ["context", "parent", "approver", "answerer", "untrusted", "tags", "metadata", "onEvent"];
const RULES = { ...Object.fromEntries(CALL_OPTIONS.map((name) => [name, ANY])), media: FLAG };

/** A toolbox as a framework's adapter uses it. `Request` is what the framework tells a tool. */
export class Bridge<Request extends { context?: unknown }> {
  readonly inventory: Inventory;
  readonly options: Omit<BridgeOptions<Request>, "media">;
  readonly media: boolean | undefined;
  readonly #context: unknown;

  constructor(box: unknown, taker: string, given: BridgeOptions<Request> & { context?: unknown } = {}) {
    this.inventory = requireInventory(box, taker);
    checkOptions(taker, given, RULES);
    const { context, media, ...options } = given;
    this.options = options;
    this.media = media;
    this.#context = context;
  }

  /**
   * The tools to offer, each under a name that providers take: frameworks send a name such as "admin.list" as it is.
   * Where the context comes with each request, no tool can be ruled out yet; a call is still refused.
   */
  offered(): [name: string, entry: Entry][] {
    const { entries } = this.inventory;
    const legal = aliases([...entries.keys()], COMMON_NAMES);
    const fixed = this.#context;
    const caller = isRecord(fixed) ? { catalog: this.inventory, context: fixed } : undefined;
    return [...entries]
      .filter(([, entry]) => !caller || isEnabled(this.inventory, entry, caller.context))
      .map(([name, entry]) => {
        const spec = entry.tool.specFor?.(entry, caller);
        return [legal.get(name) ?? name, spec ? { ...entry, spec } : entry];
      });
  }

  /** The options of the calls that this request makes. */
  async optionsFor(request: Request, signal?: AbortSignal): Promise<StartOptions> {
    const untrusted = await fromRequest("untrusted", this.options.untrusted, request);
    if (typeof this.options.untrusted === "function" && !Array.isArray(untrusted)) {
      throw new SetupError('The "untrusted" function must return a list of tools\' names, which may be empty.');
    }
    return { ...this.options, untrusted: untrusted as string[], context: await this.contextFor(request), signal };
  }

  async contextFor(request: Request): Promise<object | undefined> {
    const context = this.#context ? await fromRequest("context", this.#context, request) : request.context;
    return (context ?? undefined) as object | undefined;
  }

  /** With `ids`, the call is recorded under ids that the framework made unique. The first actor to use them owns them. */
  prepare(
    request: ToolCall,
    options: StartOptions,
    { ids, relay }: { ids?: readonly string[]; relay?: Relay } = {},
  ): Call {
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

async function fromRequest(option: string, source: unknown, request: unknown): Promise<unknown> {
  try {
    return typeof source === "function" ? await source(request) : source;
  } catch (cause) {
    // A framework may show the model what is thrown here.
    throw new SetupError(`The "${option}" function threw. Check that the request holds what it reads.`, { cause });
  }
}

/** Arguments that a framework has parsed. A string among them is a value, not text still to be parsed. */
export function parsedArguments(input: unknown): ToolCall["arguments"] {
  return isRecord(input) ? input : JSON.stringify(input ?? {});
}

/** Runs a call. Frameworks pass thrown errors on to models and traces, so the tool's own travels only as `cause`. */
export async function runInFramework(call: Call, options: StartOptions): Promise<ToolResult> {
  const outcome = await runOrJoin(call, options);
  const { result } = outcome;
  try {
    return resultForModel(call, outcome);
  } catch (thrown) {
    const isSafe = thrown instanceof ToolError || thrown instanceof SetupError;
    throw result.status === "error" && !isSafe ? errorForModel(result) : thrown;
  }
}

/** The result that ends the framework's call, which cannot be left pending. */
export function endingOf(call: Call, result: ToolResult): OkResult | ErrorResult {
  return result.status === "pending" ? waitingResult(call, result) : result;
}

/** An error that reads as the result's content, however it is turned into text. */
export function errorForModel(result: ErrorResult): CallError {
  const { code, issues, cause } = result.error;
  const text = textOf(result);
  const error = new CallError(code, text, { issues, callId: result.callId, ...(cause !== undefined && { cause }) });
  return withHidden(error, "toString", () => text);
}
