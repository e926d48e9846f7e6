import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import type { Pause } from "toolhaft";
import { expect, test } from "vitest";
import { startPlayground } from "../../dev/playground.js";
import { ROOT, toolhaft } from "../../support/command.js";
import { button, card, expectAccessible, pickTool, projectWith, shows, useChromium } from "./browser.js";

const open = useChromium();

async function openShop(...words: string[]): Promise<{ page: Page; cwd: string }> {
  const cwd = projectWith({ "tools.ts": readFileSync(join(ROOT, "test/cli/fixtures/pausing.ts"), "utf8") });
  const { url } = await startPlayground(["tools.ts", ...words], { cwd });
  return { page: await open(url), cwd };
}

async function call(page: Page, name: string): Promise<void> {
  await pickTool(page, name);
  await button(page, "Call").click();
}

async function answer(page: Page, label: string, text: string): Promise<void> {
  await page.getByLabel(label, { exact: true }).fill(text);
  await button(page, "Answer").click();
}

test("a person answers questions, an event and a client call in forms", async () => {
  const { page } = await openShop();
  await call(page, "ship");
  await shows(page.getByRole("group", { name: "Question from ship" }), "Which floor?");
  await expectAccessible(page, "question");
  await button(page, "Answer").click();
  await shows(page.getByRole("alert"), "Fill in the answer");
  await answer(page, "answer", "13");
  await shows(page.getByRole("alert"), "refuses that answer");
  await answer(page, "answer", "4");
  await shows(card(page, "Result"), "Door code?");
  await answer(page, "answer", "0042");
  await shows(page.getByRole("group", { name: "Event for ship" }), "waits for an event");
  await answer(page, "at", "9");
  await shows(card(page, "Result"), '{"floor":4,"code":"0042","scan":{"at":"9"}}');
  await page.getByRole("link", { name: "Trace" }).click();
  await page.getByRole("treeitem", { name: "Event for ship answered" }).waitFor();

  await page.getByRole("link", { name: "Tools" }).click();
  await call(page, "confirm");
  await button(page, "Stop").click();
  await shows(card(page, "Result"), "aborted");
  await button(page, "Call").click();
  await page.getByLabel("answer", { exact: true }).selectOption({ label: "false" });
  await button(page, "Answer").click();
  await shows(card(page, "Result"), "false");
  await expect.poll(() => button(page, "Answer").count()).toBe(0);
});

test("a reviewer edits an approval, and a wrong edit decides nothing", async () => {
  const { page } = await openShop();
  await pickTool(page, "refund");
  await page.getByLabel("amount", { exact: true }).fill("80");
  await button(page, "Call").click();
  await shows(card(page, "Result"), "Refunds need a manager.");
  await button(page, "Edit").click();
  await expectAccessible(page, "edit");
  await page.getByLabel("Edited input").fill('{"amount":-1}');
  await button(page, "Approve edit").click();
  await shows(page.getByRole("alert"), "nothing was decided");
  await page.getByLabel("Edited input").fill('{"amount":60}');
  await button(page, "Approve edit").click();
  await shows(card(page, "Result"), "Refunded 60.");
});

test("it answers and edits what another program left, and hears of an event that another delivers", async () => {
  const { page, cwd } = await openShop("--store", "calls.db");
  const stored = (...words: string[]) => toolhaft([...words, "--store", "calls.db"], { cwd });
  await call(page, "book");
  await shows(card(page, "Result"), "waits for an event");
  const { unanswered } = JSON.parse((await stored("approvals", "tools.ts", "--json")).stdout) as {
    unanswered: Pause[];
  };
  await stored("approvals", "answer", "tools.ts", unanswered[0]!.id, "Collected");
  await shows(card(page, "Result"), "Collected");

  await stored("call", "tools.ts", "refund", '{"amount":80}');
  await page.getByRole("link", { name: "Approvals 1" }).click();
  await button(page, "Edit").click();
  await page.getByLabel("Edited input").fill('{"amount":5}');
  await button(page, "Approve edit").click();
  await shows(page.getByRole("main"), "Refunded 5.");

  await stored("call", "tools.ts", "ship");
  await page.getByRole("link", { name: "Approvals 1" }).click();
  await answer(page, "answer", "2");
  await shows(page.getByRole("main"), "Door code?");
});
