// What a call needs before it may start: the tool's own approval rule, and the toolbox's policy.
import type { PauseRequest } from "../journal/pauses.js";
import type { ApprovalSource } from "../protocol/approval.js";
import { ANY, checkOptions, EXPIRES_IN, oneOf, TEXT } from "../protocol/check-options.js";
import { copyData } from "../protocol/copy.js";
import { SetupError } from "../protocol/errors.js";
import { DAY } from "../protocol/pause.js";
import type { PolicyRule, Verdict } from "../protocol/policy.js";
import { synchronous } from "../protocol/synchronous.js";
import { within } from "../protocol/waiting.js";
import { requireActor } from "./actor.js";
import type { Frame } from "./frame.js";
import { contextOf, ownerOf } from "./guards.js";
import { injectedForRule } from "./injected.js";
import { patienceOf } from "./render.js";

/** What approval must be asked with. */
export type Demand = Pick<PauseRequest, "message" | "from" | "expiresIn" | "outlivesExpiry">;

/** A denial wins over a demand for approval. With neither, the call may start. */
export type Judgement = { readonly denial?: string; readonly demand?: Demand };

/** The input as the function will have it, for a rule to judge. A rule that changes it changes only its own copy. */
export function inputToJudge({ tool, parsed }: Frame): unknown {
  return copyData(tool.asReceived ? tool.asReceived(parsed) : parsed, new Map());
}

function bounded<T>(frame: Frame, answer: T | Promise<T>, what: string): Promise<T> {
  return within(answer, frame.lineage.signals, patienceOf(frame), `${what}, so it did not run`);
}

/** Asks the toolbox's rules, and then the tool's own, which they cannot waive. */
export async function judge(frame: Frame): Promise<Judgement> {
  const { denial, demand } = frame.guards ? await judgeByPolicy(frame) : ({} as Judgement);
  return denial === undefined ? { demand: stricter(await ownDemandOf(frame), demand) } : { denial };
}

async function ownDemandOf(frame: Frame): Promise<Demand | undefined> {
  if (!frame.tool.approval) return undefined;
  const { when, message, ...demand } = frame.tool.approval;
  const [input, injected] = [inputToJudge(frame), injectedForRule(frame)];
  // A rule that forgot to return must not wave the call through.
  if ((await bounded(frame, when(input, injected), "its approval rule")) === false) return undefined;
  return {
    ...demand,
    message: typeof message === "function" ? synchronous(message(input, injected), "message", frame.name) : message,
  };
}

export async function judgeByPolicy(frame: Frame): Promise<Judgement> {
  let demand: Demand | undefined;
  for (const rule of frame.tool.onlyNests ? [] : (frame.guards?.policy ?? [])) {
    const verdict = await verdictOf(frame, rule);
    if (!verdict) continue;
    if ("deny" in verdict) return { denial: verdict.deny };
    const { ask: message, from = "reviewer", expiresIn } = verdict;
    demand = stricter(demand, { message, from, expiresIn, outlivesExpiry: true });
  }
  return { demand };
}

const ASK_RULES = { ask: TEXT, from: oneOf("reviewer", "caller"), expiresIn: EXPIRES_IN };

async function verdictOf(frame: Frame, rule: PolicyRule<never>): Promise<Verdict> {
  const { name, tool, lineage } = frame;
  const call = {
    name,
    input: inputToJudge(frame),
    effect: tool.effect,
    tags: lineage.tags,
    // Only a rule that reads the actor needs the toolbox to have one.
    get actor(): string {
      return requireActor(frame, "A policy rule");
    },
    context: contextOf(ownerOf(frame, "policy", rule)) as never,
    untrusted: [...lineage.untrusted],
  };
  const verdict: unknown = await bounded(frame, rule(call), "a policy rule");
  if (verdict === undefined || verdict === null) return undefined;
  const { deny, ask } = verdict as { deny?: unknown; ask?: unknown };
  if (typeof deny === "string") return { deny };
  // `false` or a misspelt field may have been meant as a denial.
  if (typeof ask !== "string" || deny !== undefined) {
    throw new SetupError(
      `A policy rule must return nothing, { ask: message } or { deny: reason }, and did not for "${name}".`,
    );
  }
  checkOptions("A policy rule's verdict", verdict, { ...ASK_RULES, deny: ANY });
  return { ...(verdict as { ask: string }) };
}

/** A demand that names no source lets a framework's caller approve, but not a chat's. */
const SOURCES: readonly (ApprovalSource | undefined)[] = ["caller", undefined, "reviewer"];

/** Whether an approval from this source also meets the demand. */
export function meets(from: ApprovalSource | undefined, demand: Demand): boolean {
  return SOURCES.indexOf(from) >= SOURCES.indexOf(demand.from);
}

function stricter(a: Demand | undefined, b: Demand | undefined): Demand | undefined {
  if (!a || !b) return a ?? b;
  return {
    message: [...new Set([a.message, b.message])].filter(Boolean).join("\n") || undefined,
    from: meets(a.from, b) ? a.from : b.from,
    expiresIn: Math.min(a.expiresIn ?? DAY, b.expiresIn ?? DAY),
    outlivesExpiry: a.outlivesExpiry && b.outlivesExpiry,
  };
}
