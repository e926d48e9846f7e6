import type { Values } from "../context/injection.js";
import type { NoContext } from "../context/needs.js";
import { findDue } from "../journal/due.js";
import { RecordHandle } from "../journal/handle.js";
import { deriveKey, runKeyOf, threadKeyIn, threadKeyOf } from "../journal/keys.js";
import type { RunRecord, ThreadRecord } from "../journal/records.js";
import { actorFor, hasActor } from "../pipeline/actor.js";
import { eventStream } from "../pipeline/event-stream.js";
import type { StartOptions } from "../pipeline/options.js";
import { runCall } from "../pipeline/pipeline.js";
import { checkKey, prepareCall } from "../pipeline/prepare.js";
import { checkOptionNames } from "../protocol/check-options.js";
import { SetupError } from "../protocol/errors.js";
import { secretId } from "../protocol/ids.js";
import type { RunResult, RunSnapshot } from "../protocol/run.js";
import { type ReadyOptions, resumeEach } from "../toolbox/pauses.js";
import { agentAsTool } from "./as-tool.js";
import { drive, driveIfReady } from "./drive.js";
import { getRun } from "./get-run.js";
import { openingOf } from "./opening.js";
import type { AgentSettings, Plan } from "./plan.js";
import { headOf } from "./run-record.js";
import { settingsOf } from "./settings.js";
import { getTurn, listThreads, resumeThreadIfReady, threadIdOfRun, threadOf } from "./thread/thread.js";
import type { ThreadQuery } from "./thread/types.js";
import type { Agent, AgentOptions, RunOptions } from "./types.js";

type Options = StartOptions & RunOptions<unknown>;
type Ready = ThreadRecord | (RunRecord & { actor: string; runId: string });

const SETTINGS = Symbol.for("toolhaft.agent");

/** Puts a model in a loop with a toolbox. An agent holds nothing of a run, so one can serve many at once. */
export function agent<Context = NoContext, Output = unknown>(
  options: AgentOptions<Context, Output>,
): Agent<Context, Output> {
  const settings = settingsOf(options as AgentOptions<Values>);
  const { box, name } = settings;

  async function run(input: unknown, given: Options = {}): Promise<RunResult> {
    const opening = openingOf(input, given.state);
    const chosenId = given.id ?? given.key;
    if (chosenId !== undefined)
      return drive(settings, storedPlan(settings, chosenId, given, "A run id", opening), given);
    // With no actor to bind it to, the run could never be resumed, so nothing of it is stored.
    const plan = hasActor(box) ? storedPlan(settings, undefined, given, "A run", opening) : unstoredPlan(opening);
    return drive(settings, plan, given);
  }

  async function resume(id: string, given: Options = {}): Promise<RunResult> {
    checkKey(id, "id");
    const { context, ...others } = given;
    const threadId = await threadIdOfRun(settings, id, context);
    if (threadId !== undefined) return threadOf(settings, threadId, { context }).resume(others);
    return drive(settings, storedPlan(settings, id, given, "A resume"), given);
  }

  async function get(id: string, given: Options = {}): Promise<RunSnapshot | undefined> {
    checkKey(id, "id");
    checkOptionNames("get()", given, ["context"]);
    return (await getTurn(settings, id, given.context)) ?? getRun(settings, storedPlan(settings, id, given, "get()"));
  }

  async function findReady(): Promise<Ready[]> {
    if (name === undefined)
      throw new SetupError('resumeReady() needs an agent with a "name", by which it knows its own runs.');
    const { runs, threads } = await findDue(box.store);
    return [...runs.values(), ...threads.values()].filter((record): record is Ready => record.agent === name);
  }

  function resumeIfReady(ready: Ready, given: Options): Promise<RunResult | undefined> {
    if (ready.kind === "thread") return resumeThreadIfReady(settings, ready, given);
    return driveIfReady(settings, storedPlan(settings, ready.runId, given, "A resume"), given);
  }

  const methods = {
    run,
    stream: (input: unknown, given: Options = {}) => eventStream(given, (streamed) => run(input, streamed)),
    get,
    resume,
    streamResume: (id: string, given: Options = {}) => eventStream(given, (streamed) => resume(id, streamed)),
    resumeReady: (given: ReadyOptions = {}) => resumeEach(findReady, given, resumeIfReady),
    thread: (id: string, given?: Options) => threadOf(settings, id, given),
    threads: (query?: ThreadQuery) => listThreads(settings, query),
    asTool: (toolOptions: Parameters<typeof agentAsTool>[1]) => agentAsTool(settings, toolOptions),
  };
  return Object.defineProperty(methods, SETTINGS, { value: settings }) as unknown as Agent<Context, Output>;
}

/** An agent's name, toolbox and other settings. Gives nothing for anything that is not an agent. */
export function settingsOfAgent(candidate: unknown): AgentSettings | undefined {
  return (candidate as { [SETTINGS]?: AgentSettings } | null | undefined)?.[SETTINGS];
}

/** Whether this agent began the run or turn. Another agent's model and tools would go on with it wrongly. */
export async function isRunOf(
  { box, name }: AgentSettings,
  { runId, threadId, actor }: { runId: string; threadId?: string; actor: string },
): Promise<boolean> {
  if (threadId !== undefined) return name !== undefined && threadKeyIn(runId) === threadKeyOf(actor, name, threadId);
  const seen = await new RecordHandle<RunRecord>(box.store, runKeyOf(actor, runId)).read();
  // A run from the first release names no agent.
  return seen !== undefined && (seen.record.agent === name || seen.record.runId === undefined);
}

/** A run's key is scoped to its actor, and each call's is made from it, the step and the position. */
function storedPlan(
  settings: AgentSettings,
  chosenId: string | undefined,
  { context }: Options,
  purpose: string,
  opening?: Plan["opening"],
): Plan {
  const { box, name } = settings;
  const id = chosenId ?? secretId();
  checkKey(id, "id");
  const actor = actorFor(box, undefined, context, purpose);
  const key = runKeyOf(actor, id);
  const keyOf = (step: number, position: number): string => deriveKey(key, step, position);
  return {
    id,
    opening,
    home: { store: box.store, key, head: { ...headOf(settings, actor), runId: id, agent: name } },
    keyOf,
    prepare: ({ target, request, options, run, step, position, isResumed, earlier }) =>
      prepareCall(target, request, options, {
        key: keyOf(step, position),
        past: isResumed ? "resumed" : "new",
        mustExist: earlier?.status === "pending" && earlier.approval.expiresAt < Date.now(),
        isKeyRandom: chosenId === undefined || !opening,
        isLastResume: true,
        actor,
        run,
      }),
    run: runCall,
  };
}

function unstoredPlan(opening: Plan["opening"]): Plan {
  const prepare: Plan["prepare"] = ({ target, request, options, run }) =>
    prepareCall(target, request, options, { run });
  return { id: secretId(), opening, home: undefined, prepare, run: runCall };
}
