import { type Approval, type ApprovalRequest, type Decision, requestOf } from "../protocol/approval.js";
import { SetupError } from "../protocol/errors.js";
import { secretId } from "../protocol/ids.js";
import type { Store, StoredRecord } from "../protocol/store.js";
import { type CallRecord, decode, encode, listCalls, type StoredApproval } from "./records.js";

const LIFETIME = 24 * 60 * 60 * 1000;
const ID = /^([0-9a-f]{32})-[0-9a-f]{32}$/;

/** The id's first half finds the call's record, and its second cannot be guessed. */
export function newApproval(key: string, path: string, name: string, input: unknown): StoredApproval {
  return { id: `${key}-${secretId()}`, path, name, input, expiresAt: Date.now() + LIFETIME };
}

export function hasExpired(approval: ApprovalRequest): boolean {
  return Date.now() >= approval.expiresAt;
}

export function isOpen(approval: StoredApproval): boolean {
  return !approval.decision && !hasExpired(approval);
}

/** Only `approved: true` approves: a form's "false" is truthy. */
export function stamp(decision: Decision): NonNullable<StoredApproval["decision"]> {
  if (typeof decision?.approved !== "boolean") {
    throw new SetupError("A decision needs { approved: true } or { approved: false }.");
  }
  return { approved: decision.approved, by: decision.by, reason: decision.reason, at: Date.now() };
}

type Found = { stored: StoredRecord; record: CallRecord; approval: StoredApproval };

async function find(store: Store, id: string): Promise<Found | undefined> {
  const key = ID.exec(id)?.[1];
  const stored = key === undefined ? undefined : await store.get(key);
  if (!stored) return undefined;
  const record = decode<CallRecord>(stored);
  const approval = record.approvals?.find((candidate) => candidate.id === id);
  return approval && { stored, record, approval };
}

export async function requireApproval(store: Store, id: string): Promise<Found> {
  const found = await find(store, id);
  if (found) return found;
  throw new SetupError(
    `There is no approval ${JSON.stringify(id)}. Check the id, and that this toolbox uses the store that the call paused in.`,
  );
}

function describe({ actor, runId }: CallRecord, approval: StoredApproval): Approval {
  const { decision } = approval;
  return { ...requestOf(approval), actor, ...(runId !== undefined && { runId }), ...(decision && { decision }) };
}

export async function getApproval(store: Store, id: string): Promise<Approval | undefined> {
  const found = await find(store, id);
  return found && describe(found.record, found.approval);
}

export async function pendingApprovals(store: Store): Promise<Approval[]> {
  return (await listCalls(store, "waiting"))
    .flatMap(({ record }) => (record.approvals ?? []).filter(isOpen).map((approval) => describe(record, approval)))
    .sort((a, b) => a.expiresAt - b.expiresAt);
}

export async function decide(store: Store, id: string, decision: Decision): Promise<void> {
  const stamped = stamp(decision);
  for (;;) {
    const { stored, record, approval } = await requireApproval(store, id);
    if (approval.decision) {
      throw new SetupError(
        `Approval ${id} was already ${approval.decision.approved ? "approved" : "denied"}. It is decided once.`,
      );
    }
    if (hasExpired(approval) || stored.state !== "waiting") {
      throw new SetupError(`Approval ${id} has expired. Have the call made again.`);
    }
    approval.decision = stamped;
    if (await store.put(encode(stored.key, "waiting", record), stored.revision)) return;
  }
}
