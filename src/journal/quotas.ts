import { SetupError } from "../protocol/errors.js";
import type { Quota } from "../protocol/policy.js";
import type { Store } from "../protocol/store.js";
import { type Patience, RecordHandle } from "./handle.js";
import { deriveKey } from "./keys.js";
import type { QuotaRecord } from "./records.js";
import { SURE_RETENTION } from "./waiting-calls.js";

/** The count of one quota for one actor, or whoever `per` names. Its record holds neither name. */
export class QuotaCount {
  readonly #handle: RecordHandle<QuotaRecord>;

  constructor(
    store: Store,
    readonly quota: Pick<Quota, "name" | "limit" | "every">,
    per: string,
    patience: Patience,
  ) {
    if (!store.find && quota.every > SURE_RETENTION) {
      throw new SetupError(
        `Quota "${quota.name}" has a window of more than 7 days, and this store may clear its count sooner. Shorten "every", or give the store a find() method.`,
      );
    }
    this.#handle = new RecordHandle(store, deriveKey("quota", quota.name, quota.every, per), patience);
  }

  get key(): string {
    return this.#handle.key;
  }

  /** Adds the cost, unless that would pass the limit. Either way it gives the end of the window. */
  async charge(cost: number): Promise<{ isCharged: boolean; endsAt: number }> {
    const { limit, every } = this.quota;
    for (;;) {
      const stored = (await this.#handle.read())?.record;
      const ownEnd = (Math.floor(Date.now() / every) + 1) * every;
      // A process whose clock is behind counts in the window that another has opened, and never reopens an old one.
      const { used, endsAt } = stored && stored.endsAt >= ownEnd ? stored : { used: 0, endsAt: ownEnd };
      if (sum(used, cost) > limit) return { isCharged: false, endsAt };
      if (cost === 0 || (await this.#write(sum(used, cost), endsAt))) return { isCharged: true, endsAt };
    }
  }

  /** Takes back the charge of a call that did not start after all. */
  async refund(cost: number, endsAt: number): Promise<void> {
    for (;;) {
      const stored = (await this.#handle.read())?.record;
      if (stored?.endsAt !== endsAt || (await this.#write(Math.max(sum(stored.used, -cost), 0), endsAt))) return;
    }
  }

  /** As a waiting record, which no amount of traffic pushes out of a store. */
  #write(used: number, endsAt: number): Promise<boolean> {
    return this.#handle.write({ state: "waiting", record: { kind: "quota", used, endsAt, keepUntil: endsAt } });
  }
}

/** Rounded, so that 0.1 and 0.2 fit a limit of 0.3. */
function sum(a: number, b: number): number {
  return Number.isInteger(a) && Number.isInteger(b) ? a + b : Number((a + b).toPrecision(15));
}
