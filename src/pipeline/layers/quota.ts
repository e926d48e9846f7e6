import { QuotaCount } from "../../journal/quotas.js";
import { SetupError } from "../../protocol/errors.js";
import type { Quota } from "../../protocol/policy.js";
import { synchronous } from "../../protocol/synchronous.js";
import { ignore, within } from "../../protocol/waiting.js";
import { requireActor } from "../actor.js";
import { isFirstStart } from "../earlier.js";
import type { Catalog, Entry, Frame, Layer, Next } from "../frame.js";
import { contextOf, ownerOf } from "../guards.js";
import { Hold } from "../locks.js";
import type { Outcome } from "../outcome.js";
import { inputToJudge } from "../policy.js";
import { patienceOf } from "../render.js";
import { deniedForNow } from "../results.js";

/** Charges a call to its quotas just before it starts. A crash after the charge loses that much, and never adds any. */
export const chargeQuotas: Layer = {
  run: (frame, next) =>
    frame.guards?.quotas.length && !frame.tool.onlyNests && isFirstStart(frame) ? charged(frame, next) : next(frame),
};

/** A quota knows a tool by the name that it has in any toolbox around it. */
export function covers({ tools }: Pick<Quota, "tools">, { spec, prefixes }: Entry): boolean {
  return !tools || tools.some((name) => name === spec.name || prefixes.some((prefix) => prefix + name === spec.name));
}

async function charged(frame: Frame, next: Next): Promise<Outcome> {
  const charges = (frame.guards?.quotas ?? [])
    .filter((quota) => covers(quota, frame.entry))
    .map((quota) => chargeFor(frame, quota));
  const refunds: (() => Promise<void>)[] = [];
  let hasStarted = false;
  try {
    for (const { count, cost } of charges) {
      const { name, limit } = count.quota;
      if (typeof cost !== "number" || !Number.isFinite(cost) || cost < 0)
        return deniedForNow(frame, `It has no valid cost under the quota "${name}".`);
      if (cost > limit)
        return deniedForNow(frame, `It costs more than the whole of the quota "${name}", so waiting will not help.`);
      const { isCharged, endsAt } = await inTurn(frame, count, () => count.charge(cost));
      if (!isCharged)
        return deniedForNow(
          frame,
          `It would pass the quota "${name}". Try again after ${new Date(endsAt).toISOString()}.`,
        );
      refunds.push(() => count.refund(cost, endsAt));
    }
    const outcome = await next(frame);
    // A worker may pause a queued call before it starts, and it is charged when it is sent again.
    hasStarted =
      outcome.kind === "paused" && frame.tool.remote
        ? !isFirstStart({ ...frame, gate: undefined })
        : outcome.kind !== "refused";
    return outcome;
  } finally {
    if (!hasStarted) await Promise.all(refunds.map((refund) => refund().catch(ignore)));
  }
}

function chargeFor(frame: Frame, quota: Quota<never>): { count: QuotaCount; cost: unknown } {
  const owner = ownerOf(frame, "quotas", quota);
  const purpose = `The quota "${quota.name}"`;
  const per: unknown = quota.per
    ? synchronous(quota.per(contextOf(owner) as never), "per")
    : requireActor(frame, purpose);
  if (typeof per !== "number" && (typeof per !== "string" || per === "")) {
    throw new SetupError(
      `${purpose} needs its "per" to return a non-empty string. Check that { context } holds what it reads.`,
    );
  }
  const patience = { signals: frame.lineage.signals, timeout: patienceOf(frame) };
  return {
    count: new QuotaCount((owner.catalog as Catalog).store, quota, String(per), patience),
    cost: quota.cost ? synchronous(quota.cost(inputToJudge(frame) as never), "cost") : 1,
  };
}

/** The calls of one process take turns, or each round of compare-and-set would have one winner among all of them. */
async function inTurn<T>(frame: Frame, { key }: QuotaCount, work: () => Promise<T>): Promise<T> {
  const turn = new Hold(key, `quota ${key}`);
  try {
    await within(turn.admitted, frame.lineage.signals, patienceOf(frame), "its quota, so it did not run");
    return await work();
  } finally {
    turn.release();
  }
}
