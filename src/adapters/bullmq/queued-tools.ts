import type { Values } from "../../context/injection.js";
import { actorFor, actorOf } from "../../pipeline/actor.js";
import type { Call } from "../../pipeline/call.js";
import type { Entry } from "../../pipeline/catalog.js";
import type { CompiledTool } from "../../pipeline/compiled-tool.js";
import { layersOf } from "../../pipeline/find-tool.js";
import { SetupError } from "../../protocol/errors.js";
import { withHidden } from "../../protocol/hidden.js";
import { buildTool, type Tool } from "../../tool/built-tool.js";
import { type Inventory, requireInventory } from "../../toolbox/inventory.js";
import type { Toolbox } from "../../toolbox/types.js";
import { checkOptions, CONNECTION, FLAG, NAME } from "./check-options.js";
import { bullmq, connector, type RedisConnection } from "./connection.js";
import { describeCall } from "./describe-call.js";
import { Dispatcher } from "./dispatcher.js";
import { DEFAULT_QUEUE } from "./messages.js";
import { checkQueueable } from "./stays-local.js";

export type QueuedToolsOptions = {
  connection: RedisConnection;
  /** Which workers to reach. The default is "toolhaft". */
  queue?: string;
  /** Accepts tools that have a `lock`, which then holds within each worker and not between them. */
  lockPerWorker?: boolean;
};

/** An ordinary list of tools. Their context is optional, as only policies and `actor` read it on this side. */
export type QueuedTools<Context> = Tool<unknown, unknown, Partial<Context>>[] & {
  /** Waits for the calls in flight, then closes the connections. Idle ones do not keep a process alive. */
  close(): Promise<void>;
};

const OWNER = "queuedTools()";

/** The tools of a toolbox, with the same specs, whose calls run on the `toolWorker`s of that toolbox. */
export function queuedTools<Context>(box: Toolbox<Context>, options: QueuedToolsOptions): QueuedTools<Context> {
  const inside = requireInventory(box, OWNER);
  checkOptions(OWNER, options, { connection: CONNECTION, queue: NAME, lockPerWorker: FLAG });
  checkQueueable(inside, options.lockPerWorker);
  const dispatcher = new Dispatcher(
    bullmq(OWNER).Queue,
    connector(OWNER, options.connection),
    options.queue ?? DEFAULT_QUEUE,
  );
  const tools = Array.from(inside.entries.values(), (entry) => buildTool(queued(inside, entry, dispatcher)));
  return withHidden(tools, "close", () => dispatcher.close()) as QueuedTools<Context>;
}

function queued(inside: Inventory, entry: Entry, dispatcher: Dispatcher): CompiledTool {
  const { tool, spec } = entry;
  const { approval, enabled, instructions, injection } = tool;
  const bound = layersOf(inside, entry);
  const valuesFor = (policy: string, values: Values): Values => guarded(entry, bound, policy, values);
  const origin = { actor: inside.actor, provided: [...inside.actorValues, ...inside.provided] };

  /** The caller's toolbox says whom a call acts for, and else the toolbox that these tools came from. */
  function actorToSend(call: Call): string {
    if (call.catalog?.actor) return actorOf(call, "A queued call");
    const provided = [...origin.provided, ...layersOf(call.catalog, call.entry)];
    if (inside.actor) return actorFor(inside, provided, call.options.context, "A queued call");
    const dropped = injection.host.find(({ name }) => call.values[name] !== undefined);
    if (!dropped) return "shared";
    throw new SetupError(
      `Tool "${call.name}" was given the context value "${dropped.name}", but only an actor's string ` +
        `crosses the queue. Give toolbox() an option such as { actor: ({ user }) => user.id }, ` +
        `or { actor: "shared" } if all callers are one.`,
    );
  }

  return {
    ...tool,
    spec,
    remote: { origin, run: (call) => dispatcher.send(call, describeCall(call, actorToSend(call))) },
    injection: {
      ...injection,
      host: injection.host.map(({ name }) => ({ name, isRequired: false })),
      runtime: injection.runtime.map((key) => (key.from === "callId" ? key : { ...key, isRequired: false })),
    },
    approval: approval && ((input, injected) => approval(input, valuesFor("approval", injected))),
    enabled: enabled && ((values) => enabled(valuesFor("enabled", values))),
    instructions:
      typeof instructions === "function" ? (values) => instructions(valuesFor("instructions", values)) : instructions,
    // These happen on the worker, once.
    lock: undefined,
    cache: undefined,
    onEvent: undefined,
  };
}

/** A policy that reads a value which the caller lacks must fail: `amount > undefined` would wave a call through. */
function guarded({ tool, spec }: Entry, bound: readonly object[], policy: string, given: Values): Values {
  const values = { ...given };
  for (const { name, isRequired } of tool.injection.host) {
    const layer = bound.find((each) => (each as Values)[name] !== undefined);
    if (layer) values[name] = (layer as Values)[name];
    if (values[name] !== undefined || !isRequired) continue;
    Object.defineProperty(values, name, {
      get() {
        throw new SetupError(
          `The "${policy}" of tool "${spec.name}" runs before a call is queued, ` +
            `and reads the context value "${name}". Pass it as { context: { ${name} } }.`,
        );
      },
    });
  }
  return values;
}
