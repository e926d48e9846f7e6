import { join } from "node:path";
import { build } from "esbuild";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { callsIn, visitor } from "../../http/client.js";
import { openDesk } from "../../http/desk.js";
import { sleep } from "../../support/calls.js";
import { shows, useChromium } from "../playground/browser.js";
import { serveWithHono, signedIn } from "./serve.js";

const visit = useChromium();
const { outputFiles } = await build({
  entryPoints: [join(import.meta.dirname, "page.ts")],
  bundle: true,
  write: false,
});

const says = (page: Page, text: string): Promise<void> => shows(page.locator("main"), text);
const send = (page: Page, text: string): Promise<void> =>
  page.evaluate((text) => void thread.sendMessage({ text }), text);

async function open(query = "") {
  const desk = openDesk();
  const server = { isDown: false, bodies: [] as string[], requests: 0 };
  const handle = signedIn(async (request) => {
    server.requests++;
    if (request.method === "POST") server.bodies.push(await request.clone().text());
    return server.isDown ? new Response("Down", { status: 502 }) : desk.handle(request);
  });
  const origin = await serveWithHono(handle, outputFiles[0]?.text);
  const page = await visit(new URL(`/${query}`, origin));
  await says(page, "[ready]");
  async function openTab(): Promise<Page> {
    const tab = await page.context().newPage();
    await tab.goto(origin);
    await says(tab, "[ready]");
    return tab;
  }
  return { desk, server, page, origin, openTab, sam: visitor(desk, "staff=sam") };
}

async function answerLast(page: Page, output: unknown): Promise<void> {
  const { toolCallId } = callsIn(await page.evaluate(() => thread.messages)).findLast(
    ({ state }) => state === "input-available",
  )!;
  await page.evaluate(async (answer) => thread.addToolOutput(answer), { tool: "ask_user", toolCallId, output });
}

test("a stock useChat sends, streams and runs a client tool", async () => {
  const { page } = await open("?stock");
  await send(page, "/locate");
  await says(page, "/locate | On it. | Result: Oslo [ready]");
});

test("a late outcome shows, also after an outage, and then the polling ends", async () => {
  const { desk, server, page, sam } = await open();
  await send(page, '/refund {"amount":400}');
  await says(page, "later message. [ready]");
  await send(page, "Any news?");
  await says(page, "You said: Any news? [ready]");
  expect(server.bodies.at(-1)).not.toContain("refund");
  server.isDown = true;
  await says(page, "[error]");
  await sam.decide((await sam.pauses())[0]?.id, { approved: true, input: { amount: 90 } });
  server.isDown = false;
  await says(page, "News: paid ann 90 [ready]");
  await sleep(500);
  const { requests } = server;
  await sleep(500);
  expect([server.requests, desk.done]).toEqual([requests, ["paid ann 90"]]);
});

test("a reload joins the reply in progress, a second tab follows it, and either can stop it", async () => {
  const { desk, page, openTab } = await open();
  const tab = await openTab();
  await send(page, "/hold");
  await says(tab, "/hold | One  [streaming]");
  await page.reload();
  await says(page, "/hold | One  [streaming]");
  await tab.evaluate(() => thread.stop());
  for (const each of [page, tab]) await says(each, "/hold [ready]");

  // A stop that comes straight after its send.
  await page.evaluate(async () => {
    void thread.sendMessage({ text: "/hold" });
    await new Promise((resolve) => setTimeout(resolve));
    await thread.stop();
  });
  await says(page, "/hold | /hold [ready]");
  await send(page, "/hold");
  await says(tab, "One  [streaming]");
  desk.model.isHeld = false;
  for (const each of [page, tab]) await says(each, "/hold | /hold | /hold | One moment. [ready]");
});

test("a client tool runs in one tab only, also when the page was closed as it was called", async () => {
  const { page, origin, openTab } = await open("?idle");
  await send(page, "/locate");
  await says(page, "On it. [ready]");
  await page.goto(origin);
  await says(page, "Result: Oslo [ready]");
  const tab = await openTab();
  await send(tab, "/locate");
  for (const each of [page, tab]) await says(each, "Result: Oslo | /locate | On it. | Result: Oslo [ready]");
  expect(await page.evaluate(() => localStorage.located as string)).toBe("2");
});

test("a question is answered after the chat has gone on, and nothing is lost while the server is down", async () => {
  const { desk, server, page } = await open();
  await send(page, "/book");
  await says(page, "On it. [ready]");
  server.isDown = true;
  await send(page, "Hi");
  await says(page, "Hi [error]");
  server.isDown = false;
  await sleep(300);
  await page.evaluate(() => thread.regenerate());
  await says(page, "You said: Hi [ready]");

  await answerLast(page, "tue");
  await expect
    .poll(async () => JSON.stringify(await page.evaluate(() => thread.messages)), { timeout: 30_000 })
    .toContain("Which hour?");
  await says(page, "[ready]");
  server.isDown = true;
  await answerLast(page, 9);
  await says(page, "[error]");
  server.isDown = false;
  await says(page, "You said: Hi | News: booked tue 9 [ready]");
  expect(desk.done).toEqual(["booked tue 9"]);
});
