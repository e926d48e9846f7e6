import { execFileSync } from "node:child_process";
import { cpSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import axe from "axe-core";
import { type Browser, chromium, type Locator, type Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { SUPPORT } from "../../cli/fixture.js";
import { folderWith, ROOT } from "../../support/command.js";

export const SUPPORT_WORDS = ["tools.ts", "--context", "context.ts"];

/** A folder with these files, in which our own packages are installed. */
export function projectWith(files: Record<string, string> = {}): string {
  const folder = folderWith(files);
  symlinkSync(join(ROOT, "node_modules"), join(folder, "node_modules"));
  return folder;
}

/** A copy of the support example, which a test may edit. */
export function supportFolder(): string {
  const folder = projectWith();
  cpSync(SUPPORT, folder, { recursive: true });
  return folder;
}

/** The source of tools that give their arguments back. */
export function echoTools(definitions: readonly object[]): string {
  return `import { tool } from "toolhaft";
    export default ${JSON.stringify(definitions)}.map((each) => tool({ ...each, execute: (input) => input }));`;
}

/** Gives a way to open pages. A test fails if its page throws, breaks its policy or loads anything from elsewhere. */
export function useChromium(): (url: URL) => Promise<Page> {
  let browser: Browser;
  beforeAll(async () => {
    const executablePath = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
    browser = await chromium.launch({ executablePath });
  });
  afterAll(() => browser.close());
  return async (url) => {
    const context = await browser.newContext({ viewport: { width: 1280, height: 800 } });
    const page = await context.newPage();
    page.setDefaultTimeout(20_000);
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (line) => /Content Security|Trusted/.test(line.text()) && faults.push(line.text()));
    page.on("request", (request) => request.url().startsWith(`${url.origin}/`) || faults.push(request.url()));
    onTestFinished(async () => {
      await context.close();
      expect(faults).toEqual([]);
    });
    await page.goto(url.href);
    return page;
  };
}

export function card(page: Page, name: string): Locator {
  return page.getByRole("region", { name, exact: true });
}

export function field(page: Page, path: string): Locator {
  return page.getByRole("group", { name: `Field ${path}`, exact: true });
}

export function button(page: Page, name: string): Locator {
  return page.getByRole("button", { name, exact: true });
}

/** A double click at a person's pace: the page has answered the first click by the time of the second. */
export async function doubleClick(target: Locator, answered: () => Promise<void>): Promise<void> {
  const { mouse } = target.page();
  await target.click();
  await answered();
  await mouse.down({ clickCount: 2 });
  await mouse.up({ clickCount: 2 });
}

export async function shows(place: Locator, text: string): Promise<void> {
  await expect.poll(async () => (await place.allTextContents()).join(), { timeout: 30_000 }).toContain(text);
}

export async function pickTool(page: Page, name: string): Promise<void> {
  await page.getByRole("option").getByText(name, { exact: true }).click();
  await page.getByRole("heading", { name, exact: true }).waitFor();
}

export async function callWithText(page: Page, text: string): Promise<void> {
  await page.getByRole("radio", { name: "Raw text" }).check();
  await page.getByLabel("Arguments as raw text").fill(text);
  await button(page, "Call").click();
}

const LOOKS = [
  ["dark", 390],
  ["light", 390],
  ["dark", 1280],
  ["light", 1280],
] as const;

/** No finding of axe, of any impact, and no sideways scrolling: light and dark, wide and narrow. */
export async function expectAccessible(page: Page, name: string): Promise<void> {
  await page.evaluate(axe.source);
  for (const [colorScheme, width] of LOOKS) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    const folder = process.env.SCREENSHOTS;
    if (folder) await page.screenshot({ path: join(folder, `${name}-${colorScheme}-${width}.png`) });
    const { violations } = await page.evaluate<axe.AxeResults>("axe.run({ preload: false })");
    expect.soft(violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`))).toEqual([]);
    const tooWide = await page
      .locator("html, .pane")
      .evaluateAll((all) => all.filter((each) => each.scrollWidth > each.clientWidth).length);
    expect.soft(tooWide, `${name} at ${width}`).toBe(0);
  }
}
