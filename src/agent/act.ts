import type { Call } from "../pipeline/call.js";
import { LINEAGE, type Parent } from "../pipeline/lineage.js";
import { runCallThen } from "../pipeline/pipeline.js";
import { checkNeeds, prepareCall } from "../pipeline/prepare.js";
import { failure } from "../pipeline/results.js";
import type { ModelReply } from "../protocol/model.js";
import type { ToolResult } from "../protocol/result.js";
import type { Driver } from "./driver.js";

/** For each call of the latest reply: the call ready to start, or the final result that it had before a pause. */
export type Turn = readonly ({ call: Call; result?: undefined } | { call?: undefined; result: ToolResult })[];

export function prepareTurn(
  { agent, run, context, lineage, keying }: Driver,
  stepId: string,
  isResumed: boolean,
): Turn {
  const { step, partial, reply } = run.history;
  const { calls, finish } = reply as ModelReply;
  const parent: Parent = { id: stepId, [LINEAGE]: { ...lineage, parentId: stepId } };
  const options = { context, parent };
  return calls.map((request, position) => {
    const result = partial[position];
    if (result && result.status !== "pending") return { result };
    const call = prepareCall(agent.box, request, options);
    if (finish === "refused")
      call.refusal = () => failure(call, "aborted", `The reply was refused, so "${call.name}" did not run.`);
    call.link = run;
    call.resumed = isResumed;
    keying(call, step, position);
    // Unless the last driver left this call paused, it may have started it before it was lost.
    if (isResumed && call.keyed && !(result && run.wasPaused)) call.mayHaveRun = true;
    return { call: checkNeeds(call) };
  });
}

/** Runs the turn's calls at once, and gives the results in call order. */
export async function runTurn({ run }: Driver, turn: Turn): Promise<ToolResult[]> {
  const soFar = turn.flatMap(({ result }) => result ?? []);
  run.stepResults = soFar;
  const arrive = (_call: Call, result: ToolResult): ToolResult => {
    if (result.status !== "pending") soFar.push(result);
    return result;
  };
  const running = turn.map(({ call, result }) => (call ? runCallThen(call, arrive) : result));
  const results = [];
  for (const result of running) results.push(await result);
  return results;
}

/** The position of the first result that ends the run. */
export function directOf({ agent }: Driver, results: readonly ToolResult[]): number | undefined {
  const position = results.findIndex(
    ({ status, name }) => status === "ok" && agent.box.entries.get(name)?.tool.returnDirect,
  );
  return position < 0 ? undefined : position;
}
