import type { Locator, Page } from "playwright-core";
import { fromContext, tool, toolbox } from "toolhaft";
import { reviewHandler } from "toolhaft/http";
import { expect, test } from "vitest";
import { z } from "zod";
import { approvalIdOf, callOf } from "../../support/calls.js";
import { button, doubleClick, expectAccessible, shows, useChromium } from "../playground/browser.js";
import { serveWithHono } from "./serve.js";

const visit = useChromium();

async function inbox() {
  const ran: unknown[] = [];
  const pay = tool({
    name: "send_payment",
    description: "Pay.",
    input: z.object({
      amount: z.number().positive().describe("In dollars."),
      note: z.string().optional(),
      speed: z.enum(["slow", "fast"]).default("slow"),
      payee: z.object({ name: z.string(), isNew: z.boolean() }).optional(),
      copyTo: z.array(z.string()).optional(),
    }),
    inject: { user: fromContext<string>() },
    approval: { message: ({ note }) => `Payments need a second pair of eyes. ${note ?? ""}` },
    execute: (input) => ran.push(input),
  });
  const box = toolbox([pay], { actor: ({ user }) => user });
  const handle = reviewHandler(box, {
    reviewer: () => ({ id: "sam", may: () => true }),
    context: (user) => ({ user }),
  });
  const url = new URL("/api/review", await serveWithHono(handle));
  const ask = async (input: object, user = "ann"): Promise<string> =>
    approvalIdOf(await box.execute(callOf("send_payment", input), { context: { user } }));
  return { box, ran, ask, open: () => visit(url) };
}

const cardsOf = (page: Page): Locator => page.getByRole("article");
const placesOf = (page: Page): Promise<unknown[]> =>
  page
    .locator("article, article button")
    .evaluateAll((all) =>
      all.map((each) => each.getBoundingClientRect()).map(({ x, y, height }) => [x, y + scrollY, height]),
    );

test("a card says who asks, what, why and since when, and its fields can be edited", async () => {
  const { box, ran, ask, open } = await inbox();
  const page = await open();
  await shows(page.locator("main"), "Nothing is waiting");
  await expectAccessible(page, "inbox-empty");
  const id = await ask({ amount: 400, payee: { name: "Bo", isNew: true }, copyTo: ["a@example.com", "b@example.com"] });
  await shows(cardsOf(page), "Send payment for ann");
  expect(await cardsOf(page).innerText()).toMatch(/Asked just now · expires in (1 day|24 hours).*second pair of eyes/s);

  await page.getByLabel("Amount").fill("1,000");
  await button(page, "Approve").click();
  await shows(cardsOf(page), "Amount must be a number");
  await page.getByLabel("Amount").fill("-5");
  await button(page, "Approve").click();
  await shows(cardsOf(page), "nothing was decided");
  await expectAccessible(page, "inbox-error");

  await page.getByLabel("Amount").fill(" 90.5 ");
  await page.getByLabel("Note").fill("Half");
  await page.getByLabel("Speed").selectOption("fast");
  await page.getByLabel("Is new").selectOption("false");
  await page.getByLabel("Keep Copy to 1").uncheck();
  await page.getByLabel("Reason").fill("Agreed by phone.");
  await button(page, "Approve").dblclick();
  await shows(cardsOf(page), "Approved with your changes.");
  expect(ran).toEqual([
    { amount: 90.5, note: "Half", speed: "fast", payee: { name: "Bo", isNew: false }, copyTo: ["b@example.com"] },
  ]);
  expect((await box.approval(id))?.decision).toMatchObject({ by: "sam", reason: "Agreed by phone." });
  await expectAccessible(page, "inbox-approved");
});

test("a model's text stays text, shows whole, and has its invisible characters spelled out", async () => {
  const { ran, ask, open } = await inbox();
  const note = `</script><img src=x>\u202e\u200b\u{e0041}\u00a0\r⟨U+0041⟩${"\n".repeat(30)}the end`;
  const spelled = "</script><img src=x>⟨U+202E⟩⟨U+200B⟩⟨U+E0041⟩⟨U+00A0⟩⟨U+000D⟩⟨U+27E8⟩U+0041⟩";
  for (const amount of [1, 2]) await ask({ amount, note }, "<b>ann\u200d");
  const page = await open();
  const [first, second] = [cardsOf(page).first(), cardsOf(page).last()];
  await shows(first.getByRole("heading"), "<b>ann⟨U+200D⟩");
  await shows(first.locator(".why"), spelled);
  const field = second.getByLabel("Note");
  expect(await field.inputValue()).toContain(spelled);
  expect(await field.evaluate((box) => box.scrollHeight - box.clientHeight)).toBeLessThanOrEqual(1);
  expect(await page.locator("main img, main b").count()).toBe(0);

  await first.getByRole("button", { name: "Approve" }).click();
  await shows(first, "Approved.");
  await field.fill(`${await field.inputValue()}!`);
  await second.getByRole("button", { name: "Approve" }).click();
  await shows(second, "Approved with");
  expect(ran).toMatchObject([{ note }, { note: `${note}!` }]);
});

test("no card moves when one is decided here or elsewhere, fails, or arrives", async () => {
  const { box, ran, ask, open } = await inbox();
  const ids = [await ask({ amount: 1 }), await ask({ amount: 2 }), await ask({ amount: 3 }), await ask({ amount: 4 })];
  const page = await open();
  const card = (index: number): Locator => cardsOf(page).nth(index);
  await card(3).waitFor();
  const before = await placesOf(page);

  await doubleClick(card(0).getByRole("button", { name: "Deny" }), () => shows(card(0), "Denied."));
  await box.decide(ids[1] as string, { approved: false });
  await card(2).getByLabel("Amount").fill("-1");
  await card(2).getByLabel("Note").fill("long ".repeat(200));
  await card(2).getByRole("button", { name: "Approve" }).click();
  await ask({ amount: 5 });
  await shows(card(1), "has been decided");
  await card(4).waitFor();
  expect((await placesOf(page)).slice(0, before.length)).toEqual(before);

  await button(page, "Clear decided").dblclick();
  await expect.poll(() => cardsOf(page).count()).toBe(3);
  expect([await card(0).getByLabel("Amount").inputValue(), ran]).toEqual(["-1", []]);
});

test("the keyboard alone turns pages, edits and decides", async () => {
  const { ran, ask, open } = await inbox();
  for (let amount = 1; amount <= 45; amount++) await ask({ amount });
  const page = await open();
  const firstAmount = (): Promise<string> => page.getByLabel("Amount").first().inputValue();
  await shows(page.locator("header"), "20 waiting on page 1");
  await button(page, "Next").press("Enter");
  await expect.poll(firstAmount).toBe("21");
  for (const key of ["j", "j", "k", "e", "Control+a", "7", "Tab", "a", "d", "Escape", "a", "a"])
    await page.keyboard.press(key);
  await shows(cardsOf(page).nth(1), "Approved with");
  for (const key of ["j", "d"]) await page.keyboard.press(key);
  await shows(page.locator("header"), "18 waiting on page 2");
  expect(ran).toEqual([{ amount: 7, note: "ad", speed: "slow" }]);

  await doubleClick(button(page, "Next"), () => shows(page.locator("header"), "5 waiting on page 3"));
  await doubleClick(button(page, "Previous"), () => shows(page.locator("header"), "on page 2"));
  expect(await firstAmount()).toBe("21");
});
