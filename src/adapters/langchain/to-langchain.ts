import type { StructuredTool, ToolRunnableConfig } from "@langchain/core/tools";
import {
  type Call,
  callQuietly,
  type Entry,
  hasActor,
  lineageOf,
  type NoContext,
  type Toolbox,
  valueOf,
} from "../../core.js";
import type { Listener } from "../../protocol/events.js";
import type { ToolResult } from "../../protocol/result.js";
import { prepareUnpausable } from "../framework/approval.js";
import { Bridge, type BridgeOptions, type ContextSource, errorForModel, runInFramework } from "../framework/bridge.js";
import { runWithInterrupts } from "./approval.js";
import { blocksOf } from "./content.js";
import { callOf, type Config, replyOf } from "./reply.js";
import { sdk } from "./sdk.js";
import { idsOf, inTurn, isCheckpointed } from "./task.js";

type Options<Context, Runtime> = BridgeOptions & { context: ContextSource<Context, Runtime> };

/**
 * A toolbox as the tools of `createAgent`, `ToolNode` or `bindTools`. A `context` function gets LangChain's
 * `ToolRuntime`, with the run's context, state and store.
 */
export function toLangChain<Context, Runtime = ToolRunnableConfig>(
  box: Toolbox<Context>,
  ...options: NoContext extends Context
    ? [options?: Partial<Options<NoInfer<Context>, Runtime>>]
    : [options: Options<NoInfer<Context>, Runtime>]
): StructuredTool[];
export function toLangChain(box: unknown, options?: BridgeOptions & { context?: unknown }): StructuredTool[] {
  const bridge = new Bridge<Config>(box, "toLangChain()", options);
  return bridge.entries().flatMap((entry) => (entry.tool.deferred ? [] : [langChainTool(bridge, entry)]));
}

function langChainTool(bridge: Bridge<Config>, { spec, tool }: Entry): StructuredTool {
  const { DynamicStructuredTool } = sdk("toLangChain()");
  const { name, description, inputSchema } = spec;
  const built = new DynamicStructuredTool({
    name,
    description,
    // A copy, since LangChain's validator and converters write on a schema.
    schema: structuredClone(inputSchema) as Record<string, unknown>,
    returnDirect: tool.returnDirect,
    tags: spec.tags && [...spec.tags],
    metadata: tool.metadata,
    extras: spec.extras?.["anthropic"],
    func: (input, _manager, config) => answer(bridge, name, input, config ?? {}, Promise.resolve()),
  });
  // LangChain's own `call` still runs the callbacks, but on a view whose schema leaves the arguments to our reader.
  built.call = (input, config, tags) =>
    inTurn((config ?? {}) as Config, (turn) => {
      const func: typeof built.func = (sent, _manager, given) => answer(bridge, name, sent, given ?? {}, turn);
      const view = Object.assign(Object.create(built) as typeof built, { schema: {}, func });
      return DynamicStructuredTool.prototype.call.call(view, input, config, tags) as ReturnType<typeof built.call>;
    }) as never;
  return built;
}

async function answer(
  bridge: Bridge<Config>,
  name: string,
  input: unknown,
  config: Config,
  turn: Promise<unknown>,
): Promise<unknown> {
  const result = await run(bridge, name, input, config, turn);
  const id = config.toolCall?.id;
  if (result.status === "error" && !id) throw errorForModel(result);
  const artifact = result.status === "error" ? undefined : valueOf(result);
  const content = blocksOf(result.content);
  if (!id) return content;
  const { ToolMessage } = sdk("toLangChain()");
  return new ToolMessage({
    name,
    tool_call_id: id,
    status: result.status === "ok" ? "success" : "error",
    content,
    artifact,
  });
}

async function run(
  bridge: Bridge<Config>,
  name: string,
  input: unknown,
  config: Config,
  turn: Promise<unknown>,
): Promise<ToolResult> {
  const reply = replyOf(config);
  const request = callOf(name, input, config, reply);
  const onEvent = withProgress(bridge.options.onEvent, config);
  const options = { context: await bridge.contextFor(config), signal: config.signal, onEvent };
  if (!isCheckpointed(config) || !config.toolCall) return runInFramework(prepareUnpausable(bridge, request, options));

  // With no actor there can be no key, and the pipeline says so if the call comes to pause.
  const ids = hasActor(bridge.inventory) ? idsOf(config, reply) : undefined;
  const prepare = (): Call => bridge.prepare(request, options, { ids });
  const isOnTheSpot = !ids || lineageOf(bridge.options).approver;
  return isOnTheSpot ? runInFramework(prepare()) : runWithInterrupts(prepare, turn);
}

/** Progress goes to the graph's custom stream, as what a LangChain tool gives `writer` does. */
function withProgress(listener: Listener | undefined, { writer }: Config): Listener | undefined {
  if (!writer) return listener;
  return (event) => {
    if (listener) callQuietly(listener, event);
    if (event.type === "call_progress") writer(event.data);
  };
}
