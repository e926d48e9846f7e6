import {
  type Call,
  type CompiledTool,
  type Entrance,
  factsAt,
  type Inventory,
  keyAt,
  noTarget,
  prepareCall,
  runCall,
  type StartOptions,
  storeResult,
  targetAt,
  wasThrown,
  workerKeyOf,
} from "../../core.js";
import { Stop, within } from "../../protocol/waiting.js";
import { SetupError } from "../../protocol/errors.js";
import type { ErrorCode } from "../../protocol/result.js";
import { remoteParent } from "../trace-context.js";
import type { Delivery } from "./delivery.js";
import type { Ending, QueuedCall } from "./messages.js";

type HandedOver = Entrance["handedOver"];

export type Site = {
  readonly inside: Inventory;
  readonly context: ((actor: string) => unknown) | undefined;
  readonly report: (error: Error) => void;
};

/** The outcome of a job that did not reach the pipeline. */
export function refusal(code: ErrorCode, message: string): Ending {
  return {
    started: false,
    result: { status: "error", content: [{ type: "text", text: message }], error: { code, message } },
  };
}

/** Takes one job through the pipeline. It never rejects. */
export async function runJob(site: Site, job: QueuedCall, delivery: Delivery): Promise<Ending> {
  const { name, callId, startBy = Infinity } = job;
  const complain = (what: string, cause: unknown): void =>
    site.report(new Error(`Tool "${name}" ${what} (call ${callId}).`, { cause }));
  const checkDeadline = (): void => {
    if (Date.now() >= startBy) throw new Stop("timeout");
  };
  let call: Call;
  try {
    checkDeadline();
    const needsContext = site.context && site.inside.entries.has(name);
    const context = needsContext
      ? await within(Promise.resolve(site.context(job.actor)), [delivery.signal], Infinity)
      : undefined;
    const handedOver = await recordToTakeOver(site.inside, job, delivery);
    checkDeadline();
    call = prepare(site.inside, job, delivery, context as object | undefined, handedOver);
  } catch (thrown) {
    if (thrown instanceof Stop)
      return refusal("timeout", `The call to "${name}" timed out before a worker could start it.`);
    complain("could not be started", thrown);
    return refusal("unexpected_error", `Tool "${name}" could not be started on its worker (call ${callId}).`);
  }

  // The caller allows time for retries only once it has heard from a worker.
  if (call.tool.retry) delivery.beat();
  const { kind, result, note } = await runCall(call);
  const isTakenOver = call.entrance.handedOver !== undefined;
  const error = result.status === "error" ? result.error : undefined;
  const isThrown = error !== undefined && wasThrown(error);
  if ((isThrown && error.code !== "tool_error") || error?.code === "invalid_output")
    complain("failed", error.cause ?? error.issues);
  return {
    result: storeResult(result),
    started: (kind === "done" || kind === "paused") && !result.replayed,
    replayed: result.replayed,
    pauses: isTakenOver && result.status === "pending" ? result.pauses : undefined,
    isStopped: isTakenOver && kind === "stopped",
    note,
    wasThrown: isThrown,
  };
}

/** The caller's record, if it is in this store. Then the two share a store, so the caller will find any pause. */
async function recordToTakeOver({ store }: Inventory, job: QueuedCall, { signal }: Delivery): Promise<HandedOver> {
  const facts = job.isHandedOver ? await factsAt(store, job.key, { signals: [signal], timeout: Infinity }) : undefined;
  return facts?.actor === job.actor ? facts : undefined;
}

function prepare(
  inside: Inventory,
  job: QueuedCall,
  delivery: Delivery,
  context: object | undefined,
  handedOver: HandedOver,
): Call {
  const request = { id: job.isModelCall ? job.callId : undefined, name: job.name, arguments: job.input };
  const options: StartOptions = {
    context,
    signal: delivery.signal,
    parent: remoteParent(job.trace) ?? { id: job.parentId },
    untrusted: job.untrusted,
    cannotPause: !handedOver,
    tags: job.tags,
    metadata: job.metadata,
  };
  if (job.wantsProgress) {
    options.onEvent = (event) => {
      if (event.type === "call_progress" && event.id === call.id) delivery.tell({ type: "progress", data: event.data });
    };
  }
  const entry = inside.entries.get(job.name);
  const target = (entry && targetAt(inside, entry, context)) ?? noTarget(inside, job.name);
  const { tool } = target.entry;
  if (!target.refuse && tool.effect !== job.effect) {
    throw new SetupError(
      `Its effect is "${tool.effect}" here and "${job.effect}" for its caller. Give both the same toolbox.`,
    );
  }

  // The caller's claim may be in this same store, and must not be waited for.
  const key = job.heldIn === "durable" || !inside.store.durable ? workerKeyOf(job.key) : job.key;
  // Redis may deliver a job twice, so whatever may write is keyed. A key in a caller's memory is shared from here.
  const isKeyed = job.effect === "write" || mayNestWrites(tool) || (job.heldIn === "memory" && inside.store.durable);
  const call = prepareCall(target, request, options, {
    key: handedOver ? job.key : isKeyed ? key : undefined,
    handedOver,
    relay: job.isRelayed ? {} : undefined,
    // The caller has already scoped the key to the actor.
    isKeyRandom: true,
    actor: job.actor,
    // The service downstream sees the caller's key, whichever one the record here has.
    idempotencyKey: job.idempotencyKey ?? job.key,
    approved: job.isApproved ? { input: job.input, from: job.approvedFrom } : undefined,
    async afterClaim({ tool: { once }, path }) {
      // If the queued tool is a write that runs once, the permission to start it also covers its nested writes.
      if (!once || (path !== "" && tool.once)) return;
      if (handedOver && !tool.injection.hasSteps) await refuseIfMadeApart(inside, job, path);
      await delivery.ask(path);
    },
  });
  return call;
}

function mayNestWrites({ effect, injection }: CompiledTool): boolean {
  return injection.hasSteps || (effect === "idempotent" && injection.runtime.some(({ from }) => from === "tools"));
}

/**
 * A worker of an older release kept its own record of the call. Throws if this nested write started under that record.
 */
async function refuseIfMadeApart({ store }: Inventory, { key }: QueuedCall, path: string): Promise<void> {
  if (await store.get(keyAt(workerKeyOf(key), path)))
    throw new Error("A worker of an older release has already started this nested write, so it was not repeated.");
}
