import { type Frame, isRecorded, rootOf } from "../../core.js";
import type { Metadata } from "../../protocol/events.js";
import { secretId } from "../../protocol/ids.js";
import { traceContextOf } from "../trace-context.js";
import { FORMAT, type QueuedCall } from "./messages.js";

/** All of a call that crosses the queue. */
export function describeCall(call: Frame, actor: string): Omit<QueuedCall, "caller"> {
  const { tool, lineage } = call;
  const { tags, listeners } = lineage;
  const store = rootOf(call).catalog?.store;
  const { attempts = 1, delay = 0 } = tool.retry ?? {};
  const startBy = tool.timeout === Infinity ? undefined : Date.now() + tool.timeout;
  return {
    format: FORMAT,
    // The name that the worker knows, before any prefix on this side.
    name: tool.spec.name,
    effect: tool.effect,
    input: call.input as object,
    actor,
    // A bare call never replays: its key only fixes `idempotencyKey`.
    ...(store ? { key: call.key } : { key: secretId(), idempotencyKey: call.key }),
    heldIn: isRecorded(call) ? (store?.durable ? "durable" : "memory") : undefined,
    callId: call.callId,
    parentId: call.id,
    startBy,
    endBy: startBy && startBy + (attempts - 1) * (tool.timeout + delay),
    isApproved: call.approval && true,
    approvedFrom: call.approval?.from,
    untrusted: lineage.untrusted.length > 0 ? lineage.untrusted : undefined,
    isHandedOver: call.isHandedOver,
    isRelayed: lineage.relay && true,
    isModelCall: call.request.id !== undefined,
    wantsProgress: listeners.length > 0,
    tags: tags.length > 0 ? tags : undefined,
    metadata: jsonMembersOf(call.lineage.metadata),
    trace: traceContextOf(call),
  };
}

/** A label that JSON cannot hold stays behind, and does not fail the call. */
function jsonMembersOf(metadata: Metadata): Metadata | undefined {
  const members = Object.entries(metadata).filter(([, value]) => {
    try {
      return JSON.stringify(value) !== undefined;
    } catch {
      return false;
    }
  });
  return members.length > 0 ? Object.fromEntries(members) : undefined;
}
