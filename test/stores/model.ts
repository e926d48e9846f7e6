import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import type { Store, ToolResult } from "toolhaft";
import { expect, vi } from "vitest";
import { intercept } from "./intercept.js";
import { caller, type Ending, ENDINGS, LARGE, outcomeOf, till } from "./till.js";

/** The lease that the store under test must have. */
export const LEASE = 4;
const EXPIRY = 24 * 3_600_000;
// Fewer than would take a paused record past its week.
const MOST_EXPIRIES = 5;

/** "lost" is a write that never reaches the store, and "unheard" one that commits but reports a failure. */
const FAULTS = ["down", "claim lost", "claim unheard", "record lost", "record unheard"] as const;
type Fault = (typeof FAULTS)[number] | undefined;

const anyFault = fc.oneof({ arbitrary: fc.constant(undefined), weight: 2 }, fc.constantFrom(...FAULTS));
const anySlot = fc.record({ user: fc.constantFrom("ann", "ann", "bo"), key: fc.constantFrom("a", "a", "b") });
const attempt = { slot: anySlot, ending: fc.constantFrom("pays", ...ENDINGS), fault: anyFault };
const anyMove = fc.oneof(
  {
    arbitrary: fc.record({ do: fc.constant("execute"), amount: fc.constantFrom(5, LARGE, LARGE), ...attempt }),
    weight: 4,
  },
  {
    arbitrary: fc.record({ do: fc.constant("resume"), byStranger: fc.constantFrom(false, false, true), ...attempt }),
    weight: 4,
  },
  {
    arbitrary: fc.record({ do: fc.constant("decide"), slot: anySlot, approved: fc.constantFrom(true, true, false) }),
    weight: 4,
  },
  { arbitrary: fc.record({ do: fc.constant("settle"), slot: anySlot, happened: fc.boolean() }), weight: 2 },
  fc.record({ do: fc.constant("expire"), slot: anySlot }),
);
type Move = typeof anyMove extends fc.Arbitrary<infer Value> ? Value : never;

/** All that the design says should be known of one actor's key. It is free while `amount` is undefined. */
type Key = { amount?: number; outcome?: string; approval?: { id?: string; approved?: boolean; expired?: boolean } };

const OUTCOMES = { pays: "ok", declines: "tool_error", breaks: "outcome_unknown", aborts: "outcome_unknown" };

/** What a call should give and whether it should start. Brings `key` up to date. */
function predict(key: Key, amount: number, ending: Ending, fault: Fault): { outcome: string; starts: number } {
  const without = (outcome: string): ReturnType<typeof predict> => ({ outcome, starts: 0 });
  // With no way to read the key's record, the write may have been made under it.
  if (fault === "down") return without("outcome_unknown");
  const hasStarted = key.amount === amount && key.outcome !== undefined && key.outcome !== "denied";
  if (ending === "early") return without(hasStarted ? "outcome_unknown" : "aborted");
  if ((key.amount ?? amount) !== amount) return without("key_conflict");
  if (key.outcome) return without(key.outcome);
  if (amount >= LARGE) {
    key.amount = amount;
    const { approved, expired } = (key.approval ??= {});
    if (approved === false || expired) return without((key.outcome = "denied"));
    if (!approved) return without("pending");
  }
  if (fault?.startsWith("claim")) return without("unexpected_error");
  key.amount = amount;
  key.outcome = fault === "record lost" ? "outcome_unknown" : OUTCOMES[ending];
  return { outcome: OUTCOMES[ending], starts: 1 };
}

/** Plays seeded random moves against a toolbox on the store, and compares every answer with the model's. */
export async function checkAgainstModel(store: Store, numRuns: number): Promise<void> {
  const seen = new Set<string>();
  const realNow = Date.now;
  let skipped = 0;
  using _clock = vi.spyOn(Date, "now").mockImplementation(() => realNow() + skipped);

  const property = fc.asyncProperty(fc.array(anyMove, { maxLength: 30, size: "max" }), async (moves) => {
    const game = new Game(store, seen);
    let expiries = 0;
    for (const move of moves) {
      if (move.do !== "expire") await game.play(move);
      else if (expiries++ < MOST_EXPIRIES) {
        skipped += EXPIRY;
        for (const { approval } of game.keys.values()) if (approval) approval.expired = true;
      }
    }
    await game.compareApprovals();
  });
  await fc.assert(property, { seed: 5, numRuns });
  const everyOutcome = ["aborted", "denied", "key_conflict", "ok", "outcome_unknown", "pending", "tool_error"];
  expect([...seen].sort()).toEqual([...everyOutcome, "unexpected_error"]);
}

class Game {
  readonly keys = new Map<string, Key>();
  // Actors of its own, since games share the store.
  readonly #name = crypto.randomUUID();
  readonly #seen: Set<string>;
  readonly #box: ReturnType<typeof till>;
  readonly #underWay = new Set<Promise<unknown>>();
  #fault: Fault;
  #starts = 0;

  constructor(store: Store, seen: Set<string>) {
    this.#seen = seen;
    this.#box = till(intercept(store, (step, perform) => this.#withFault(step, perform)));
  }

  async play(move: Exclude<Move, { do: "expire" }>): Promise<void> {
    const user = `${this.#name} ${move.slot.user}`;
    const name = `${move.slot.user} ${move.slot.key}`;
    const key = this.keys.get(name) ?? {};
    this.keys.set(name, key);
    const id = key.approval?.id;

    if (move.do === "execute") {
      const call = { id: "call", name: "refund", arguments: { amount: move.amount } };
      await this.#call(key, move.amount, move, user, (options) =>
        this.#box.execute(call, { ...options, key: move.slot.key }),
      );
    } else if (move.do === "resume" && id) {
      if (move.byStranger)
        await expect(
          this.#box.resume(
            id,
            caller("stranger", "pays", () => {}),
          ),
        ).rejects.toThrow();
      else if (move.fault !== "down")
        await this.#call(key, LARGE, move, user, (options) => this.#box.resume(id, options));
    } else if (move.do === "decide" && id) {
      const isOpen = key.approval!.approved === undefined && !key.approval!.expired;
      const decided = await this.#box.decide(id, { approved: move.approved }).then(
        () => true,
        () => false,
      );
      expect(decided).toBe(isOpen);
      if (isOpen) key.approval!.approved = move.approved;
    } else if (move.do === "settle") {
      await this.#settle(user, move.slot.user, move.happened);
    }
  }

  async compareApprovals(): Promise<void> {
    const listed = (await this.#box.approvals()).filter(({ actor }) => actor.startsWith(this.#name));
    const open = [...this.keys.values()].flatMap(({ approval }) =>
      approval && approval.approved === undefined && !approval.expired ? [approval.id] : [],
    );
    expect(new Set(listed.map(({ id }) => id))).toEqual(new Set(open));
  }

  async #call(
    key: Key,
    amount: number,
    { ending, fault }: { ending: Ending; fault: Fault },
    user: string,
    start: (options: ReturnType<typeof caller>) => Promise<ToolResult>,
  ): Promise<void> {
    this.#starts = 0;
    this.#fault = fault;
    const result = await start(caller(user, ending, () => this.#starts++));
    // A claim that failed is given up in the background.
    do await Promise.allSettled(this.#underWay);
    while (await new Promise((resolve) => setImmediate(() => resolve(this.#underWay.size))));
    this.#fault = undefined;

    expect({ outcome: outcomeOf(result), starts: this.#starts }).toEqual(predict(key, amount, ending, fault));
    if (result.status === "pending") expect(result.approval.id).toBe((key.approval!.id ??= result.approval.id));
    this.#seen.add(outcomeOf(result));
  }

  /** Settles all of one actor's unknown outcomes. */
  async #settle(actor: string, user: string, happened: boolean): Promise<void> {
    const unknown = [...this.keys].filter(
      ([name, { outcome }]) => name.startsWith(user) && outcome === "outcome_unknown",
    );
    if (unknown.length > 0) await sleep(2 * LEASE);
    const listed = (await this.#box.unknownOutcomes()).filter((outcome) => outcome.actor === actor);
    expect(listed).toHaveLength(unknown.length);
    for (const { id } of listed) await this.#box.settle(id, { happened });
    for (const [, key] of unknown) {
      key.outcome = happened ? "ok" : undefined;
      if (!happened && !key.approval) key.amount = undefined;
    }
  }

  async #withFault<T>(step: string, perform: () => Promise<T>): Promise<T> {
    const stage = step === "put running" ? "claim" : step.startsWith("put") && this.#starts > 0 ? "record" : "other";
    const fault = this.#fault;
    if (fault === "down" || fault === `${stage} lost`) throw new Error("The store is down.");
    const operation = perform();
    this.#underWay.add(operation);
    const answer = await operation.finally(() => this.#underWay.delete(operation));
    if (fault === `${stage} unheard`) throw new Error("The store's reply was lost.");
    return answer;
  }
}
