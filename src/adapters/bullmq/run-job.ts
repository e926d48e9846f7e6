import type { Values } from "../../context/injection.js";
import { newApproval, stamp } from "../../journal/approvals.js";
import { workerKeyOf } from "../../journal/keys.js";
import { storeResult } from "../../journal/stored-result.js";
import type { Call } from "../../pipeline/call.js";
import type { Entry } from "../../pipeline/catalog.js";
import type { StartOptions } from "../../pipeline/options.js";
import { runCall } from "../../pipeline/pipeline.js";
import { checkNeeds, prepareEntry, unknownTool } from "../../pipeline/prepare.js";
import { wasThrown } from "../../pipeline/results.js";
import { Stop, within } from "../../pipeline/waiting.js";
import type { Approver } from "../../protocol/approval.js";
import { CallError, SetupError } from "../../protocol/errors.js";
import type { ErrorCode } from "../../protocol/result.js";
import type { Inventory } from "../../toolbox/inventory.js";
import { remoteParent } from "../trace-context.js";
import type { Delivery } from "./delivery.js";
import type { Outcome, QueuedCall } from "./messages.js";

export type Site = {
  readonly inside: Inventory;
  readonly context: ((actor: string) => unknown) | undefined;
  readonly report: (error: Error) => void;
};

/** The outcome of a job that did not reach the pipeline. */
export function refusal(code: ErrorCode, message: string): Outcome {
  return {
    started: false,
    result: { status: "error", content: [{ type: "text", text: message }], error: { code, message } },
  };
}

/** Takes one job through the pipeline. It never rejects. */
export async function runJob(site: Site, job: QueuedCall, delivery: Delivery): Promise<Outcome> {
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
    checkDeadline();
    call = prepare(site.inside, job, delivery, context as object | undefined);
  } catch (thrown) {
    if (thrown instanceof Stop)
      return refusal("timeout", `The call to "${name}" timed out before a worker could start it.`);
    complain("could not be started", thrown);
    return refusal("unexpected_error", `Tool "${name}" could not be started on its worker (call ${callId}).`);
  }

  // The caller allows time for retries only once it has heard from a worker.
  if (call.tool.retry) delivery.beat();
  const result = await runCall(call);
  const error = result.status === "error" ? result.error : undefined;
  const isThrown = error !== undefined && wasThrown(error);
  if ((isThrown && error.code !== "tool_error") || error?.code === "invalid_output")
    complain("failed", error.cause ?? error.issues);
  return { result: storeResult(result), started: call.started, replayed: result.replayed, wasThrown: isThrown };
}

function prepare(inside: Inventory, job: QueuedCall, delivery: Delivery, context: object | undefined): Call {
  const request = { name: job.name, arguments: job.input };
  const options: StartOptions = {
    context,
    signal: delivery.signal,
    parent: remoteParent(job.trace) ?? { id: job.parentId },
    approver: nobody,
    tags: job.tags,
    metadata: job.metadata,
  };
  if (job.wantsProgress) {
    options.onEvent = (event) => {
      if (event.type === "call_progress" && event.id === call.id) delivery.tell({ type: "progress", data: event.data });
    };
  }
  const entry = inside.entries.get(job.name);
  const call: Call =
    (entry && prepareEntry(inside, withKey(entry, job), request, options)) ??
    unknownTool(inside, job.name, request, options);
  if (job.isModelCall) call.modelCallId = job.callId;
  if (call.refusal) return call;
  if (call.tool.effect !== job.effect) {
    throw new SetupError(
      `Its effect is "${call.tool.effect}" here and "${job.effect}" for its caller. Give both the same toolbox.`,
    );
  }

  call.actor = job.actor;
  // The caller's claim may be in this same store, and must not be waited for.
  call.key = job.heldIn === "durable" || !inside.store.durable ? workerKeyOf(job.key) : job.key;
  // Redis may deliver a job twice, so whatever may write is keyed. A key in a caller's memory is shared from here.
  call.keyed = mayWrite(call) || (job.heldIn === "memory" && inside.store.durable);
  // What is below a write was allowed with it.
  call.afterClaim = (claimed) =>
    claimed.tool.effect === "write" && (claimed === call || job.effect !== "write")
      ? delivery.ask(claimed.path)
      : undefined;
  if (job.isApproved)
    call.family.approvals.push({
      ...newApproval(call.key, "", job.name, job.input),
      decision: stamp({ approved: true }),
    });
  return checkNeeds(call);
}

function mayWrite({ tool: { effect, injection } }: Call): boolean {
  return effect === "write" || (effect === "idempotent" && injection.runtime.some(({ from }) => from === "tools"));
}

/** The service downstream sees the caller's key, whichever one the record here has. */
function withKey(entry: Entry, { key, idempotencyKey = key }: QueuedCall): Entry {
  const { tool } = entry;
  const names = tool.injection.runtime.filter(({ from }) => from === "idempotencyKey");
  if (names.length === 0) return entry;
  const keys: Values = Object.fromEntries(names.map(({ name }) => [name, idempotencyKey]));
  return { ...entry, tool: { ...tool, execute: (input, injected) => tool.execute(input, { ...injected, ...keys }) } };
}

/** With no approver a call would pause on the worker, where its caller could not resume it. */
const nobody: Approver = ({ name }) => {
  throw new CallError(
    "approval_required",
    `The call to "${name}" needs approval and nobody can be asked on a worker, so it did not run.`,
  );
};
