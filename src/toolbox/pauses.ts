// The parts of answering and resuming that need a toolbox's tools, and not only its store.
import { argumentReader } from "../arguments/reader.js";
import { answer, type Answered, answerWithError, decide } from "../journal/answers.js";
import { findDue, wakeRunOf } from "../journal/due.js";
import type { AnswerError, StoredPause } from "../journal/records.js";
import { auditStored, isAudited, noteOfPause } from "../pipeline/audit.js";
import { anyEntryNamed } from "../pipeline/find-tool.js";
import type { Catalog } from "../pipeline/frame.js";
import { readEdit } from "../pipeline/layers/approval.js";
import type { CallOptions, StartOptions } from "../pipeline/options.js";
import { frameOf, runCall } from "../pipeline/pipeline.js";
import { NO_TOOL, prepareCall } from "../pipeline/prepare.js";
import { resultForModel } from "../pipeline/results.js";
import { prepareResume, prepareStored } from "../pipeline/resume.js";
import type { Decision } from "../protocol/approval.js";
import { canonicalJson } from "../protocol/canonical-json.js";
import { ANY, checkOptions, FUNCTION, TEXT } from "../protocol/check-options.js";
import { SetupError } from "../protocol/errors.js";
import { inLanes, valuesOf } from "../protocol/in-lanes.js";
import type { ToolResult } from "../protocol/result.js";
import { ignore } from "../protocol/waiting.js";
import { sinksFor } from "./guards.js";

/** `vet` sees an edited input as it would run, after repairs and defaults, and throws to refuse it. */
export async function decideIn(
  catalog: Catalog,
  id: string,
  decision: Decision,
  vet?: (edit: unknown) => Promise<void>,
): Promise<void> {
  const check: Parameters<typeof decide>[3] = async (pause, input, isNested) => {
    const edit = await checkEdit(catalog, pause, input, isNested);
    await vet?.(edit);
    return edit;
  };
  await auditAnswer(catalog, await decide(catalog.store, id, decision, check));
}

export async function answerIn(
  catalog: Catalog,
  id: string,
  value: unknown,
  options: { by?: string } = {},
): Promise<void> {
  checkOptions("answer()", options, { by: TEXT });
  await auditAnswer(catalog, await answer(catalog.store, id, value, options.by));
}

export async function answerWithErrorIn(catalog: Catalog, id: string, error: AnswerError, by: string): Promise<void> {
  await auditAnswer(catalog, await answerWithError(catalog.store, id, error, by));
}

async function auditAnswer(catalog: Catalog, answered: Answered | undefined): Promise<void> {
  if (!answered || !isAudited(answered.record.isRead === true, answered.pause)) return;
  const { record, pause } = answered;
  await auditStored(sinksFor(catalog, record.name, record.root !== undefined), record, noteOfPause("answered", pause));
}

export function checkEdit(
  catalog: Catalog,
  { name, schema }: Pick<StoredPause, "name" | "schema">,
  input: unknown,
  isNested: boolean,
): Promise<unknown> {
  const entry = anyEntryNamed(catalog, name);
  // A nested call's tool need not be in the toolbox, and may share its name with one that is.
  const isIts = entry && (!isNested || !schema || canonicalJson(schema) === canonicalJson(entry.spec.inputSchema));
  const reader = isIts ? entry.tool.reader : schema && argumentReader({ name, input: schema });
  if (!reader) {
    throw new SetupError(
      `This toolbox lacks the tool "${name}", so it cannot check an edit. Decide on the one that it paused in.`,
    );
  }
  const reading = {
    ...(isIts ? entry : catalog.surroundings),
    spec: { ...NO_TOOL.spec, name },
    tool: { ...NO_TOOL, reader },
  };
  const call = prepareCall({ catalog: undefined, entry: reading, values: {} }, { name, arguments: input }, {});
  return readEdit(frameOf(call), input);
}

export async function resumeIn(catalog: Catalog, id: string, options: StartOptions): Promise<ToolResult> {
  const call = await prepareResume(catalog, id, options);
  const outcome = await runCall(call);
  const seen = call.handle?.seen;
  // The call has ended whether or not this works, and its run still goes on when the pause would have expired.
  if (seen && outcome.kind !== "paused" && !outcome.result.replayed)
    await wakeRunOf(catalog.store, seen.record).catch(ignore);
  return resultForModel(call, outcome);
}

/** What `resumeReady` takes, once the compiler has checked the context. */
export type ReadyOptions = Omit<CallOptions, "key"> & { context?: (actor: string) => unknown };

const READY_RULES = {
  context: [
    FUNCTION[0],
    "a function from the actor's string to their values, such as (actor) => ({ user: { id: actor } })",
  ],
  ...Object.fromEntries(
    ["signal", "parent", "approver", "answerer", "untrusted", "tags", "metadata", "onEvent"].map((name) => [name, ANY]),
  ),
} as const;
const RESUMED_AT_ONCE = 16;

/** Resumes each of several actors' calls or runs. A failure is thrown only when all the others have ended. */
export async function resumeEach<Due extends { actor: string }, Result>(
  find: () => Promise<Due[]>,
  given: ReadyOptions,
  resume: (due: Due, options: StartOptions) => Promise<Result | undefined>,
): Promise<Result[]> {
  checkOptions("resumeReady()", given, READY_RULES);
  const outcomes = await inLanes(await find(), RESUMED_AT_ONCE, async (due) => {
    if (given.signal?.aborted) return undefined;
    return resume(due, { ...given, context: (await given.context?.(due.actor)) as object | undefined });
  });
  return valuesOf(outcomes).filter((result) => result !== undefined);
}

export function resumeReadyCalls(catalog: Catalog, given: ReadyOptions = {}): Promise<ToolResult[]> {
  // Another toolbox may share the store, and its calls are its own to resume.
  const find = async () =>
    Array.from((await findDue(catalog.store)).calls, ([key, record]) => ({ key, record, actor: record.actor })).filter(
      ({ record }) => catalog.entries.has(record.name),
    );
  return resumeEach(find, given, async ({ key, record }, options) => {
    const call = prepareStored(catalog, key, record, options, { isLastResume: true });
    if (!call)
      throw new SetupError(`The "context" of resumeReady() gave another actor's values for "${record.actor}".`);
    const result = resultForModel(call, await runCall(call));
    // Another process got there first, and has the result.
    return result.replayed ? undefined : result;
  });
}
