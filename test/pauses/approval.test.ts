import { SetupError, tool, type ToolOptions } from "toolhaft";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { DAY, enter, ENTRIES, only } from "./entries.js";
import { pass } from "./tools.js";

const input = z.object({
  amount: z
    .number()
    .positive()
    .refine((amount) => amount !== 13),
  currency: z.string().default("EUR"),
});

function refundWith(approval: ToolOptions<z.output<typeof input>>["approval"], paid: string[] = []) {
  return tool({
    name: "refund",
    description: "Refunds.",
    input,
    approval,
    execute: ({ amount, currency }) => `Refund ${paid.push(`${amount} ${currency}`)}.`,
  });
}

describe.each(ENTRIES)("approval under %s", (way) => {
  test("the object form says when, why, from whom and for how long", async () => {
    const entry = enter(
      way,
      refundWith({
        when: ({ amount }) => amount > 50,
        from: "reviewer",
        expiresIn: 5 * DAY,
        message: ({ amount }) => `${amount}?`,
      }),
    );
    expect((await entry.start({ amount: 50 })).outcome).toBe("ok");
    const pause = only(await entry.start({ amount: 80 }));
    expect(pause).toMatchObject({
      kind: "approval",
      name: "refund",
      input: { amount: 80, currency: "EUR" },
      from: "reviewer",
      message: "80?",
      expiresAt: pause.at + 5 * DAY,
    });
    pass(4 * DAY);
    expect(await entry.box.approvals()).toMatchObject([{ id: pause.id }]);
  });

  test("a decision made in time outlives the expiry in the object form only", async () => {
    const entries = [{}, true].map((approval) => enter(way, refundWith(approval)));
    for (const { box, start } of entries) await box.decide(only(await start({ amount: 1 })).id, { approved: true });
    pass(3 * DAY);
    expect(await entries[0]!.resumeReady()).toMatchObject([{ outcome: "ok" }]);
    expect(await entries[1]!.resumeReady()).toMatchObject([{ outcome: "denied" }]);
  });

  test("an approval that nobody decides expires after 24 hours, and its call is denied", async () => {
    const entry = enter(way, refundWith({}));
    const pause = only(await entry.start({ amount: 1 }));
    pass(DAY);
    await expect(entry.box.decide(pause.id, { approved: true })).rejects.toThrow("expired");
    expect(await entry.resumeReady()).toMatchObject([{ outcome: "denied" }]);
    expect([await entry.resumeReady(), await entry.box.pauses({ state: "ready" })]).toEqual([[], []]);
  });

  test("an edit runs, both versions are kept, and the model is told", async () => {
    const paid: string[] = [];
    const entry = enter(way, refundWith(true, paid));
    const pause = only(await entry.start({ amount: 80 }));
    await entry.box.decide(pause.id, { approved: true, input: { amount: 60 }, by: "kim" });
    for (let round = 0; round < 2; round++) expect((await entry.resume(pause)).text).toMatch(/reviewer changed.*60/);
    expect(paid).toEqual(["60 EUR"]);
    expect(await entry.box.approval(pause.id)).toMatchObject({
      input: { amount: 80 },
      decision: { input: { amount: 60 }, by: "kim" },
    });
  });

  test("an approver may edit too", async () => {
    const paid: string[] = [];
    const approver = () => ({ approved: true, input: { amount: 60 } });
    expect((await enter(way, refundWith(true, paid)).start({ amount: 80 }, { approver })).text).toMatch(/changed.*60/);
    expect(paid).toEqual(["60 EUR"]);
  });

  test("an edit that changes nothing is not reported as a change", async () => {
    const entry = enter(way, refundWith(true));
    const pause = only(await entry.start({ amount: 80 }));
    await entry.box.decide(pause.id, { approved: true, input: pause.input });
    expect((await entry.resume(pause)).text).toBe("Refund 1.");
  });

  test.each([
    { input: { amount: -1 } },
    { input: {} },
    { input: null },
    { arguments: { amount: 1 } },
    { args: { amount: 1 } },
    { inptu: { amount: 1 } },
  ])("the decision %j throws at once, and decides nothing", async (fields) => {
    const entry = enter(way, refundWith(true));
    const pause = only(await entry.start({ amount: 80 }));
    await expect(entry.box.decide(pause.id, { approved: true, ...fields })).rejects.toThrow(SetupError);
    expect(await entry.box.pauses()).toEqual([pause]);
  });

  test.each([{ amount: 13 }, { amount: 1, amout: 2 }])(
    "the edit %j, which only Zod refuses, never runs",
    async (input) => {
      const paid: string[] = [];
      const entry = enter(way, refundWith(true, paid));
      const pause = only(await entry.start({ amount: 80 }));
      const deciding = entry.box.decide(pause.id, { approved: true, input });
      // The deciding toolbox does not hold a tool that is reached through another, so it has only the JSON Schema.
      if (way === "a bare call" || way === "an agent") await expect(deciding).rejects.toThrow("not valid");
      else expect((await deciding.then(() => entry.resume(pause))).outcome).not.toBe("ok");
      expect(paid).toEqual([]);
    },
  );
});

test.each([
  { expiresIn: 400 * DAY },
  { expiresIn: 0 },
  { from: "admin" },
  { expires: 5 },
  { when: "always" },
  { message: 1 },
])("approval: %j is refused when the tool is defined", (approval) =>
  expect(() => refundWith(approval as never)).toThrow(SetupError),
);
