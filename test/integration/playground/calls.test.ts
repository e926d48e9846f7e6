import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { startPlayground, Visitor } from "../../dev/playground.js";
import { toolhaft } from "../../support/command.js";
import { button, callWithText, card, doubleClick, pickTool, projectWith, shows, useChromium } from "./browser.js";

const open = useChromium();

const TOOLS = `
  import { appendFileSync } from "node:fs";
  import { setTimeout as sleep } from "node:timers/promises";
  import { fromContext, runtime, tool, toolbox, ToolError } from "toolhaft";
  import { z } from "zod";
  const pay = tool({
    name: "pay",
    description: "Pay an amount.",
    input: z.object({ amount: z.number() }),
    inject: { user: fromContext<string>() },
    approval: ({ amount }) => amount > 50,
    async execute({ amount }) {
      if (amount < 0) throw new ToolError("Nobody pays less than nothing.");
      if (amount === 1) await sleep(600_000);
      appendFileSync("ledger", amount + " ");
      return "Paid " + amount;
    },
  });
  const payAll = tool({
    name: "pay_all",
    description: "Make several payments at once.",
    input: z.object({ amounts: z.array(z.unknown()) }),
    inject: { tools: runtime.tools },
    execute: ({ amounts }, { tools }) => Promise.allSettled(amounts.map((amount) => tools.call("pay", { amount }))),
  });
  export default toolbox([pay, payAll], { actor: ({ user }) => user });`;

async function openBank(...words: string[]): Promise<{ page: Page; url: URL; cwd: string; paid: () => string }> {
  const contexts = { "ann.json": '{"user":"ann"}', "bob.json": '{"user":"bob"}' };
  const cwd = projectWith({ "tools.ts": TOOLS, ledger: "", ...contexts });
  const { url } = await startPlayground(["tools.ts", "--context", "ann.json", ...words], { cwd });
  return { page: await open(url), url, cwd, paid: () => readFileSync(join(cwd, "ledger"), "utf8").trim() };
}

test("a double click, a held Enter and a second press before the answer each act once", async () => {
  const { page, paid } = await openBank();
  await page.getByLabel("amount", { exact: true }).fill("5");
  await doubleClick(button(page, "Call"), () => shows(card(page, "Result"), "Paid 5"));

  await page.getByLabel("amount", { exact: true }).fill("6");
  await button(page, "Call").focus();
  await page.keyboard.down("Enter");
  await shows(card(page, "Result"), "Paid 6");
  await page.keyboard.down("Enter");
  await page.keyboard.up("Enter");

  await page.getByLabel("amount", { exact: true }).fill("7");
  await button(page, "Call").evaluate((call: HTMLElement) => [call.click(), call.click()]);
  await shows(card(page, "Result"), "Paid 7");

  await pickTool(page, "pay_all");
  await callWithText(page, '{"amounts":[60,70,80]}');
  await page.getByRole("link", { name: "Approvals 3" }).click();
  await doubleClick(button(page, "Deny").first(), () => shows(page.getByRole("main"), "2 calls to decide"));
  await doubleClick(button(page, "Approve").first(), () => shows(page.getByRole("main"), "1 call to decide"));
  await page.getByLabel("Reason").fill("Too much");
  await page.getByRole("link", { name: "Runs" }).click();
  expect(await page.getByLabel("Reason").inputValue()).toBe("Too much");
  await shows(page.getByRole("group", { name: "Approval of pay" }), "80");
  await expect.poll(paid).toBe("5 6 7 70");
  expect(await page.getByRole("option").count()).toBe(4);
});

test("a call stays in sight when a second one starts, and an error has its repairs beside it", async () => {
  const { page } = await openBank();
  await callWithText(page, '{"amount":60}');
  await shows(card(page, "Result"), "needs approval");
  await callWithText(page, '{"amount":"-2",}');
  for (const text of ["less than nothing", "Unquoted a value at /amount", "Dropped a trailing comma"]) {
    await shows(card(page, "Result"), text);
  }
  await card(page, "Earlier call 1").getByRole("button", { name: "Approve" }).click();
  await shows(card(page, "Earlier call 1"), "Paid 60");
  await callWithText(page, '{"amount":3}');
  await shows(card(page, "Result"), "Paid 3");
  expect(await card(page, "Earlier call 1").count()).toBe(0);
});

test("of several calls to one tool, those that wait say so, as does their parent", async () => {
  const { page } = await openBank();
  await pickTool(page, "pay_all");
  await callWithText(page, '{"amounts":[1,"60",70,70]}');
  await page.getByRole("link", { name: "Trace" }).click();
  const rows = (): Promise<string[]> => page.locator("[role=treeitem] > :first-child").allTextContents();
  const expectRows = (...wanted: string[]): Promise<void> =>
    expect.poll(async () => (await rows()).map((row) => row.trim()), { timeout: 30_000 }).toEqual(wanted);
  const waiting = ["pay waiting", "Approval of pay waiting"];
  await expectRows("pay_all waiting", "pay running", ...waiting, ...waiting, ...waiting);
  await page.getByRole("group").filter({ hasText: '"amount": 60' }).getByRole("button", { name: "Deny" }).click();
  const denied = ["pay denied", "Approval of pay denied"];
  await expectRows("pay_all waiting", "pay running", ...denied, ...waiting, ...waiting);
  await button(page, "Deny").first().click();
  await expectRows("pay_all waiting", "pay running", ...denied, ...denied, ...waiting);
  await button(page, "Deny").click();
  await expectRows("pay_all running", "pay running", ...denied, ...denied, ...denied);
});

test("with eight tabs open, Approve and Stop work, and every tab follows", async () => {
  const { page: first, url } = await openBank();
  let last = first;
  for (let tabs = 1; tabs < 8; tabs++) {
    last = await first.context().newPage();
    await last.goto(url.href);
    await card(last, "Arguments").waitFor();
  }
  await callWithText(last, '{"amount":60}');
  await button(last, "Approve").click();
  await shows(card(first, "Result"), "Paid 60");
  await callWithText(last, '{"amount":70}');
  await button(first, "Stop").click();
  await shows(card(last, "Result"), "aborted");
});

test("approving another actor's call says that it has not run", async () => {
  const { page, cwd, paid } = await openBank("--store", "calls.db");
  await toolhaft(["call", "tools.ts", "pay", '{"amount":60}', "--context", "bob.json", "--store", "calls.db"], { cwd });
  await page.getByRole("link", { name: "Approvals" }).click();
  await shows(page.getByRole("main"), "another actor than that of --context, so approving it here does not run it");
  await button(page, "Approve").click();
  await shows(page.getByRole("alert"), "pay is approved, but has not run.");
  expect(paid()).toBe("");
});

test("a link to a run or a tool that is gone says so, and shows no other", async () => {
  const { page, url } = await openBank();
  await page.getByLabel("Find a tool").fill("pay");
  await callWithText(page, '{"amount":5}');
  await page.getByRole("link", { name: "Trace" }).click();
  await shows(card(page, "pay"), "Paid 5");
  const visitor = new Visitor(url);
  for (let calls = 0; calls < 100; calls++) await visitor.start("pay", { amount: 2 });
  await shows(page.getByRole("main"), "This run is no longer kept");
  expect(await card(page, "pay").count()).toBe(0);

  await page.evaluate('location.hash = "tools=renamed"');
  await shows(page.getByRole("main"), "has no tool named renamed");
  expect(await button(page, "Call").count()).toBe(0);
  expect(await page.getByLabel("Find a tool").inputValue()).toBe("pay");
});
