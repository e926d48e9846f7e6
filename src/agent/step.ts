// What goes into one request to the model, and what is stored of its reply.
import { allValues } from "../context/injection.js";
import { compiledOf } from "../pipeline/find-tool.js";
import type { CompiledTool, Lineage } from "../pipeline/frame.js";
import { ancestorsOf } from "../pipeline/lineage.js";
import { findTarget } from "../pipeline/prepare.js";
import { checkOptions, hintFor, type Rules, TEXT } from "../protocol/check-options.js";
import { SetupError } from "../protocol/errors.js";
import { isRecord } from "../protocol/json.js";
import type { Model, ModelReply, ModelRequest, Usage } from "../protocol/model.js";
import { within } from "../protocol/waiting.js";
import { type Inventory, inventory, inventoryOf } from "../toolbox/inventory.js";
import { askModel } from "./ask-model.js";
import { cutToward, nextCut } from "./cut.js";
import type { Driver } from "./driver.js";
import type { ReplyEntry } from "./entries.js";
import { FINAL_ANSWER } from "./final-answer.js";
import { Prompt } from "./prompt.js";
import { MODEL } from "./settings.js";
import type { StepChoices, TokenWindow } from "./types.js";

/** `box` holds the tools that the step may call. */
export type Step = { model: Model; request: Omit<ModelRequest, "signal" | "onDelta">; box: Inventory };

/** Whether anything must be awaited before the request can be made. */
export function needsPreparing({ agent, run }: Driver): boolean {
  return agent.prepareStep !== undefined || typeof agent.window === "object" || run.history.skipped > 0;
}

/** Brings the window up to date, and asks the host what is different about this step. */
export async function prepare(driver: Driver): Promise<StepChoices | undefined> {
  const { agent, plan, run, context, lineage } = driver;
  const { history, window } = run;
  if (window.start() < history.skipped) await plan.loadFrom?.(window.start());
  if (typeof agent.window === "object") await moveCut(driver, agent.window);
  const choices = agent.prepareStep?.({
    step: history.step + 1,
    messages: [...window.messages()],
    usage: { ...history.usage },
    totalUsage: run.totalUsage(),
    context: allValues(agent.box.provided, context),
  });
  return (await within(choices, lineage.signals, Infinity)) ?? undefined;
}

async function moveCut({ run, lineage }: Driver, window: TokenWindow): Promise<void> {
  const goal = nextCut(window, run.history) ?? 0;
  while (run.history.cut.start < goal) {
    let usage: Usage | undefined;
    const cut = await cutToward(goal, window, run.history, async (request) => {
      // Listeners would take a summary's words for the agent's.
      const reply = await askModel(window.summarize as Model, request, { ...lineage, listeners: [] }, "");
      chargeRunsAbove(lineage, (usage = reply.usage));
      return reply;
    });
    await run.commit({ type: "cut", cut, usage });
  }
}

/** Adds to the `totalUsage` of every run that this one is nested in. */
export function chargeRunsAbove({ above }: Lineage, usage: Usage | undefined): void {
  if (!above || !usage) return;
  const runs = new Set([above.frame, ...ancestorsOf(above.frame)].map(({ entrance }) => entrance.run));
  for (const run of runs) run?.addUsage(usage);
}

const CHOICE_RULES: Rules = {
  model: MODEL,
  instructions: TEXT,
  tools: [
    (value) => Array.isArray(value) || inventoryOf(value) !== undefined,
    "a list of tools or their names, or a toolbox",
  ],
  toolChoice: [
    (value) =>
      isRecord(value) ? typeof value.name === "string" : ["auto", "none", "required"].includes(value as string),
    '"auto", "none", "required" or { name }',
  ],
};

export function stepOf({ agent, run, prompt, context }: Driver, choices: StepChoices | undefined): Step {
  const { offered } = run.current;
  const messages = run.window.messages();
  const hidden = run.window.hidden();
  if (!choices) {
    const { system, tools } = prompt.build(offered, hidden);
    return { model: agent.model, request: { system, messages, tools }, box: agent.box };
  }

  checkOptions("The result of prepareStep()", choices, CHOICE_RULES);
  const { model = agent.model, instructions = agent.instructions, tools, toolChoice } = choices;
  const names = tools && namesOf(agent.box, tools);
  const box = names ? narrowed(agent.box, names) : agent.box;
  // A deferred tool that the host names is offered without a search.
  const named = [
    ...(Array.isArray(tools) ? (names as string[]) : []),
    ...(isRecord(toolChoice) ? [toolChoice.name] : []),
  ];
  const built = new Prompt(box, instructions, context).build([...new Set([...offered, ...named])], hidden);
  return { model, request: { ...built, messages, toolChoice }, box };
}

/** A step only chooses among the agent's tools. Taking another tool by its name would drop that tool's own options. */
function namesOf(box: Inventory, chosen: NonNullable<StepChoices["tools"]>): string[] {
  function nameOf(tool: CompiledTool, likelyName: string): string {
    const entry = box.entries.get(likelyName)?.tool === tool ? box.entries.get(likelyName) : box.entryOfTool.get(tool);
    if (entry) return entry.spec.name;
    throw new SetupError(
      `prepareStep() chose a tool "${likelyName}" that is not one of the agent's. Put every tool in the agent's toolbox, and choose among those.`,
    );
  }
  const entries = inventoryOf(chosen)?.entries;
  if (entries) return Array.from(entries, ([name, { tool }]) => nameOf(tool, name));
  return (chosen as unknown[]).map((each) => {
    const tool = compiledOf(each);
    return tool ? nameOf(tool, tool.spec.name) : (each as string);
  });
}

function narrowed(box: Inventory, names: Iterable<string>): Inventory {
  const kept = new Set(names);
  for (const name of kept) {
    if (box.entries.has(name)) continue;
    const hint = hintFor(String(name), [...box.entries.keys()]);
    throw new SetupError(
      `prepareStep() chose the tool ${JSON.stringify(name)}, which the agent's toolbox lacks. ${hint}`,
    );
  }
  return inventory(
    [...box.entries.values()].filter(({ spec }) => kept.has(spec.name) || spec.name === FINAL_ANSWER),
    box,
  );
}

export function entryOfReply({ agent, run, context, lineage }: Driver, { box }: Step, reply: ModelReply): ReplyEntry {
  const { calls, finish } = reply;
  const entry: ReplyEntry = { type: "reply", reply };
  const told = lineage.untrusted.filter((name) => !run.history.untrusted.includes(name));
  if (told.length > 0) entry.untrusted = told;
  if (agent.hasOutput && calls.length === 0 && finish === "stop" && !run.history.isWaiting) entry.isAskedAgain = true;
  if (box !== agent.box) {
    const names = calls.map((call) => findTarget(agent.box, call, context).entry.spec.name);
    entry.barred = names.flatMap((name, position) => (box.entries.has(name) ? [] : position));
  }
  return entry;
}
