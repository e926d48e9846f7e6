import type { Values } from "../context/injection.js";
import type { NoContext } from "../context/needs.js";
import { deriveKey } from "../journal/keys.js";
import { actorFor } from "../pipeline/actor.js";
import type { Call } from "../pipeline/call.js";
import { eventStream } from "../pipeline/event-stream.js";
import * as extensions from "../pipeline/extensions.js";
import { union } from "../pipeline/lineage.js";
import type { StartOptions } from "../pipeline/options.js";
import { checkKey } from "../pipeline/prepare.js";
import { preloadExtensions } from "../pipeline/steps/extend.js";
import { SetupError } from "../protocol/errors.js";
import { secretId } from "../protocol/ids.js";
import type { RunResult } from "../protocol/run.js";
import type { Store } from "../protocol/store.js";
import { type Inventory, requireInventory } from "../toolbox/inventory.js";
import { agentAsTool } from "./as-tool.js";
import { drive, type Plan } from "./drive.js";
import type { AgentSettings } from "./driver.js";
import { openingOf } from "./opening.js";
import type { Agent, AgentOptions, RunOptions } from "./types.js";

// An agent always needs the extensions. So only a bundle that leaves the agent out has to load them at first use.
preloadExtensions(extensions);

type Options = StartOptions & RunOptions<unknown>;

/** Puts a model in a loop with a toolbox. An agent holds nothing of a run, so one can serve many at once. */
export function agent<Context = NoContext>(options: AgentOptions<Context>): Agent<Context> {
  const settings = settingsOf(options as AgentOptions<Values>);
  const { box } = settings;

  async function run(input: unknown, given: Options = {}): Promise<RunResult> {
    const opening = openingOf(input, given.state);
    const chosenId = given.id ?? given.key;
    if (chosenId !== undefined) return drive(settings, stored(box, chosenId, given, "A run id", opening), given);
    // With no actor to bind it to, the run could never be resumed, so nothing of it is stored.
    if (!box.actor && box.needsActor)
      return drive(settings, { id: secretId(), opening, home: undefined, keying() {} }, given);
    return drive(settings, stored(box, secretId(), given, "A run", opening), given);
  }

  return {
    run,
    stream: (input: unknown, given: Options = {}) => eventStream(given, (streamed) => run(input, streamed)),
    resume: async (id: string, given: Options = {}) => drive(settings, stored(box, id, given, "A resume"), given),
    asTool: (toolOptions: Parameters<typeof agentAsTool>[1]) => agentAsTool(settings, toolOptions),
  } as unknown as Agent<Context>;
}

/** A run's key is scoped to its actor, and each call's is made from it, the step and the position. */
function stored(box: Inventory, id: string, { context }: Options, purpose: string, opening?: Plan["opening"]): Plan {
  checkKey(id, "id");
  const actor = actorFor(box, [...box.actorValues, ...box.provided], context, purpose);
  const key = deriveKey("run", actor, id);
  return {
    id,
    opening,
    home: { store: box.store, key },
    keying(call, step, position) {
      call.actor = actor;
      call.keyParts = [key, step, position];
      call.keyed = needsClaim(call, box.store);
    },
  };
}

/**
 * A run has one driver, which stores each step's results. Where the store dies with the process and no lease runs out, nothing
 * can come back to a call but the resume of its own pause, so a call that cannot pause is safe without a claim.
 */
function needsClaim({ resumed, tool }: Call, { durable, lease }: Store): boolean {
  return durable || lease !== Infinity || resumed || Boolean(tool.approval || tool.injection.nests || tool.remote);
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
  for (const [option, value] of Object.entries({ maxSteps, window })) {
    if (!((Number.isInteger(value) || value === Infinity) && value >= 1)) {
      throw new SetupError(`The agent's "${option}" must be a whole number of 1 or more, or Infinity.`);
    }
  }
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
