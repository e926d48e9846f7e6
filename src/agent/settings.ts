import type { Values } from "../context/injection.js";
import { union } from "../pipeline/lineage.js";
import {
  ANY,
  checkOptions,
  checkValues,
  FUNCTION,
  warnOfUnknownOptions,
  milliseconds,
  type Rule,
  wholeNumber,
} from "../protocol/check-options.js";
import { SetupError } from "../protocol/errors.js";
import { isRecord } from "../protocol/json.js";
import type { Model } from "../protocol/model.js";
import { DAY } from "../protocol/pause.js";
import { requireInventory } from "../toolbox/inventory.js";
import { withFinalAnswer } from "./final-answer.js";
import type { AgentSettings } from "./plan.js";
import type { AgentOptions } from "./types.js";

export const MODEL: Rule = [
  (value) => typeof (value as Model | null)?.generate === "function",
  "an object with generate(request), such as openaiChatModel(client, params) or aiSdkModel(model)",
];

const [isCount, A_COUNT] = wholeNumber(1);
const RULES = {
  model: MODEL,
  tools: ANY,
  instructions: ANY,
  output: ANY,
  maxSteps: wholeNumber(1),
  window: [(value) => isCount(value) || isRecord(value), `${A_COUNT}, or { tokens }`],
  prepareStep: FUNCTION,
  name: ANY,
  keepThreads: milliseconds(1, Infinity, "milliseconds, or Infinity"),
  onEvent: ANY,
} satisfies Record<keyof AgentOptions, Rule>;

/** Stores take a date, so for ever is a hundred years. */
const FOR_EVER = 36_500 * DAY;

export function settingsOf(options: AgentOptions<Values>): AgentSettings {
  if (!MODEL[0](options?.model)) throw new SetupError(`agent() needs a "model": ${MODEL[1]}.`);
  checkValues("agent()", options, RULES);
  warnOfUnknownOptions("agent()", options, Object.keys(RULES));
  const { model, tools, instructions, output, prepareStep, name, onEvent } = options;
  const { maxSteps = 20, window = Infinity, keepThreads = 90 * DAY } = options;
  if (typeof window === "object") {
    checkOptions(
      'The "window" of agent()',
      { ...window, tokens: window.tokens ?? 0 },
      { tokens: wholeNumber(1), summarize: MODEL, count: FUNCTION },
    );
  }
  const box = requireInventory(tools, 'The "tools" of agent()');
  return {
    model,
    box: output === undefined ? box : withFinalAnswer(box, output),
    instructions,
    hasOutput: output !== undefined,
    maxSteps,
    window,
    prepareStep,
    name,
    keepThreads: Math.min(keepThreads, FOR_EVER),
    isKeepChosen: options.keepThreads !== undefined,
    listeners: union(onEvent ? [onEvent] : [], box.surroundings.listeners),
  };
}
