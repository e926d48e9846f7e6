import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import type { Page } from "playwright-core";
import { expect } from "vitest";
import { startPlayground } from "../../dev/playground.js";
import { folderWith } from "../../support/command.js";
import { echoTools, shows } from "./browser.js";
import { enterInForm, readForm } from "./form-user.js";
import { input, type Sample } from "./schemas.js";

function sourceOf(samples: readonly Sample[]): string {
  return echoTools(samples.map(({ schema }, index) => ({ name: `t${index}`, description: "Echo.", input: schema })));
}

async function openTool(page: Page, index: number): Promise<void> {
  await page.evaluate((name) => location.replace(`#tools=${name}`), `t${index}`);
  await page.locator(`h1 :text-is("t${index}")`).waitFor();
}

/** What the form shows, and what Call then sends. */
async function shownAndSent(page: Page): Promise<{ shown: unknown; sent: unknown }> {
  const shown: unknown = JSON.parse(await page.evaluate(readForm));
  const [response] = await Promise.all([
    page.waitForResponse(/\/api\/call/),
    page.locator("button.primary").dispatchEvent("click"),
  ]);
  const { traceId } = (await response.json()) as { traceId: string };
  await page.waitForSelector(`a[href$="${traceId}"]`);
  return { shown, sent: JSON.parse((response.request().postDataJSON() as { arguments: string }).arguments) };
}

/**
 * For each of `size` schemas: any value can be entered, also over another one or as raw text, and is then both shown
 * and sent. After a reload that gives each tool another's schema, what is shown is still what is sent.
 */
export async function checkForms(open: (url: URL) => Promise<Page>, size: number, seed: number): Promise<void> {
  const samples = fc.sample(input, { numRuns: size, seed });
  const cwd = folderWith({ "tools.mjs": sourceOf(samples) });
  const page = await open((await startPlayground(["tools.mjs"], { cwd })).url);

  for (const [index, { schema, values }] of samples.entries()) {
    await openTool(page, index);
    const [first, second, raw] = fc.sample(values, { numRuns: 3, seed: seed + index });
    const about = JSON.stringify(schema);
    await page.evaluate(enterInForm, JSON.stringify(first));
    expect(JSON.parse(await page.evaluate(readForm)), about).toEqual(first);
    await page.evaluate(enterInForm, JSON.stringify(second));
    expect(await shownAndSent(page), about).toEqual({ shown: second, sent: second });

    await page.locator("label:text-is('Raw text') input").dispatchEvent("click");
    await page.locator(".raw").fill(JSON.stringify(raw));
    await page.locator("label:text-is('Form') input").dispatchEvent("click");
    expect(await shownAndSent(page), about).toEqual({ shown: raw, sent: raw });
  }

  writeFileSync(join(cwd, "tools.mjs"), sourceOf(samples.toReversed()));
  await shows(page.getByRole("status"), "Reloaded");
  for (const [index, { schema }] of samples.toReversed().entries()) {
    await openTool(page, index);
    const { shown, sent } = await shownAndSent(page);
    expect(sent, JSON.stringify(schema)).toEqual(shown);
  }
}
