// Making, finding and listing pauses. A pause's id is the key of the record that holds it, and a secret.
import { type Approval, requestOf } from "../protocol/approval.js";
import { checkOptions, oneOf, TEXT, wholeNumber } from "../protocol/check-options.js";
import { SetupError } from "../protocol/errors.js";
import { secretId } from "../protocol/ids.js";
import { DAY, type Pause, type PauseKind } from "../protocol/pause.js";
import type { Store } from "../protocol/store.js";
import { CallHandle } from "./call-handle.js";
import type { Patience, Seen } from "./handle.js";
import { findWaiting, isCall, listRecords } from "./listing.js";
import {
  type CallFacts,
  type CallRecord,
  currentPauses,
  isOpen,
  orderOf,
  ownerLabel,
  PAUSE_LIST,
  type StoredPause,
} from "./records.js";

const ID = /^([0-9a-f]{32})-[0-9a-f]{32}$/;

/** What a call asks for when it pauses. */
export type PauseRequest = Pick<
  StoredPause,
  "name" | "input" | "kind" | "message" | "schema" | "from" | "outlivesExpiry"
> & {
  id?: string;
  expiresIn?: number;
};

let latestOrder = 0;

export function newPause(
  key: string,
  { id = newPauseId(key), expiresIn = DAY, ...request }: PauseRequest,
): StoredPause {
  const now = Date.now();
  latestOrder = Math.floor(latestOrder / 1000) === now ? latestOrder + 1 : now * 1000;
  return { ...request, id, path: "", order: latestOrder, expiresAt: now + Math.ceil(expiresIn) };
}

export function newPauseId(key: string): string {
  return `${key}-${secretId()}`;
}

/** The key of the record that would hold this pause. */
export function keyOfPause(id: string): string | undefined {
  return ID.exec(id)?.[1];
}

/** A pause as users see it. */
export function describePause(
  { callId, actor, runId, threadId }: Pick<CallFacts, "callId" | "actor" | "runId" | "threadId">,
  pause: StoredPause,
): Pause {
  const { id, kind = "approval", name, input, expiresAt, message, schema, from } = pause;
  const at = Math.floor(orderOf(pause) / 1000);
  const all = { id, kind, name, callId, input, actor, runId, threadId, at, expiresAt, message, schema, from };
  return structuredClone(Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined))) as Pause;
}

export type FoundPause = Seen<CallRecord> & { readonly key: string; readonly pause: StoredPause };

export async function findPause(store: Store, id: string, patience?: Patience): Promise<FoundPause | undefined> {
  const key = keyOfPause(id);
  if (key === undefined) return undefined;
  const seen = await new CallHandle(store, key, patience).read();
  const pause = seen?.record.approvals?.find((candidate) => candidate.id === id);
  return seen && pause && { ...seen, key, pause };
}

/** The same for a wrong key and a wrong secret, so that it tells nothing about other pauses. */
export function noSuchPause(id: string, noun = "pause"): SetupError {
  return new SetupError(
    `There is no ${noun} ${JSON.stringify(id)}. Check the id, and that this toolbox uses the store that the call paused in.`,
  );
}

function describeApproval({ actor, runId }: CallRecord, pause: StoredPause): Approval {
  const { decision } = pause;
  return { ...requestOf(pause), actor, ...(runId !== undefined && { runId }), ...(decision && { decision }) };
}

export async function getApproval(store: Store, id: string): Promise<Approval | undefined> {
  const found = await findPause(store, id);
  return found && !found.pause.kind ? describeApproval(found.record, found.pause) : undefined;
}

/** The approvals that calls have not gone past and that `keep` accepts, oldest first. It needs no `find`. */
export async function listApprovals(store: Store, keep: (pause: StoredPause) => boolean = isOpen): Promise<Approval[]> {
  return (await allCurrentPauses(store))
    .filter(({ pause }) => !pause.kind && keep(pause))
    .map(({ record, pause }) => describeApproval(record, pause));
}

/** A pause with its answer, if it has one, for the command and the playground. */
export type AnsweredPause = Pause & Pick<StoredPause, "answer">;

function withAnswer(record: CallRecord, pause: StoredPause): AnsweredPause {
  return { ...describePause(record, pause), ...(pause.answer && { answer: pause.answer }) };
}

export async function getPause(store: Store, id: string): Promise<AnsweredPause | undefined> {
  const found = await findPause(store, id);
  return found && withAnswer(found.record, found.pause);
}

/** The questions, events and client calls that calls have not gone past, oldest first. It needs no `find`. */
export async function listOtherPauses(store: Store): Promise<AnsweredPause[]> {
  return (await allCurrentPauses(store)).flatMap(({ record, pause }) => (pause.kind ? withAnswer(record, pause) : []));
}

async function allCurrentPauses(store: Store): Promise<{ record: CallRecord; pause: StoredPause }[]> {
  return (await listRecords(store, "waiting"))
    .filter(isCall)
    .flatMap((listed) => currentPauses(listed).map((pause) => ({ record: listed.record, pause })))
    .sort((a, b) => orderOf(a.pause) - orderOf(b.pause));
}

export type PauseQuery = {
  actor?: string;
  kind?: PauseKind;
  /** `"open"`, the default, waits for an answer. `"ready"` is answered or expired, and not yet resumed. */
  state?: "open" | "ready";
  /** The default is 100. */
  limit?: number;
  /** The last id of the page before. */
  after?: string;
};

const QUERY_RULES = {
  actor: TEXT,
  kind: oneOf("approval", "question", "event", "client"),
  state: oneOf("open", "ready"),
  limit: wholeNumber(1),
  after: TEXT,
};
const LARGEST_PAGE = 1000;

export async function listPauses(store: Store, query: PauseQuery = {}): Promise<Pause[]> {
  checkOptions("pauses()", query, QUERY_RULES);
  const { actor, kind, state = "open", limit = 100, after } = query;
  const last = after === undefined ? undefined : await findPause(store, after);
  if (after !== undefined && !last) throw noSuchPause(after);
  const isWanted = (record: CallRecord, pause: StoredPause): boolean =>
    (actor ?? record.actor) === record.actor &&
    (kind === undefined || kind === (pause.kind ?? "approval")) &&
    isOpen(pause) === (state === "open");
  const pauses: Pause[] = [];
  const add = (record: CallRecord, candidates: readonly StoredPause[]): void => {
    for (const pause of candidates) if (isWanted(record, pause)) pauses.push(describePause(record, pause));
  };

  // A format 1 record can hold several open approvals, and the page before may have ended among them.
  const beside = last ? currentPauses(last) : [];
  const [first] = beside.some(({ id }) => id === after) ? beside : [];
  if (last && first) add(last.record, beside.slice(beside.indexOf(last.pause) + 1));
  const found = findWaiting(store, {
    list: PAUSE_LIST,
    owner: actor === undefined ? undefined : ownerLabel(actor),
    ...(state === "open" ? { dueAfter: Date.now() } : { dueBy: Date.now() }),
    after: last && { position: orderOf(first ?? last.pause), key: last.key },
    limit: Math.min(limit, LARGEST_PAGE),
  });
  for await (const listed of found) {
    if (isCall(listed)) add(listed.record, currentPauses(listed));
    if (pauses.length >= limit) break;
  }
  return pauses.slice(0, limit);
}
