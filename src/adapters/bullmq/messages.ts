import type { StoredResult } from "../../core.js";
import type { ApprovalSource } from "../../protocol/approval.js";
import type { Effect } from "../../protocol/call.js";
import type { Metadata } from "../../protocol/events.js";
import { isRecord } from "../../protocol/json.js";
import type { Pause } from "../../protocol/pause.js";
import type { TraceContext } from "../trace-context.js";

// BullMQ carries jobs to workers. All else travels on Redis channels, which may lose a message, so each side
// repeats itself until it is answered. One job may be handed out more than once: each time is a delivery.

export const DEFAULT_QUEUE = "toolhaft";
export const FORMAT = 1;
/** The longest time between two signs of life of a delivery. */
export const HEARTBEAT = 1000;

/** The data of a job. It holds the actor's string, and never context. */
export type QueuedCall = {
  format: typeof FORMAT;
  /** Names the channel that the caller listens on. */
  caller: string;
  name: string;
  effect: Effect;
  /** The repaired JSON, before the schema's defaults and transforms. */
  input: object;
  actor: string;
  /** Finds the call's record. */
  key: string;
  /** The kind of store in which the caller holds that key, if it does. */
  heldIn?: "memory" | "durable";
  /** Present where it differs from `key`. */
  idempotencyKey?: string;
  callId: string;
  parentId: string;
  /** Milliseconds since the epoch. Absent if the tool has no timeout. */
  startBy?: number;
  endBy?: number;
  isApproved?: boolean;
  approvedFrom?: ApprovalSource;
  untrusted?: readonly string[];
  /** The call's record is stored under `key`, and a worker that shares the caller's store should take it over. */
  isHandedOver?: boolean;
  /** It came through MCP or a framework, whose caller cannot be asked from a worker. */
  isRelayed?: boolean;
  isModelCall?: boolean;
  wantsProgress?: boolean;
  tags?: readonly string[];
  metadata?: Metadata;
  trace?: TraceContext;
};

/** How a delivery ended. */
export type Ending = {
  result: StoredResult;
  started: boolean;
  replayed?: true;
  /** All that a pending result waits for. */
  pauses?: Pause[];
  /** An abort or a failing store kept the call from its answer, and it can be resumed. */
  isStopped?: boolean;
  /** The sentence in the result that tells of a reviewer's edits. */
  note?: string;
  /** The error came from something that was thrown. */
  wasThrown?: boolean;
};

export type Report =
  | { type: "alive" }
  /** May the write at this place in the call's family start? */
  | { type: "ask"; path: string; lease: number }
  | { type: "progress"; data: unknown }
  | { type: "outcome"; outcome: Ending }
  /** The outcome was too large for a channel, and waits under a key. */
  | { type: "parked" };

export type ToCaller = Report & { job: string; worker: string; delivery: string };

export type ToWorker =
  | { type: "start"; delivery: string; path: string }
  /** With no `delivery`, it stops every delivery of the job. */
  | { type: "stop"; job: string; delivery?: string; code: "timeout" | "aborted" };

const isText = (value: unknown): boolean => typeof value === "string" && value !== "";
const isTime = (value: unknown): boolean => value === undefined || Number.isFinite(value);

export function isQueuedCall(data: unknown): data is QueuedCall {
  if (!isRecord(data) || data.format !== FORMAT) return false;
  const { caller, name, effect, input, actor, key, parentId, startBy, endBy, tags = [], metadata = {} } = data;
  return (
    [caller, name, effect, actor, parentId, data.idempotencyKey ?? key].every(isText) &&
    /^[0-9a-f]{32}$/.test(String(key)) &&
    [input, metadata].every(isRecord) &&
    [startBy, endBy].every(isTime) &&
    Array.isArray(tags)
  );
}
