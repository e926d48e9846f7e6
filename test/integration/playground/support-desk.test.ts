import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Locator, Page } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { startPlayground } from "../../dev/playground.js";
import { toolhaft } from "../../support/command.js";
import { providerServer } from "../../support/provider-server.js";
import {
  callWithText,
  card,
  expectAccessible,
  pickTool,
  shows,
  SUPPORT_WORDS,
  supportFolder,
  useChromium,
} from "./browser.js";

const open = useChromium();

test("a person repairs and approves a refund, reads its trace, and sees their edits", async () => {
  const cwd = supportFolder();
  const { url, child } = await startPlayground(SUPPORT_WORDS, { cwd });
  const page = await open(url);
  await pickTool(page, "refund");
  const seen = card(page, "What the model sees");
  await shows(seen, "customer context");
  await page.getByRole("radio", { name: "Anthropic" }).check();
  await shows(seen, '"input_schema"');
  await page.getByLabel("Strict").check();
  await shows(seen, '"strict": true');
  await page.getByLabel("Strict").uncheck();
  await expectAccessible(page, "form");

  await callWithText(page, `{'orderId': 1057, "amount": "120",}`);
  await shows(card(page, "Result"), "refund needs approval");
  await expectAccessible(page, "approval");
  await page.getByRole("button", { name: "Approve" }).click();
  for (const text of ["Refunded $120.00 on order 1057", "Unquoted a value at /amount", "trailing_comma", "12000"]) {
    await shows(card(page, "Result"), text);
  }
  await expectAccessible(page, "result");

  await page.getByRole("link", { name: "Trace" }).click();
  await page.reload();
  await page.getByRole("treeitem", { name: "Approval of refund approved", level: 2 }).click();
  await shows(card(page, "Approval of refund"), '"orderId": "1057"');
  await page.getByRole("link", { name: "Tools" }).click();
  await pickTool(page, "refund");
  await page.getByLabel("orderId", { exact: true }).fill("1042");

  const file = join(cwd, "tools.ts");
  const source = readFileSync(file, "utf8");
  writeFileSync(file, `${source}\nexport const = ;`);
  await shows(page.getByRole("alert"), "Cannot load tools.ts");
  await expectAccessible(page, "load-error");
  writeFileSync(file, source.replace("Refund part or all of", "Pay back").replace('.describe("In dollars.")', ""));
  await shows(seen, "Pay back an order");
  expect(await page.getByRole("alert").count()).toBe(0);
  expect(await page.getByLabel("orderId", { exact: true }).inputValue()).toBe("1042");
  writeFileSync(file, source.replace("amount: z", "apiKey: z.string(), amount: z"));
  await shows(card(page, "Review"), "credential-parameter");
  await expectAccessible(page, "findings");

  child.kill();
  await shows(page.getByRole("alert"), "The server has stopped.");
});

async function tabTo(page: Page, target: Locator): Promise<void> {
  for (let presses = 0; presses < 30; presses++) {
    if (await target.evaluate((element) => element === document.activeElement)) return;
    await page.keyboard.press("Tab");
  }
  throw new Error(`Tab does not reach ${String(target)}.`);
}

test("the keyboard alone fills the form, denies the call and walks the trace", async () => {
  const page = await open((await startPlayground(SUPPORT_WORDS, { cwd: supportFolder() })).url);
  const { keyboard } = page;
  await shows(card(page, "Arguments"), "takes no arguments");
  await tabTo(page, page.getByRole("listbox", { name: "Tools" }));
  await keyboard.press("End");
  await page.getByRole("heading", { name: "refund" }).waitFor();
  await tabTo(page, page.getByLabel("orderId", { exact: true }));
  await keyboard.type("1057");
  await keyboard.press("Tab");
  await keyboard.type("60.50");
  await keyboard.press("Control+Enter");
  await shows(card(page, "Result"), '"amount": 60.5');
  await tabTo(page, page.getByLabel("Reason", { exact: true }));
  await keyboard.type("Too late");
  await keyboard.press("Tab");
  await keyboard.press("Enter");
  await shows(card(page, "Result"), "Too late");
  await keyboard.press("Tab");
  await keyboard.press("Enter");
  await tabTo(page, page.getByRole("tree"));
  await keyboard.press("ArrowDown");
  await shows(card(page, "Approval of refund"), "denied");
});

test("a chat shows its calls, waits for approval, remembers, stops, and keeps a provider's error in the terminal", async () => {
  const calls = [
    { name: "lookup_order", arguments: { orderId: "1057" } },
    { name: "search_policies", arguments: { query: "grinder warranty" } },
  ];
  const provider = await providerServer(
    { text: "Let me look at that order.", calls },
    { calls: [{ name: "refund", arguments: { orderId: "1057", amount: 189, reason: "Stopped working" } }] },
    { text: "The grinder is under warranty, so I have refunded all $189.00." },
    { text: "You are", hang: true },
    { status: 401, text: "Bad key sk-s3cret" },
  );
  onTestFinished(() => provider.close());
  const model = ["--model", "openai:local", "--base-url", `${provider.url}/v1`];
  const options = { cwd: supportFolder(), env: { OPENAI_API_KEY: "test" } };
  const { url, terminal } = await startPlayground([...SUPPORT_WORDS, ...model], options);
  const page = await open(url);
  const log = page.getByRole("log");
  const say = async (text: string): Promise<void> => {
    await page.getByLabel("Message").fill(text);
    await page.getByRole("button", { name: "Send" }).click();
  };
  await page.getByRole("link", { name: "Chat" }).click();
  await say("My grinder from order 1057 stopped working. Can I have my money back?");
  await shows(log, "refund needs approval");
  await expectAccessible(page, "chat");
  await page.getByRole("link", { name: "Approvals 1" }).click();
  await page.getByRole("button", { name: "Approve" }).click();
  await shows(page.getByRole("main"), "Nothing waits");
  await page.getByRole("link", { name: "Chat" }).click();
  await shows(log, "I have refunded all $189.00.");

  await page.getByRole("link", { name: "Trace" }).click();
  await page.getByRole("treeitem", { name: /^refund ok/, level: 3 }).click();
  expect(await page.getByRole("treeitem", { level: 2 }).count()).toBe(3);
  await shows(card(page, "refund"), "Refunded $189.00");
  await expectAccessible(page, "trace");

  await page.getByRole("link", { name: "Chat" }).click();
  await say("Thanks");
  await shows(log, "You are");
  await page.getByRole("button", { name: "Stop" }).click();
  await shows(log, "aborted");
  expect(JSON.stringify(provider.requests[3])).toContain("Refunded $189.00");
  await page.getByRole("button", { name: "New chat" }).click();
  await shows(log, "Ask for something");
  await say("Hello");
  await shows(log, "status 401");
  expect(provider.requests[4]?.messages).toHaveLength(1);
  expect(await page.content()).not.toContain("s3cret");
  expect(terminal()).toContain("sk-s3cret");
});

test("a call that another command paused in the store is decided and resumed", async () => {
  const cwd = supportFolder();
  const words = [...SUPPORT_WORDS, "--store", "calls.db"];
  const page = await open((await startPlayground(words, { cwd })).url);
  await page.getByRole("link", { name: "Approvals" }).click();
  await toolhaft(["run", ...words, "large-refund.json"], { cwd });
  await shows(page.getByRole("main"), "Another program left it in the store.");
  await expectAccessible(page, "approvals");
  await page.getByRole("button", { name: "Approve" }).click();
  await shows(card(page, "refund"), "Refunded $");
  expect((await toolhaft(["run", ...words, "large-refund.json"], { cwd })).stdout).toContain("replayed");
});
