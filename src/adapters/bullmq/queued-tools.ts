import {
  actorFor,
  actorOf,
  buildTool,
  type Call,
  type CompiledTool,
  type Entry,
  type Inventory,
  providedFor,
  requireInventory,
  type Tool,
  type Toolbox,
  type Values,
} from "../../core.js";
import { SetupError } from "../../protocol/errors.js";
import { withHidden } from "../../protocol/hidden.js";
import { ANY, checkOptions, FLAG } from "../../protocol/check-options.js";
import { NAME } from "./option-rules.js";
import { bullmq, connector, type RedisConnection } from "./connection.js";
import { describeCall } from "./describe-call.js";
import { Dispatcher } from "./dispatcher.js";
import { DEFAULT_QUEUE } from "./messages.js";
import { sendUntilAnswered } from "./on-the-spot.js";
import { checkQueueable } from "./stays-local.js";

export type QueuedToolsOptions = {
  connection: RedisConnection;
  /** Which workers to reach. The default is "toolhaft". */
  queue?: string;
  /** Accepts tools that have a `lock`, which then holds within each worker and not between them. */
  lockPerWorker?: boolean;
};

/** Tools whose calls run on workers. The caller need pass only the context that its rules and `actor` read. */
export type QueuedTools<Context> = Tool<unknown, unknown, Partial<Context>>[] & {
  /** Waits for the calls in flight, then closes the connections. Idle ones do not keep a process alive. */
  close(): Promise<void>;
};

const OWNER = "queuedTools()";

/** The tools of a toolbox, with the same specs, whose calls run on the `toolWorker`s of that toolbox. */
export function queuedTools<Context>(box: Toolbox<Context>, options: QueuedToolsOptions): QueuedTools<Context> {
  const inside = requireInventory(box, OWNER);
  checkOptions(OWNER, options, { connection: ANY, queue: NAME, lockPerWorker: FLAG });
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
  const message = approval?.message;
  const bound = providedFor(inside, entry);
  const valuesFor = (policy: string, values: Values): Values => guarded(entry, bound, policy, values);
  const origin = { actor: inside.actor, needsActor: false, provided: [...inside.actorValues, ...inside.provided] };

  /** The caller's toolbox says whom a call acts for, and else the toolbox that these tools came from. */
  function actorToSend(call: Call): string {
    if (call.catalog?.actor) return actorOf(call, "A queued call");
    const provided = [...origin.provided, ...providedFor(call.catalog, call.entry)];
    if (inside.actor) return actorFor(inside, { ...entry, provided }, call.context, "A queued call");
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
    origin,
    remote: (call) => sendUntilAnswered(call, () => dispatcher.send(call, describeCall(call, actorToSend(call)))),
    injection: {
      // Its nested calls and steps are made on the worker. This side needs to know only whether they, or a policy rule, can pause it there.
      nests: (injection.nests && !tool.once) || Boolean(entry.guards?.policy.length),
      hasSteps: false,
      host: injection.host.map(({ name }) => ({ name, isRequired: false })),
      runtime: injection.runtime.map((key) => (key.from === "callId" ? key : { ...key, isRequired: false })),
    },
    approval: approval && {
      ...approval,
      when: (input, injected) => approval.when(input, valuesFor("approval", injected)),
      message:
        typeof message === "function" ? (input, injected) => message(input, valuesFor("approval", injected)) : message,
    },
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
