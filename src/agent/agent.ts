import type { Values } from "../context/injection.js";
import type { NoContext } from "../context/needs.js";
import { findDue } from "../journal/due.js";
import { deriveKey, runKeyOf } from "../journal/keys.js";
import { actorFor, hasActor } from "../pipeline/actor.js";
import { eventStream } from "../pipeline/event-stream.js";
import { union } from "../pipeline/lineage.js";
import type { StartOptions } from "../pipeline/options.js";
import { runCall } from "../pipeline/pipeline.js";
import { checkKey, prepareCall } from "../pipeline/prepare.js";
import { checkValues, wholeNumber } from "../protocol/check-options.js";
import { SetupError } from "../protocol/errors.js";
import { secretId } from "../protocol/ids.js";
import type { RunResult } from "../protocol/run.js";
import { requireInventory } from "../toolbox/inventory.js";
import { type ReadyOptions, resumeEach } from "../toolbox/pauses.js";
import { agentAsTool } from "./as-tool.js";
import { drive, driveIfReady } from "./drive.js";
import { openingOf } from "./opening.js";
import type { AgentSettings, Plan } from "./plan.js";
import type { Agent, AgentOptions, RunOptions } from "./types.js";

type Options = StartOptions & RunOptions<unknown>;

/** Puts a model in a loop with a toolbox. An agent holds nothing of a run, so one can serve many at once. */
export function agent<Context = NoContext>(options: AgentOptions<Context>): Agent<Context> {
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
    return drive(settings, storedPlan(settings, id, given, "A resume"), given);
  }

  async function readyRuns(): Promise<{ actor: string; runId: string }[]> {
    if (name === undefined)
      throw new SetupError('resumeReady() needs an agent with a "name", by which it knows its own runs.');
    const { runs } = await findDue(box.store);
    return [...runs.values()].flatMap(({ agent, actor, runId }) =>
      agent === name && actor && runId ? { actor, runId } : [],
    );
  }

  return {
    run,
    stream: (input: unknown, given: Options = {}) => eventStream(given, (streamed) => run(input, streamed)),
    resume,
    resumeReady: (given: ReadyOptions = {}) =>
      resumeEach(readyRuns, given, ({ runId }, each) =>
        driveIfReady(settings, storedPlan(settings, runId, each, "A resume"), each),
      ),
    asTool: (toolOptions: Parameters<typeof agentAsTool>[1]) => agentAsTool(settings, toolOptions),
  } as unknown as Agent<Context>;
}

/** A run's key is scoped to its actor, and each call's is made from it, the step and the position. */
function storedPlan(
  { box, name }: AgentSettings,
  chosenId: string | undefined,
  { context }: Options,
  purpose: string,
  opening?: Plan["opening"],
): Plan {
  const id = chosenId ?? secretId();
  checkKey(id, "id");
  const actor = actorFor(box, undefined, context, purpose);
  const key = runKeyOf(actor, id);
  const keyOf = (step: number, position: number): string => deriveKey(key, step, position);
  return {
    id,
    opening,
    home: { store: box.store, key, head: { kind: "run", actor, runId: id, agent: name } },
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

function settingsOf({
  model,
  tools,
  instructions,
  maxSteps = 20,
  window = Infinity,
  name,
  onEvent,
}: AgentOptions<Values>): AgentSettings {
  if (typeof model?.generate !== "function") {
    throw new SetupError(
      'agent() needs a "model": an object with generate(request), such as openaiChatModel(client, params).',
    );
  }
  checkValues("agent()", { maxSteps, window }, { maxSteps: wholeNumber(1), window: wholeNumber(1) });
  const box = requireInventory(tools, 'The "tools" of agent()');
  return {
    model,
    box,
    instructions,
    maxSteps,
    window,
    name,
    listeners: union(onEvent ? [onEvent] : [], box.surroundings.listeners),
  };
}
