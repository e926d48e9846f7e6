// A call's pauses as LangGraph's interrupts.
import {
  allPausesAt,
  answerIn,
  type Call,
  type CallHandle,
  type Catalog,
  checkedJson,
  decideIn,
  deriveKey,
  describePause,
  findPause,
  type NoteRecord,
  RecordHandle,
} from "../../core.js";
import type { Decision } from "../../protocol/approval.js";
import { SetupError } from "../../protocol/errors.js";
import { isRecord } from "../../protocol/json.js";
import { isForCaller, type Pause } from "../../protocol/pause.js";
import type { ToolResult } from "../../protocol/result.js";
import { ignore } from "../../protocol/waiting.js";
import { actorOfPause, anotherActor } from "../framework/approval.js";
import type { Config } from "./reply.js";
import { importLangGraph } from "./sdk.js";
import { dropStrayAnswers } from "./stray-answers.js";

/**
 * Marks that the call may not interrupt again. A further interrupt would take the answer meant for its node's next
 * call.
 */
const NO_MORE = "";

/**
 * Enters a keyed call until it has a result, or waits for something that its caller cannot give. LangGraph resumes by
 * running the node again, and matches answers to interrupts by their order alone. So a note lists the pause that each
 * interrupt stood for, and all of them are made again in that order, answered or not.
 */
export async function runWithInterrupts(
  call: Call,
  enter: () => Promise<ToolResult>,
  config: Config,
  turn: Promise<unknown>,
): Promise<ToolResult> {
  const asked = new Asked(call.handle as CallHandle);
  await asked.load().catch(hideStoreError(call, "could not be looked up"));
  let problem: string | undefined;
  for (let place = 0; ; place++) {
    let result: ToolResult | undefined;
    if (place === asked.ids.length) {
      result = await enter();
      if (result.status !== "pending") {
        // If its node runs again, a failed call must not start to interrupt. A cancelled call may, since it is to be
        // resumed.
        await asked.end(result.status === "error" && !config.signal?.aborted).catch(ignore);
        return result;
      }
      await asked.add(result.pauses).catch(hideStoreError(call, "could not be paused"));
    }
    const id = asked.ids[place] as string;
    if (id === NO_MORE) return result ?? enter();

    const pause = await pauseAt(call, id);
    // Middleware made this pause up, so no answer can end it.
    if (!pause && result) return result;
    await turn;
    const given = await interruptFor(call, pause, problem, config);
    // The earlier answers were stored when they were given.
    if (pause && place === asked.ids.length - 1) problem = await store(call, pause, given);
  }
}

/** The pauses that one call has interrupted for, in order. A pause that got a bad answer is there twice. */
class Asked {
  ids: string[] = [];
  readonly #note: RecordHandle<NoteRecord>;

  constructor(readonly handle: CallHandle) {
    this.#note = new RecordHandle(handle.store, deriveKey("interrupts", handle.key), handle.patience);
  }

  async load(): Promise<void> {
    const { store, key, patience } = this.handle;
    const noted = (await this.#note.read())?.record.ids;
    // Calls that paused before there were notes interrupted once for each approval.
    const pauses = noted ? [] : await allPausesAt(store, key, patience);
    this.ids = noted ?? pauses.filter((pause) => pause.kind === "approval" && isForCaller(pause)).map(({ id }) => id);
  }

  async add(pauses: readonly Pause[]): Promise<void> {
    const ids = [...this.ids, pauses.find(isForCaller)?.id ?? NO_MORE];
    const keepUntil = pauses.reduce((latest, { expiresAt }) => Math.max(latest, expiresAt), 0);
    // If two resumes race, both use the list of whichever wrote first.
    while (this.ids.length < ids.length) {
      const isWritten = await this.#note.write({ state: "waiting", record: { kind: "note", ids, keepUntil } });
      this.ids = isWritten ? ids : ((await this.#note.read())?.record.ids ?? this.ids);
    }
  }

  /** From here on the note is kept only as long as the call's result. */
  async end(isClosed: boolean): Promise<void> {
    if (!isClosed && this.#note.seen?.state !== "waiting") return;
    const ids = isClosed ? [...this.ids, NO_MORE] : this.ids;
    await this.#note.write({ state: "finished", record: { kind: "note", ids } });
  }
}

/** Gives nothing for a pause that the store no longer has. */
async function pauseAt(call: Call, id: string): Promise<Pause | undefined> {
  const { store, patience } = call.handle as CallHandle;
  const found = await findPause(store, id, patience).catch(hideStoreError(call, "could not be looked up"));
  if (found && found.record.actor !== actorOfPause(call)) throw anotherActor(call);
  return found && describePause(found.record, found.pause);
}

/** `ToolNode` shows the model what is thrown. */
function hideStoreError({ name }: Call, what: string): (cause: unknown) => never {
  return (cause) => {
    if (cause instanceof SetupError) throw cause;
    const message = `The call to "${name}" ${what}, because its store failed. It may have started earlier, so do not repeat it.`;
    throw new Error(message, { cause });
  };
}

/** An approval's interrupt has the shape of those of LangChain's own middleware, so the same interfaces can show it. */
async function interruptFor(
  call: Call,
  pause: Pause | undefined,
  problem: string | undefined,
  config: Config,
): Promise<unknown> {
  const { interrupt } = await importLangGraph("A pause");
  await dropStrayAnswers(config);
  const { kind = "approval", name = call.name, input, message, schema } = pause ?? {};
  const descriptions = {
    approval: `The call to "${name}" needs approval. Resume with { type: "approve" } or { type: "reject" }.`,
    question: `The call to "${name}" has a question. Resume with the answer.`,
    client: `The call to "${name}" runs in your application. Resume with its value.`,
  };
  const value = {
    type: `tool_${kind}`,
    tool_call_id: call.callId,
    name,
    args: input,
    description: descriptions[kind as keyof typeof descriptions],
    ...(message !== undefined && { message }),
    ...(kind !== "approval" && schema && { schema }),
    ...(problem !== undefined && { problem }),
  };
  for (;;) {
    const given: unknown = interrupt(value);
    if (!pause || kind !== "approval" || decisionOf(given, name)) return given;
  }
}

function decisionOf(given: unknown, name: string): Decision | undefined {
  if (typeof given === "boolean") return { approved: given };
  if (!isRecord(given)) return undefined;
  const { decisions, type, approved, by, message, reason = message, ...others } = given;
  if (Array.isArray(decisions)) return decisions.length === 1 ? decisionOf(decisions[0], name) : undefined;
  const details = { ...(typeof by === "string" && { by }), ...(typeof reason === "string" && { reason }) };
  if (type === "edit") {
    const edit = isRecord(others.editedAction) ? others.editedAction : others;
    // LangChain lets an edit name another tool, which this approval is not for.
    const isEdit = isRecord(edit.args) && (edit.name ?? name) === name;
    return isEdit ? { approved: true, input: edit.args, ...details } : undefined;
  }
  // Pass the other fields on, so that arguments sent beside a plain approval are refused and not ignored.
  if (type === "approve" || type === "reject") return { ...others, approved: type === "approve", ...details };
  return type === undefined && typeof approved === "boolean" ? { ...others, approved, ...details } : undefined;
}

/** Stores the caller's answer, or gives what is wrong with it. An answer that was there first stands. */
async function store(call: Call, { id, kind, name, schema }: Pause, given: unknown): Promise<string | undefined> {
  const catalog = call.catalog as Catalog;
  try {
    if (kind === "approval") await decideIn(catalog, id, decisionOf(given, name) as Decision);
    else await answerIn(catalog, id, await checkedJson(given, schema, "The answer"));
    return undefined;
  } catch (thrown) {
    if (!(thrown instanceof SetupError)) return hideStoreError(call, "could not be answered")(thrown);
    // An error names the pause's id only if the pause has closed, and then there is no point in asking again.
    return thrown.message.includes(id) ? undefined : thrown.message;
  }
}
