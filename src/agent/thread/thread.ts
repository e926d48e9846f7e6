import { RecordHandle } from "../../journal/handle.js";
import { threadKeyIn, threadKeyOf } from "../../journal/keys.js";
import { findWaiting } from "../../journal/listing.js";
import { labelsOf, ownerLabel, threadListOf, type ThreadRecord } from "../../journal/records.js";
import { SURE_RETENTION, withdrawAll } from "../../journal/waiting-calls.js";
import { actorFor } from "../../pipeline/actor.js";
import { isContent } from "../../pipeline/content.js";
import { eventStream } from "../../pipeline/event-stream.js";
import type { CallOptions, StartOptions } from "../../pipeline/options.js";
import { checkKey } from "../../pipeline/prepare.js";
import { ANY, checkOptionNames, checkOptions, type Rules, TEXT, wholeNumber } from "../../protocol/check-options.js";
import { copyData } from "../../protocol/copy.js";
import { SetupError } from "../../protocol/errors.js";
import type { UserMessage } from "../../protocol/model.js";
import type { RunResult, RunSnapshot } from "../../protocol/run.js";
import type { Store } from "../../protocol/store.js";
import type { AgentSettings } from "../plan.js";
import { driveThread } from "./drive-thread.js";
import { snapshotOf } from "./results.js";
import { type Address, StoredThread } from "./stored-thread.js";
import type { SendOptions, Thread, ThreadInfo, ThreadQuery } from "./types.js";
import { type ThreadView, viewOf } from "./view.js";

const ADDRESS = Symbol.for("toolhaft.thread");
const RESUME_OPTIONS = ["signal", "parent", "approver", "answerer", "untrusted", "tags", "metadata", "onEvent"];
const SEND_RULES: Rules = {
  ...Object.fromEntries(["key", ...RESUME_OPTIONS].map((name) => [name, ANY])),
  replaceUnanswered: [(value) => typeof value === "boolean" || value === "if_refused", 'true, false or "if_refused"'],
};

type WithContext = { context?: object };

export function threadOf(agent: AgentSettings, id: string, given: WithContext = {}): Thread {
  if (typeof id !== "string" || id === "") throw new SetupError("A thread's id must be a non-empty string.");
  checkOptionNames("thread()", given, ["context"]);
  const { context } = given;
  const address = { ...ownerOf(agent, context), threadId: id };

  async function send(content: unknown, options: SendOptions = {}): Promise<RunResult> {
    checkOptions("send()", options, SEND_RULES);
    if (options.key !== undefined) checkKey(options.key);
    const sent = { message: messageOf(content), key: options.key, replaces: options.replaceUnanswered };
    return (await driveThread(agent, address, sent, { ...options, context })) as RunResult;
  }

  async function resume(options: CallOptions = {}): Promise<RunResult> {
    checkOptionNames("resume()", options, RESUME_OPTIONS);
    return (await driveThread(agent, address, undefined, { ...options, context })) as RunResult;
  }

  const thread: Thread = {
    id,
    send,
    stream: (content, options = {}) => eventStream(options, (streamed) => send(content, streamed)),
    resume,
    streamResume: (options = {}) => eventStream(options, resume),
    stop: () => new StoredThread(address).stop(),
    async messages() {
      const stored = new StoredThread(address);
      await stored.read();
      return stored.exists ? (await stored.history(0)).messages : [];
    },
    delete: () => erase(new StoredThread(address), agent.keepThreads),
  };
  return Object.defineProperty(thread, ADDRESS, { value: address });
}

/**
 * Reads a thread without driving it, from any process. Gives nothing if there is no such thread. To follow a turn,
 * read again with the last view's `cursor` as `from` until `status` is not `"running"`, and match messages by `id`.
 */
export function readThread(
  thread: Thread,
  { from }: { from?: number | "latest" } = {},
): Promise<ThreadView | undefined> {
  return viewOf(new StoredThread(Reflect.get(thread, ADDRESS) as Address), from);
}

export function resumeThreadIfReady(
  agent: AgentSettings,
  { actor, threadId }: ThreadRecord,
  options: StartOptions,
): Promise<RunResult | undefined> {
  const owner = ownerOf(agent, options.context);
  if (owner.actor !== actor)
    throw new SetupError(`The "context" of resumeReady() gave another actor's values for "${actor}".`);
  return driveThread(agent, { ...owner, threadId }, undefined, options, { skipsIdle: true });
}

function ownerOf(agent: AgentSettings, context: object | undefined): Omit<Address, "threadId"> {
  const { box, name, keepThreads } = agent;
  if (name === undefined)
    throw new SetupError('A thread needs an agent with a "name", by which it knows its own threads.');
  if (!box.store.find && keepThreads > SURE_RETENTION) reportShortKeep(agent);
  return { store: box.store, agent: name, actor: actorFor(box, undefined, context, "A thread") };
}

const warnedOf = new WeakSet<Store>();

/** A time that the host chose is refused. With the default, threads work, for as long as the store keeps them. */
function reportShortKeep({ box: { store }, isKeepChosen }: AgentSettings): void {
  const message = `This store has no find(), so it may not keep an idle thread for more than 7 days. Add find() to it, or give agent() a "keepThreads" of ${SURE_RETENTION} or less.`;
  if (isKeepChosen) throw new SetupError(message);
  if (!warnedOf.has(store)) console.warn(message);
  warnedOf.add(store);
}

function messageOf(given: unknown): UserMessage {
  const content = typeof given === "string" ? [{ type: "text" as const, text: given }] : given;
  if (!isContent(content)) {
    throw new SetupError('send() takes the text of one message, or its parts, such as [{ type: "text", text }].');
  }
  // Providers refuse an empty text, and a stored one would fail every later turn too.
  const filled = content.filter((part) => part.type !== "text" || part.text.trim() !== "");
  if (filled.length === 0) throw new SetupError("send() was given an empty message.");
  return { role: "user", content: copyData(filled) };
}

async function erase(thread: StoredThread, keepFor: number): Promise<void> {
  do {
    await thread.stop();
    await thread.readWhenFree();
    if (!thread.seen) return;
  } while (!(await thread.take(keepFor)));
  try {
    const history = await thread.history();
    const { waiting, isOpen, reply } = history;
    const open = isOpen && reply ? reply.calls.map((_, position) => history.keyAt(position)) : [];
    for (const key of [...waiting.map(({ key }) => key), ...open])
      await withdrawAll(thread.store, key, thread.patience);
    await thread.write(undefined);
  } finally {
    thread.letGo();
  }
}

/** The id of the thread that a run is a turn of, if that is this actor's and this agent's. */
export async function threadIdOfRun(
  agent: AgentSettings,
  runId: string,
  context: object | undefined,
): Promise<string | undefined> {
  const key = threadKeyIn(runId);
  if (key === undefined || agent.name === undefined) return undefined;
  const { store, actor } = ownerOf(agent, context);
  const { threadId } = (await new RecordHandle<ThreadRecord>(store, key).read())?.record ?? {};
  return threadId !== undefined && threadKeyOf(actor, agent.name, threadId) === key ? threadId : undefined;
}

export async function getTurn(
  agent: AgentSettings,
  runId: string,
  context: object | undefined,
): Promise<RunSnapshot | undefined> {
  const threadId = await threadIdOfRun(agent, runId, context);
  if (threadId === undefined) return undefined;
  return snapshotOf(agent, new StoredThread({ ...ownerOf(agent, context), threadId }), runId);
}

export async function listThreads(agent: AgentSettings, query: ThreadQuery & WithContext = {}): Promise<ThreadInfo[]> {
  checkOptions("threads()", query, { context: ANY, limit: wholeNumber(1), after: TEXT });
  const { context, limit = 100, after } = query;
  const owner = ownerOf(agent, context);
  const last = after === undefined ? undefined : new StoredThread({ ...owner, threadId: after });
  const seen = await last?.read();
  if (last && !seen)
    throw new SetupError(`threads() cannot go on after ${JSON.stringify(after)}: there is no such thread.`);
  const found = findWaiting(owner.store, {
    owner: ownerLabel(owner.actor),
    list: threadListOf(owner.agent),
    after: last && seen && { position: labelsOf(seen).position, key: last.key },
    limit: Math.min(limit, 1000),
  });
  const threads: ThreadInfo[] = [];
  for await (const { record } of found) {
    if (record.kind !== "thread" || record.actor !== owner.actor || record.agent !== owner.agent) continue;
    const { threadId: id, createdAt, updatedAt, keepUntil } = record;
    if (keepUntil > Date.now() && threads.push({ id, createdAt, updatedAt }) >= limit) break;
  }
  return threads;
}
