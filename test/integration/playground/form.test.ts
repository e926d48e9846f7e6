import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { startPlayground } from "../../dev/playground.js";
import { LONG } from "../../support/long.js";
import { button, card, expectAccessible, field, projectWith, shows, useChromium } from "./browser.js";
import { checkForms } from "./form-property.js";

const open = useChromium();

function deployTool(fields: string): string {
  return `import { tool } from "toolhaft";
    import { z } from "zod";
    const input = z.object({ ${fields} });
    export const deploy = tool({ name: "deploy", description: "Deploy a release.", input, execute: (given) => given });`;
}

async function expectCallGives(page: Page, text: string): Promise<void> {
  await button(page, "Call").click();
  await expect
    .poll(() => card(page, "Result").locator(".content").allTextContents(), { timeout: 30_000 })
    .toEqual([expect.stringContaining(text)]);
}

test("the form sends what it shows, over generated schemas", () => checkForms(open, LONG ? 100 : 12, 21));

test("defaults, tags, lists, null, line breaks and numbers reach a Zod tool as the form shows them", async () => {
  const cwd = projectWith({
    "tools.ts": deployTool(`
      target: z.enum(["staging", "production"]).default("production").describe("Where it goes."),
      force: z.boolean().default(false),
      notify: z.union([
        z.object({ by: z.literal("mail").default("mail"), to: z.string().optional() }),
        z.object({ by: z.literal("pager").default("pager") }),
      ]).optional(),
      tags: z.array(z.string()).optional(),
      note: z.string().describe("For the log.").nullish(),
      share: z.number().optional(),`),
  });
  const page = await open((await startPlayground(["tools.ts"], { cwd })).url);
  await shows(field(page, "target").locator(":checked"), 'Left out (default "production")');
  await shows(field(page, "force").locator(":checked"), "Left out (default false)");
  await expectCallGives(page, '{"target":"production","force":false}');
  await shows(field(page, "note"), "For the log.");
  await expectAccessible(page, "defaults");

  await page.getByLabel("target", { exact: true }).selectOption("staging");
  await page.getByLabel("force", { exact: true }).selectOption("true");
  await page.getByLabel("notify", { exact: true }).selectOption("pager");
  await button(page, "Add an item").click();
  await page.getByLabel("Item 1", { exact: true }).pressSequentially("a\nb");
  await page.getByLabel("Type of note").selectOption("null");
  await page.getByLabel("share", { exact: true }).pressSequentially(" .50");
  await expectCallGives(
    page,
    '{"target":"staging","force":true,"notify":{"by":"pager"},"tags":["a\\nb"],"note":null,"share":0.5}',
  );

  await page.getByLabel("share", { exact: true }).fill("1,5");
  await expectCallGives(page, "share");
  await shows(card(page, "Result"), "invalid arguments");
  await page.getByLabel("share", { exact: true }).clear();
  await page.getByLabel("notify", { exact: true }).selectOption("Left out");
  await page.getByLabel("Type of note").selectOption("Left out");
  await button(page, "Remove").click();
  await expectCallGives(page, '{"target":"staging","force":true,"tags":[]}');
  await button(page, "Leave out").click();
  await expectCallGives(page, '{"target":"staging","force":true}');
});

test("a reload keeps the values that still fit, and sends none that it no longer shows", async () => {
  const fields = (size: string, targets: string): string =>
    deployTool(`name: z.string(), size: ${size}.optional(), target: z.enum([${targets}]).optional(), id: z.number()`);
  const cwd = projectWith({ "tools.ts": fields("z.string()", '"old", "new"') });
  const page = await open((await startPlayground(["tools.ts"], { cwd })).url);
  await page.getByLabel("name", { exact: true }).fill("kept");
  await page.getByLabel("size", { exact: true }).fill("large");
  await page.getByLabel("target", { exact: true }).selectOption("old");
  await page.getByLabel("id", { exact: true }).fill("9007199254740993");
  writeFileSync(join(cwd, "tools.ts"), fields("z.number()", '"new", "newer"'));
  await shows(field(page, "target"), "newer");
  expect(await page.getByLabel("size", { exact: true }).inputValue()).toBe("");
  expect(await page.getByLabel("id", { exact: true }).inputValue()).toBe("9007199254740993");
  await page.getByLabel("id", { exact: true }).fill("3");
  await expectCallGives(page, '{"name":"kept","id":3}');
});
