import type { Needs, NoContext, OptionsFor, WithContext } from "../context/needs.js";
import type { Typed } from "../context/runtime-values.js";
import type { Call } from "../pipeline/call.js";
import { BARE, type Entry } from "../pipeline/catalog.js";
import { COMPILED, type CompiledTool } from "../pipeline/compiled-tool.js";
import { runForValue } from "../pipeline/deliver.js";
import { eventStream } from "../pipeline/event-stream.js";
import type { CallOptions, StandIns, StartOptions } from "../pipeline/options.js";
import { runCall } from "../pipeline/pipeline.js";
import { checkKey, checkNeeds, prepareEntry, unknownTool } from "../pipeline/prepare.js";
import { SetupError } from "../protocol/errors.js";
import type { ToolEvent } from "../protocol/events.js";
import { withHidden } from "../protocol/hidden.js";
import { DEFAULT_LIMITS } from "../protocol/limits.js";
import type { ToolResult } from "../protocol/result.js";
import type { ToolSpec } from "../protocol/spec.js";

export type InvokeOptions = CallOptions & {
  /** Stand-ins for what a toolbox or an agent would supply. */
  runtime?: StandIns;
};

export type BatchOptions = InvokeOptions & {
  /** How many inputs run at once. The default is 64. */
  concurrency?: number;
};

type InvokeParameters<Input, Context> = [NoContext, NoContext] extends [Input, Context]
  ? [input?: Input, options?: WithContext<Context, InvokeOptions>]
  : [input: Input, ...OptionsFor<Context, InvokeOptions>];

/** A function made safe for a model to call. It has no `execute`, so nothing skips the pipeline. */
export interface Tool<Input = unknown, Value = unknown, Context = NoContext>
  extends Typed<Input, Value>, Needs<Context> {
  readonly name: string;
  /** What the model sees. */
  readonly spec: ToolSpec;
  /** Returns the value, or throws the tool's own error or a `CallError`. It never caches or replays. */
  invoke(...parameters: InvokeParameters<Input, Context>): Promise<Value>;
  /** Every outcome, in order, as `Promise.allSettled` gives them. */
  batch(
    inputs: readonly Input[],
    options: WithContext<Context, BatchOptions & { settle: true }>,
  ): Promise<PromiseSettledResult<Value>[]>;
  /** The values, in order. If any call fails, the first error is thrown once all have ended. */
  batch(inputs: readonly Input[], ...options: OptionsFor<Context, BatchOptions>): Promise<Value[]>;
  /** The call's events, the last of which holds its result. Leaving early cancels the call. */
  stream(...parameters: InvokeParameters<Input, Context>): AsyncGenerator<ToolEvent, ToolResult<Value>, undefined>;
}

type BareOptions = StartOptions & BatchOptions & { settle?: boolean };

export function buildTool<Input, Value, Context>(tool: CompiledTool): Tool<Input, Value, Context> {
  const { spec } = tool;
  const entry: Entry = { ...BARE, tool, spec };

  function prepare(input: unknown, options: BareOptions, position?: number): Call {
    const request = { name: spec.name, arguments: tool.reader.toArguments(input) };
    const call =
      prepareEntry(undefined, entry, request, options) ?? unknownTool(undefined, spec.name, request, options);
    call.standIns = options.runtime;
    call.modelCallId = options.runtime?.callId;
    if (options.key !== undefined) {
      checkKey(options.key);
      call.key = position === undefined ? options.key : `${options.key}:${position}`;
    }
    return checkNeeds(call);
  }

  async function stream(input: unknown, options: BareOptions): Promise<ToolResult> {
    const call = prepare(input, options);
    const result = await runCall(call);
    if (call.hostError) throw call.hostError;
    return result;
  }

  const built = {
    name: spec.name,
    spec,
    invoke: async (input: unknown, options: BareOptions = {}) => runForValue(prepare(input, options)),
    batch: async (inputs: readonly unknown[], options: BareOptions = {}) =>
      runBatch(
        inputs.map((input, position) => prepare(input, options, position)),
        options,
      ),
    stream: (input: unknown, options: BareOptions = {}) => eventStream(options, (streamed) => stream(input, streamed)),
  };
  return withHidden(built, COMPILED, tool) as unknown as Tool<Input, Value, Context>;
}

async function runBatch(calls: readonly Call[], options: BareOptions): Promise<unknown[]> {
  const { concurrency = DEFAULT_LIMITS.concurrency, settle } = options;
  if (!(concurrency >= 1)) throw new SetupError('The option "concurrency" must be 1 or more.');
  const results: PromiseSettledResult<unknown>[] = [];
  const queue = calls.entries();
  async function work(): Promise<void> {
    for (const [position, call] of queue) {
      try {
        results[position] = { status: "fulfilled", value: await runForValue(call) };
      } catch (reason) {
        results[position] = { status: "rejected", reason };
      }
    }
  }
  await Promise.all(Array.from({ length: Math.min(concurrency, calls.length) }, work));
  if (settle) return results;
  const failed = results.find((result) => result.status === "rejected");
  if (failed) throw failed.reason;
  return results.map((result) => (result as PromiseFulfilledResult<unknown>).value);
}
