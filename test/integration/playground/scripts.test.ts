import { expect, test } from "vitest";
import { startPlayground } from "../../dev/playground.js";
import { callWithText, card, expectAccessible, projectWith, shows, useChromium } from "./browser.js";

const open = useChromium();

const TOOLS = `
  import { tool, toolbox } from "toolhaft";
  import { codeMode } from "toolhaft/code";
  const input = { type: "object", properties: { amount: { type: "number" } } };
  const total = tool({ name: "total", description: "Add up.", effect: "read", execute: () => 80 });
  const pay = tool({ name: "pay", description: "Pay.", input, approval: true, execute: ({ amount }) => "Paid " + amount });
  export default codeMode(toolbox([total, pay]));`;

test("Runs shows a script as code, with its calls below it", async () => {
  const page = await open((await startPlayground(["tools.mjs"], { cwd: projectWith({ "tools.mjs": TOOLS }) })).url);
  const code = "// <b>Pay</b> it all.\nconst amount = await tools.total();\nreturn tools.pay({ amount });";
  await callWithText(page, JSON.stringify({ code }));
  await page.getByRole("button", { name: "Approve" }).click();
  await shows(page.getByRole("group", { name: "The model reads" }), "Paid 80");
  await page.getByRole("link", { name: "Trace" }).click();

  await shows(card(page, "Script"), "tools.total()");
  expect(await card(page, "Script").locator("pre").textContent()).toBe(code);
  expect(await card(page, "Timeline").locator("code").allTextContents()).toEqual(["run_code", "total", "pay"]);
  await card(page, "Timeline").locator("code", { hasText: "pay" }).click();
  await shows(card(page, "pay"), '{"amount":80}');
  await shows(card(page, "Script"), "tools.pay");
  await expectAccessible(page, "script");
});
