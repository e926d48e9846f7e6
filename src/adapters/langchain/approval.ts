import { allPausesAt, type Call, type Catalog, decideIn } from "../../core.js";
import type { Decision } from "../../protocol/approval.js";
import { SetupError } from "../../protocol/errors.js";
import { isRecord } from "../../protocol/json.js";
import type { ToolResult } from "../../protocol/result.js";
import type { Pause } from "../../protocol/pause.js";
import { actorOfPause, anotherActor } from "../framework/approval.js";
import { runInFramework } from "../framework/bridge.js";
import { importLangGraph } from "./sdk.js";

/**
 * Runs a keyed call, and turns each of its pauses into an interrupt. LangGraph resumes by entering the node again, so
 * every approval of the call is asked again, decided or not, to keep later answers in their places.
 */
export async function runWithInterrupts(prepare: () => Call, turn: Promise<unknown>): Promise<ToolResult> {
  let asked = 0;
  let paused: ToolResult | undefined;
  for (;;) {
    const call = prepare();
    const unasked = (await approvalsOf(call)).slice(asked);
    // Middleware made this pause up, so no answer can end it.
    if (paused && unasked.length === 0) return paused;
    for (const approval of unasked) {
      await turn;
      await record(call, approval, await ask(call, approval));
      asked++;
    }
    const result = await runInFramework(call);
    if (result.status !== "pending") return result;
    paused = result;
  }
}

async function approvalsOf(call: Call): Promise<Pause[]> {
  const { handle } = call;
  // If the store cannot be read, the pipeline finds that too, and knows how to report it.
  const pauses = handle ? await allPausesAt(handle.store, handle.key, handle.patience).catch(() => []) : [];
  if (pauses.some(({ actor }) => actor !== actorOfPause(call))) throw anotherActor(call);
  return pauses.filter(({ kind, from }) => kind === "approval" && from !== "reviewer");
}

/** The interrupt has the shape of those of LangChain's own middleware, so the same interfaces can show it. */
async function ask({ callId }: Call, { name, input }: Pause): Promise<Decision> {
  const { interrupt } = await importLangGraph("An approval");
  const description = `The call to "${name}" needs approval. Resume with { type: "approve" } or { type: "reject" }.`;
  for (;;) {
    const decision = decisionOf(
      interrupt({ type: "tool_approval", tool_call_id: callId, name, args: input, description }),
    );
    if (decision) return decision;
  }
}

function decisionOf(answer: unknown): Decision | undefined {
  if (typeof answer === "boolean") return { approved: answer };
  if (!isRecord(answer)) return undefined;
  const { decisions, type, approved, by, reason = answer.message } = answer;
  if (Array.isArray(decisions)) return decisions.length === 1 ? decisionOf(decisions[0]) : undefined;
  const details = { ...(typeof by === "string" && { by }), ...(typeof reason === "string" && { reason }) };
  if (type === "approve" || type === "reject") return { approved: type === "approve", ...details };
  return type === undefined && typeof approved === "boolean" ? { approved, ...details } : undefined;
}

async function record(call: Call, { id }: Pause, decision: Decision): Promise<void> {
  try {
    await decideIn(call.catalog as Catalog, id, decision);
  } catch (cause) {
    // It was decided before, or has expired, and that stands.
    if (cause instanceof SetupError) return;
    throw new Error(`The decision on "${call.name}" could not be stored, so it did not run.`, { cause });
  }
}
