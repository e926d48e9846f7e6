import { throwIfForHost } from "../pipeline/deliver.js";
import { abortedOf } from "../pipeline/waiting.js";
import { uniqueId } from "../protocol/ids.js";
import type { ModelReply } from "../protocol/model.js";
import type { ToolResult } from "../protocol/result.js";
import type { RunStatus } from "../protocol/run.js";
import { directOf, prepareTurn, runTurn } from "./act.js";
import { announce, type Driver, type Step } from "./driver.js";
import { askModel, requestOf } from "./think.js";

export type Ending = { status: RunStatus; error?: unknown };

/** Thinks and acts in turn until the run ends or pauses. It throws only what is the host's to handle. */
export async function loop(driver: Driver): Promise<Ending> {
  for (;;) {
    const ending = endingOf(driver) ?? (await takeStep(driver));
    if (ending) return ending;
  }
}

/** Why the run goes no further, if it does not. Read from the history, so that a resumed run decides the same. */
function endingOf({ run, agent, lineage, repeats }: Driver): Ending | undefined {
  const { reply, direct, step, isOpen } = run.history;
  if (isOpen) return undefined;
  if (reply?.finish === "refused") return { status: "refused" };
  if (reply?.calls.length === 0) return { status: reply.finish === "stop" ? "done" : "truncated" };
  if (direct) return { status: "done" };
  if (abortedOf(lineage.signals)) return { status: "aborted" };
  if (repeats.error) return { status: "failed", error: repeats.error };
  return step >= agent.maxSteps ? { status: "max_steps" } : undefined;
}

async function takeStep(driver: Driver): Promise<Ending | undefined> {
  const { history } = driver.run;
  // A reply that was stored before a pause or a crash is not asked for again.
  const isResumed = history.isOpen;
  const step: Step = {
    id: uniqueId(),
    step: isResumed ? history.step : history.step + 1,
    reply: undefined,
    modelDuration: 0,
  };
  announce(driver.lineage, { type: "step_start", id: step.id, step: step.step });
  try {
    const ending = isResumed ? undefined : await think(driver, step);
    return ending ?? (history.isOpen ? await act(driver, step, isResumed) : undefined);
  } finally {
    announce(driver.lineage, {
      type: "step_end",
      id: step.id,
      step: step.step,
      reply: step.reply,
      modelDuration: step.modelDuration,
    });
  }
}

async function think(driver: Driver, step: Step): Promise<Ending | undefined> {
  const request = requestOf(driver);
  try {
    step.reply = await askModel(driver, step, request);
    await driver.run.commit({ type: "reply", reply: step.reply });
    return undefined;
  } catch (error) {
    return abortedOf(driver.lineage.signals) ? { status: "aborted" } : { status: "failed", error };
  }
}

async function act(driver: Driver, step: Step, isResumed: boolean): Promise<Ending | undefined> {
  const { run, repeats } = driver;
  const turn = prepareTurn(driver, step.id, isResumed);
  const results = await runTurn(driver, turn);
  const ending = await storeResults(driver, results);
  for (const [position, { call }] of turn.entries()) if (call) throwIfForHost(call, results[position] as ToolResult);
  repeats.count((run.history.reply as ModelReply).calls, results);
  return ending ?? (run.history.isOpen ? { status: "paused" } : undefined);
}

async function storeResults(driver: Driver, results: ToolResult[]): Promise<Ending | undefined> {
  const { run } = driver;
  try {
    const saving = run.saveChanges();
    const noting = run.note({ type: "results", results, direct: directOf(driver, results) });
    await (saving ? Promise.all([saving, noting]) : noting);
    return undefined;
  } catch (error) {
    return { status: "failed", error };
  }
}
