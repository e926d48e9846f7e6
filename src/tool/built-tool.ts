import type { Needs, NoContext, OptionsFor, WithContext } from "../context/needs.js";
import type { Typed } from "../context/runtime-values.js";
import { eventStream } from "../pipeline/event-stream.js";
import { BARE, COMPILED } from "../pipeline/find-tool.js";
import type { Call, CompiledTool, Entry } from "../pipeline/frame.js";
import type { CallOptions, StandIns, StartOptions } from "../pipeline/options.js";
import { runCall } from "../pipeline/pipeline.js";
import { checkKey, noTarget, prepareCall, targetAt } from "../pipeline/prepare.js";
import { valueOf } from "../pipeline/results.js";
import { SetupError } from "../protocol/errors.js";
import type { ToolEvent } from "../protocol/events.js";
import { withHidden } from "../protocol/hidden.js";
import { inLanes, valuesOf } from "../protocol/in-lanes.js";
import { DEFAULT_LIMITS } from "../protocol/limits.js";
import type { ToolResult } from "../protocol/result.js";
import type { ToolSpec } from "../protocol/spec.js";
import type { ToolOptions } from "./definition.js";
import { withOptions } from "./with-options.js";

export type InvokeOptions = CallOptions & {
  /** Stand-ins for what a toolbox or an agent would supply. */
  runtime?: StandIns;
};

export type BatchOptions = InvokeOptions & {
  /** How many inputs run at once. The default is 64. */
  concurrency?: number;
};

/** The input, and then `InvokeOptions` with `context`. Each may be left out if the tool has no need of it. */
type InvokeParameters<Input, Context> = [NoContext, NoContext] extends [Input, Context]
  ? [input?: Input, options?: WithContext<Context, InvokeOptions>]
  : [input: Input, ...OptionsFor<Context, InvokeOptions>];

/** A function that is ready for a model to call. It has no `execute`, so that nothing can skip the checks. */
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
  /** Makes a copy with other options. Use it to put `approval` on a tool that you did not write. */
  // The types come from `this`, since a callback that took `Value` would stop a tool from passing as a looser one.
  with<ItsInput, ItsValue, ItsContext>(
    this: Tool<ItsInput, ItsValue, ItsContext>,
    options: NoInfer<ToolOptions<ItsInput, ItsValue, ItsContext, ItsContext>> & { name?: string; description?: string },
  ): NoInfer<Tool<ItsInput, ItsValue, ItsContext>>;
}

type BareOptions = StartOptions & BatchOptions & { settle?: boolean };

export function buildTool<Input, Value, Context>(tool: CompiledTool): Tool<Input, Value, Context> {
  const { spec } = tool;
  const entry: Entry = { ...BARE, tool, spec };

  function prepare(input: unknown, options: BareOptions, position?: number): Call {
    const { key, runtime: standIns, context } = options;
    if (key !== undefined) checkKey(key);
    // With no store nothing replays, so a key only fixes `idempotencyKey`.
    const idempotencyKey = key === undefined || position === undefined ? key : `${key}:${position}`;
    const request = { id: standIns?.callId, name: spec.name, arguments: tool.reader.toArguments(input) };
    const target = targetAt(undefined, entry, context) ?? noTarget(undefined, spec.name);
    return prepareCall(target, request, options, { standIns, idempotencyKey });
  }

  async function batch(inputs: readonly unknown[], options: BareOptions = {}): Promise<unknown[]> {
    const { concurrency = DEFAULT_LIMITS.concurrency, settle } = options;
    if (!(concurrency >= 1)) throw new SetupError('The option "concurrency" must be 1 or more.');
    const calls = inputs.map((input, position) => prepare(input, options, position));
    const outcomes = await inLanes(calls, concurrency, async (call) => valueOf(await resultOf(call)));
    return settle ? outcomes : valuesOf(outcomes);
  }

  const built = {
    name: spec.name,
    spec,
    invoke: async (input: unknown, options: BareOptions = {}) => valueOf(await resultOf(prepare(input, options))),
    batch,
    with: (options: object) => buildTool(withOptions(tool, options)),
    stream: (input: unknown, options: BareOptions = {}) =>
      eventStream(options, async (streamed) => resultOf(prepare(input, streamed))),
  };
  return withHidden(built, COMPILED, tool) as unknown as Tool<Input, Value, Context>;
}

async function resultOf(call: Call): Promise<ToolResult> {
  const { result, hostError } = await runCall(call);
  if (hostError) throw hostError;
  return result;
}
