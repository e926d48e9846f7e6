// examples/next, built and served by Next.js, and driven in Chromium. With SCREENSHOTS set to a folder, it saves pictures.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Locator, Page } from "playwright-core";
import { beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { folderWith, ROOT } from "../../support/command.js";
import { createDatabase } from "../../support/database.js";
import { LONG } from "../../support/long.js";
import { output } from "../../support/packed.js";
import { freePort } from "../../support/postgres.js";
import { providerServer } from "../../support/provider-server.js";
import { button, doubleClick, expectAccessible, shows, useChromium } from "../playground/browser.js";

const EXAMPLE = join(ROOT, "examples/next");
const NEXT = join(EXAMPLE, "node_modules/next/dist/bin/next");
const QUIET = { NEXT_TELEMETRY_DISABLED: "1" };
const REFUND = "My espresso machine arrived dented. Can I have a refund?";

async function serve(variables: Record<string, string> = {}, command = "start") {
  const [port, folder] = [await freePort(), folderWith()];
  const url = new URL(`http://127.0.0.1:${port}/`);
  const ours = { NODE_ENV: undefined, DATABASE_URL: undefined, OPENAI_MODEL: undefined, DATA_FOLDER: folder };
  const env = { ...process.env, ...QUIET, ...ours, ...variables };
  let server: ChildProcess | undefined;
  async function start(): Promise<void> {
    const words = [NEXT, command, "--hostname", url.hostname, "--port", url.port];
    server = spawn(process.execPath, words, {
      cwd: EXAMPLE,
      env,
      detached: true,
      stdio: ["ignore", "ignore", "inherit"],
    });
    await vi.waitFor(async () => expect((await fetch(url)).status).toBe(200), { timeout: 300_000, interval: 200 });
  }
  async function kill(): Promise<void> {
    if (!server?.pid) return;
    process.kill(-server.pid, "SIGKILL");
    await once(server, "exit");
    server = undefined;
  }
  onTestFinished(kill);
  await start();
  const lines = (): string[] => readFileSync(join(folder, "ledger.jsonl"), "utf8").split("\n").filter(Boolean);
  return { url, start, kill, ledger: (): unknown[] => lines().map((line) => JSON.parse(line)) };
}

const log = (page: Page): Locator => page.getByRole("log");

/** Waits for the text, and for the end of the reply that holds it. */
async function replied(page: Page, text: string): Promise<void> {
  await shows(page.locator('[role="log"][aria-busy="false"]'), text);
}

async function write(page: Page, text: string): Promise<void> {
  await page.getByLabel("Message").fill(text);
  await doubleClick(button(page, "Send"), () => shows(log(page), text));
}

async function openTab(page: Page, path: string): Promise<Page> {
  const tab = await page.context().newPage();
  await tab.goto(new URL(path, page.url()).href);
  return tab;
}

test("the example mounts both handlers in under 25 lines", () => {
  const routes = ["chat", "review"].map((name) =>
    readFileSync(join(EXAMPLE, `app/api/${name}/[[...path]]/route.ts`), "utf8"),
  );
  expect(routes.join("").split("\n").length).toBeLessThan(25);
});

// A quick run has the first test on SQLite alone, which takes about a minute with the install and the build.
describe("the support desk", () => {
  const visit = useChromium();
  beforeAll(async () => {
    await output(EXAMPLE, "npm", ["ci", "--ignore-scripts", "--no-audit", "--prefer-offline"]);
    await output(EXAMPLE, "npm", ["run", "build"], { ...QUIET, DATA_FOLDER: join(EXAMPLE, ".next/data") });
  });

  test.for(LONG ? ["SQLite", "PostgreSQL"] : ["SQLite"])(
    "on %s pays a lowered refund once, across a kill",
    async (store) => {
      const desk = await serve(store === "SQLite" ? {} : { DATABASE_URL: await createDatabase() });
      const page = await visit(desk.url);
      await button(page, REFUND).waitFor();
      await expectAccessible(page, "desk-welcome");
      await button(page, REFUND).dblclick();
      await replied(page, "You can keep chatting meanwhile.");
      await write(page, "Any news?");
      await replied(page, "Not yet.");
      await shows(log(page), "Waiting for a supervisor");

      await desk.kill();
      await shows(log(page), "The connection was lost.");
      await desk.start();
      const inbox = await openTab(page, "/api/review");
      await inbox.getByLabel("Amount").fill("120");
      await expectAccessible(inbox, "desk-inbox");
      await button(inbox, "Approve").dblclick();
      await shows(inbox.getByRole("article"), "Approved with your changes.");

      await replied(page, "I have news. Refunded $120 on order 1042. Anything else?");
      await shows(page.locator("aside"), "$120 refunded");
      expect(await log(page).innerText()).not.toMatch(/Waiting|lost/);
      expect(await page.locator(".user").allInnerTexts()).toEqual([REFUND, "Any news?"]);
      expect(desk.ledger()).toEqual([{ customer: "ann@example.com", orderId: "1042", refund: 120 }]);
      await expectAccessible(page, "desk-refunded");
    },
  );

  test.runIf(LONG)("asks a question, asks to confirm and runs a tool in the browser, with two tabs open", async () => {
    const desk = await serve();
    const page = await visit(desk.url);
    const tab = await openTab(page, "/");
    await write(page, "Move my delivery");
    await button(page, "Friday").waitFor();
    await replied(tab, "Which day suits you?");
    await expectAccessible(tab, "desk-question");
    await button(tab, "Friday").dblclick();
    await replied(page, "now arrives on Friday. Anything else?");

    await write(page, "Cancel the beans");
    await button(page, "No, keep it").dblclick();
    await replied(page, "nothing has changed.");
    await write(page, "No, do cancel them");
    await button(tab, "Yes, go ahead").waitFor();
    await button(page, "Yes, go ahead").dblclick();
    await replied(tab, "Cancelled order 1063. Anything else?");

    await write(tab, "When are you open?");
    for (const each of [tab, page]) await replied(each, ", your time.");
    expect(await log(page).innerText()).toBe(await log(tab).innerText());
    expect(desk.ledger()).toMatchObject([{ status: "Arrives on Friday" }, { status: "Cancelled" }]);
    await page.getByRole("link", { name: "New conversation" }).dblclick();
    await shows(log(page), "How can we help?");
  });

  test.runIf(LONG)("keeps a reply through a reload and a kill, and drops it at Stop", async () => {
    const desk = await serve();
    const page = await visit(desk.url);
    const wholeReplies = (): Promise<number> => page.getByText(/^I am a script.*when we are open\.$/).count();
    async function interrupt(text: string): Promise<void> {
      await write(page, text);
      await shows(page.locator(".user:nth-last-child(3) + .assistant"), "I am a");
    }
    await interrupt("Hello");
    await page.reload();
    await replied(page, "when we are open.");

    await interrupt("Hello again");
    await page.getByLabel("Message").fill("A draft");
    await doubleClick(button(page, "Stop"), () => replied(page, "Stopped"));
    expect([await wholeReplies(), await page.getByLabel("Message").inputValue()]).toEqual([1, "A draft"]);

    await interrupt("Hello once more");
    await desk.kill();
    await desk.start();
    await expect.poll(wholeReplies, { timeout: 90_000 }).toBe(2);
    await replied(page, "Hello once more");
    expect([await page.locator(".user").count(), await log(page).getByRole("alert").count()]).toEqual([3, 0]);
  });

  test.runIf(LONG)(
    "in development, uses the model that the variables name, and tries a failed reply again",
    async () => {
      const provider = await providerServer({ status: 400, text: "s3cret" }, { text: "Hello from a real client." });
      const variables = { OPENAI_MODEL: "any", OPENAI_API_KEY: "none", OPENAI_BASE_URL: `${provider.url}/v1` };
      const page = await visit((await serve(variables, "dev")).url);
      page.setDefaultTimeout(120_000);
      await button(page, "When are you open?").click();
      await button(page, "Try again").waitFor();
      expect(await log(page).innerText()).not.toContain("s3cret");
      await button(page, "Try again").dblclick();
      await replied(page, "Hello from a real client.");
      expect([provider.requests.length, provider.refusals]).toEqual([2, []]);
    },
  );
});
