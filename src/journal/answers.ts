import type { Decision } from "../protocol/approval.js";
import { canonicalJson } from "../protocol/canonical-json.js";
import { SetupError } from "../protocol/errors.js";
import { misspellingOf } from "../protocol/nearest.js";
import type { JsonSchema } from "../protocol/json.js";
import type { Store } from "../protocol/store.js";
import { changeCall } from "./call-handle.js";
import { keyOfPause, noSuchPause } from "./pauses.js";
import { type AnswerError, type CallRecord, isOpen, type StoredPause } from "./records.js";

/** What people and other libraries call an edited input. Passing over one would run the arguments that it replaces. */
const INPUT_SYNONYMS = /^(new|edited|updated|modified)?_?(arg(ument)?s?|inputs?|param(eter)?s|edit(s|ed)?|action)$/i;
const LISTED_ISSUES = 5;

/** A pause that has just got its answer, and the call that it is of. */
export type Answered = { record: CallRecord; pause: StoredPause };

/** Checks a decision and gives it its time. `readEdit` validates an edited input, and gives what to keep of it. */
export async function stamp(
  { input: asked }: StoredPause,
  decision: Decision,
  readEdit: (input: unknown) => Promise<unknown>,
): Promise<NonNullable<StoredPause["decision"]>> {
  // Only `true` approves: a form's "false" is truthy.
  if (typeof decision?.approved !== "boolean") {
    throw new SetupError("A decision needs { approved: true } or { approved: false }.");
  }
  const { approved, by, reason, input, ...others } = decision;
  const nearMiss = Object.keys(others).find((name) => INPUT_SYNONYMS.test(name) || misspellingOf(name, ["input"]));
  if (nearMiss)
    throw new SetupError(`A decision has no "${nearMiss}". To approve other arguments, give them as "input".`);
  const stamped = { approved, by, reason, at: Date.now() };
  if (!approved || input === undefined) return stamped;
  const edit = await readEdit(input);
  // A form sends the input back whether or not the reviewer touched it.
  return canonicalJson(edit) === canonicalJson(asked) ? stamped : { ...stamped, input: edit };
}

export async function decide(
  store: Store,
  id: string,
  decision: Decision,
  readEdit: (pause: StoredPause, input: unknown, isNested: boolean) => Promise<unknown>,
): Promise<Answered | undefined> {
  return changePause(store, id, "approval", async (pause, isWaiting, { root }) => {
    if (pause.kind) throw new SetupError(`Pause ${id} is not an approval. Give its value to answer(id, value).`);
    if (pause.decision) {
      throw new SetupError(
        `Approval ${id} was already ${pause.decision.approved ? "approved" : "denied"}. It is decided once.`,
      );
    }
    if (!isWaiting) throw new SetupError(`Approval ${id} has expired. Have the call made again.`);
    return { ...pause, decision: await stamp(pause, decision, (input) => readEdit(pause, input, root !== undefined)) };
  });
}

export async function answer(store: Store, id: string, given: unknown, by?: string): Promise<Answered | undefined> {
  return changePause(store, id, "pause", async (pause, isWaiting) => {
    if (!pause.kind) throw new SetupError(`Pause ${id} is an approval. Decide it with decide(id, { approved }).`);
    const value = await checkedJson(given, pause.schema, `The answer to pause ${id}`);
    // Webhooks repeat themselves.
    if (pause.answer && !pause.answer.error && canonicalJson(pause.answer.value) === canonicalJson(value))
      return undefined;
    if (pause.answer) throw new SetupError(`Pause ${id} already has another answer. It is answered once.`);
    if (!isWaiting) throw new SetupError(`Pause ${id} has expired, so its call no longer waits for an answer.`);
    return { ...pause, answer: { value, by, at: Date.now() } };
  });
}

/** Ends a question or a client call that its caller could not answer. It does nothing if the pause is no longer open. */
export function answerWithError(
  store: Store,
  id: string,
  error: AnswerError,
  by: string,
): Promise<Answered | undefined> {
  return changePause(store, id, "pause", async (pause, isWaiting) =>
    pause.kind && isWaiting ? { ...pause, answer: { value: undefined, error, by, at: Date.now() } } : undefined,
  );
}

async function changePause(
  store: Store,
  id: string,
  noun: string,
  change: (pause: StoredPause, isWaiting: boolean, record: CallRecord) => Promise<StoredPause | undefined>,
): Promise<Answered | undefined> {
  const key = keyOfPause(id);
  if (key === undefined) throw noSuchPause(id, noun);
  let answered: Answered | undefined;
  await changeCall(store, key, async (seen) => {
    const pause = seen?.record.approvals?.find((candidate) => candidate.id === id);
    if (!seen || !pause) throw noSuchPause(id, noun);
    const changed = await change(pause, seen.state === "waiting" && isOpen(pause), seen.record);
    answered = changed && { record: seen.record, pause: changed };
    return changed && { type: "answer", pause: changed };
  });
  return answered;
}

/** Whether `answer` would take this value. Only the resume can check a refinement. */
export function fitsSchemaOf({ schema }: { schema?: JsonSchema }): (value: unknown) => Promise<boolean> {
  return (value) =>
    checkedJson(value, schema, "The answer").then(
      () => true,
      () => false,
    );
}

/** The JSON form of a value, which must fit the schema. `subject` begins the message if it does not. */
export async function checkedJson(value: unknown, schema: JsonSchema | undefined, subject: string): Promise<unknown> {
  let json: unknown;
  try {
    json = JSON.parse(JSON.stringify(value) ?? "null");
  } catch (cause) {
    throw new SetupError(`${subject} must be JSON, with no cycle or BigInt in it.`, { cause });
  }
  if (!schema) return json;
  const { issuesUnder } = await import("../schema/plain-validator.js");
  const issues = issuesUnder(schema, json).slice(0, LISTED_ISSUES);
  if (issues.length === 0) return json;
  const faults = issues.map(({ path, message }) => (path ? `${path}: ${message}` : message));
  throw new SetupError(`${subject} does not fit its schema (${faults.join("; ")}). Give one that does.`);
}
