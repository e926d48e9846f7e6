import type { Locator, Page } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { startPlayground, Visitor } from "../../dev/playground.js";
import { folderWith } from "../../support/command.js";
import { providerServer, type Script } from "../../support/provider-server.js";
import { button, doubleClick, expectAccessible, shows, useChromium } from "./browser.js";

const open = useChromium();

const TOOLS = `
  import { tool } from "toolhaft";
  let payments = 0;
  export const pay = tool({ name: "pay", description: "Pay the bill.", execute: () => "Payment " + ++payments });
  export const crash = tool({
    name: "crash",
    description: "Throw to the host.",
    handleUnexpectedError: false,
    execute() { throw new Error("Crashed."); },
  });`;

type OpenChat = {
  page: Page;
  url: URL;
  log: Locator;
  say: (text: string) => Promise<void>;
  /** The latest request: the text of each user message, and the role of each other. */
  history: () => string[];
};

async function openChat(...replies: Script[]): Promise<OpenChat> {
  const provider = await providerServer(...replies);
  onTestFinished(() => provider.close());
  const words = ["tools.mjs", "--model", "openai:local", "--base-url", `${provider.url}/v1`];
  const cwd = folderWith({ "tools.mjs": TOOLS });
  const { url } = await startPlayground(words, { cwd, env: { OPENAI_API_KEY: "test" } });
  const page = await open(url);
  await page.getByRole("link", { name: "Chat" }).click();
  const messages = (): { role: string; content: string }[] => provider.requests.at(-1)?.messages as never;
  return {
    page,
    url,
    log: page.getByRole("log"),
    async say(text) {
      await page.getByLabel("Message").fill(text);
      await button(page, "Send").click();
    },
    history: () => messages().map(({ role, content }) => (role === "user" ? content : role)),
  };
}

test("a stopped or failed message is marked as unseen by the model, and Retry sends it again", async () => {
  const { page, log, say, history } = await openChat(
    { text: "Let me thi", hang: true },
    { status: 400 },
    { text: "Here I am." },
  );
  await page.getByLabel("Message").fill("First");
  await page.getByRole("link", { name: "Runs" }).click();
  await page.getByRole("link", { name: "Chat" }).click();
  await doubleClick(button(page, "Send"), () => shows(log, "Let me thi"));
  await page.getByLabel("Message").fill("Second");
  await shows(log, "running");
  await doubleClick(button(page, "Stop"), () => shows(log, "aborted"));
  await shows(log, "the model will not see it");
  expect(await page.getByLabel("Message").inputValue()).toBe("Second");

  await say("Second");
  await shows(log, "status 400");
  await expectAccessible(page, "dropped-turns");
  await button(page, "Retry").click();
  await shows(log, "Here I am.");
  expect(history()).toEqual(["Second"]);
  expect(await log.locator(".from-user").allTextContents()).toEqual(["First", "Second"]);
  expect(await log.locator(".dropped .from-user").allTextContents()).toEqual(["First"]);
  expect(await button(page, "Retry").count()).toBe(0);
});

test("Retry goes on after the calls that were made, and the chat outlives 100 other runs", async () => {
  const { page, url, log, say, history } = await openChat(
    { calls: [{ name: "pay", arguments: {} }] },
    { text: "I have pa", hang: true },
    { calls: [{ name: "crash", arguments: {} }] },
    { text: "It is paid." },
  );
  await say("Pay");
  await shows(log, "I have pa");
  await button(page, "Stop").click();
  await shows(log, "This reply was cut off, so the model will not see it.");
  await button(page, "Retry").click();
  await shows(log, "An error was thrown");
  await button(page, "Retry").click();
  await shows(log, "It is paid.");
  expect(history()).toEqual(["Pay", "assistant", "tool", "assistant", "tool"]);
  expect(await log.locator(".call .name").allTextContents()).toEqual(["pay", "crash"]);

  const before = await log.textContent();
  const visitor = new Visitor(url);
  for (let calls = 0; calls < 100; calls++) await visitor.start("pay");
  expect((await visitor.call("pay")).spans[0]?.result?.content).toEqual([{ type: "text", text: "Payment 102" }]);
  await page.reload();
  await shows(log, "It is paid.");
  expect(await log.textContent()).toBe(before);
});

const MARKDOWN = `## Your order

It is **paid** &amp; \`packed\`. See [the receipt](https://shop.example/receipt).

- One grinder
- Two filters

| Item | Price |
|---|--:|
| Grinder | $189 |

\`\`\`json
{ "paid": true }
\`\`\`

<b>raw</b> <img src=x> [script](javascript:alert(1)) [inside](/api/call) ![chart](/chart.png)`;

test("a reply is drawn as Markdown, in which HTML stays text and nothing is fetched", async () => {
  const { page, log, say } = await openChat({ text: MARKDOWN }, { text: `${">".repeat(5000)} deep` });
  await say("Show **my** order");
  await shows(log, "<b>raw</b> <img src=x> script inside Image: chart");
  await shows(log, "paid & packed");
  const texts = (selector: string): Promise<string[]> => log.locator(selector).allTextContents();
  expect(await texts("h2, strong, li, td, .markdown a")).toEqual([
    "Your order",
    "paid",
    "the receipt",
    "One grinder",
    "Two filters",
    "Grinder",
    "$189",
  ]);
  expect(await texts("b, img, script")).toEqual([]);
  await expectAccessible(page, "markdown");
  await say("Quote it");
  await shows(log, "deep");
});
