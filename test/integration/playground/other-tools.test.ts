import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Locator, Page } from "playwright-core";
import { expect, test } from "vitest";
import { startPlayground } from "../../dev/playground.js";
import { folderWith } from "../../support/command.js";
import { readCorpus } from "../../support/shared-data.js";
import { callWithText, card, echoTools, expectAccessible, pickTool, shows, useChromium } from "./browser.js";

const open = useChromium();

/** Opens tools that give their arguments back. */
async function openEchoes(definitions: readonly object[]): Promise<Page> {
  const cwd = folderWith({ "tools.mjs": echoTools(definitions) });
  return open((await startPlayground(["tools.mjs"], { cwd })).url);
}

test("markup stays text, in a description, a schema, an approval, a result and a trace", async () => {
  const markup = "<img src=x onerror=alert(1)><script>alert(1)</script><b>bold</b> **bold** [link](/x)";
  const properties = { text: { type: "string", title: markup, description: markup }, [markup]: { enum: [markup] } };
  const page = await openEchoes([
    { name: "echo", description: markup, input: { type: "object", properties }, approval: true },
  ]);
  const expectText = async (): Promise<void> =>
    expect(await page.locator("main :is(img, script, b, a[href='/x']), main :text-is('bold')").count()).toBe(0);
  await shows(card(page, "Arguments"), markup);
  await expectText();
  await callWithText(page, JSON.stringify({ text: `${markup}\u202e\u200b` }));
  await shows(page.getByRole("group", { name: "Approval of echo" }), `${markup}\\u202e\\u200b`);
  await expectText();
  await page.getByRole("button", { name: "Approve" }).click();
  await shows(page.getByRole("group", { name: "The model reads" }), markup);
  await expectText();
  await page.getByRole("link", { name: "Trace" }).click();
  await shows(card(page, "echo"), markup);
  await expectText();
});

test("the form fills lists, unions, maps, booleans and recursive objects, and sends nothing else", async () => {
  const shape = (kind: string, field: string): object => ({
    type: "object",
    properties: { kind: { type: "string", const: kind }, [field]: { type: "number" } },
    required: ["kind", field],
  });
  const properties = {
    tags: { type: "array", items: { type: "string" }, description: "Labels to attach." },
    shape: { anyOf: [shape("circle", "radius"), shape("square", "side")], description: "What to draw." },
    filled: { type: "boolean", description: "Whether to fill it." },
    size: { enum: ["small", "large"], default: "small" },
    note: { anyOf: [{ type: "string" }, { type: "null" }], description: "A caption." },
    counts: { type: "object", additionalProperties: { type: "integer" } },
    layer: { $ref: "#/$defs/layer" },
    anything: {},
    parent: { anyOf: [{ type: "string" }, { type: "null" }] },
    options: { type: "object" },
    point: { type: "array", prefixItems: [{ type: "number" }, { type: "number" }], items: false },
  };
  const layer = { type: "object", properties: { depth: { type: "integer" }, below: { $ref: "#/$defs/layer" } } };
  const input = { type: "object", properties, required: ["shape", "parent"], $defs: { layer } };
  const page = await openEchoes([{ name: "draw", description: "Draw a shape on the canvas.", input }]);
  const field = (name: string): Locator => page.getByRole("group", { name: `Field ${name}`, exact: true }).first();
  await page.getByRole("radio", { name: "Raw text" }).check();
  const untouched: unknown = JSON.parse(await page.getByLabel("Arguments as raw text").inputValue());
  expect(untouched).toEqual({ parent: null });
  await page.getByRole("radio", { name: "Form" }).check();
  await field("tags").getByRole("button", { name: "Add an item" }).click();
  await field("tags").getByLabel("Item 1", { exact: true }).fill("red");
  await field("shape").getByRole("combobox").first().selectOption("square");
  await page.getByLabel("side", { exact: true }).fill("2");
  await page.getByLabel("filled", { exact: true }).selectOption({ label: "false" });
  await page.getByRole("button", { name: "Fill in counts" }).click();
  await field("counts").getByRole("button", { name: "Add a key" }).click();
  await page.getByLabel("Key of newKey").fill("dots");
  await page.keyboard.press("Tab");
  await page.getByLabel("dots", { exact: true }).fill("3");
  await page.getByRole("button", { name: "Fill in layer" }).click();
  await page.getByLabel("depth", { exact: true }).first().fill("1");
  await page.getByRole("button", { name: "Fill in options" }).click();
  await field("options").getByRole("button", { name: "Add a key" }).click();
  await field("options").getByLabel("newKey", { exact: true }).fill("free");
  for (const place of [0, 1]) {
    await field("point").getByRole("button", { name: "Add an item" }).click();
    await field(`point.${place}`)
      .getByRole("textbox")
      .fill(`${place + 3}`);
  }
  await field("note").getByRole("textbox").fill("Hello");
  await field("anything").getByRole("textbox").fill("thing");
  await page.getByRole("button", { name: "Fill in below" }).click();
  await field("layer.below.depth").getByRole("textbox").fill("2");
  await expectAccessible(page, "rich-form");
  await page.getByRole("button", { name: "Call", exact: true }).click();
  const content = page.getByRole("group", { name: "The model reads" }).locator("pre");
  expect(await content.innerText()).toMatch(/^\{/);
  expect(JSON.parse(await content.innerText())).toEqual({
    tags: ["red"],
    shape: { kind: "square", side: 2 },
    filled: false,
    counts: { dots: 3 },
    layer: { depth: 1, below: { depth: 2 } },
    anything: "thing",
    parent: null,
    options: { newKey: "free" },
    point: [3, 4],
    note: "Hello",
  });
});

test("a change to the signature of an @tool function changes its form", async () => {
  const source = (name: string): string => `/**\n * Double a number.\n * @tool\n */
    export function double(${name}: number): number { return ${name} * 2; }`;
  const cwd = folderWith({ "tools.ts": source("first") });
  const page = await open((await startPlayground(["tools.ts"], { cwd })).url);
  await page.getByLabel("first", { exact: true }).fill("4");
  writeFileSync(join(cwd, "tools.ts"), source("second"));
  await page.getByLabel("second", { exact: true }).fill("21");
  await page.getByRole("button", { name: "Call", exact: true }).click();
  await shows(page.getByRole("group", { name: "The model reads" }), "42");
});

test("among 1,000 real tools one is found, and their schemas get forms", async () => {
  const corpus = readCorpus<{ name: string; description: string; inputSchema: object }>("mcp-tools.jsonl");
  const definitions = Array.from({ length: 1000 }, (_, index) => {
    const { name, description, inputSchema } = corpus[index % corpus.length]!;
    return { name: `${name.slice(0, 50)}_${index}`, description: description || name, input: inputSchema };
  });
  const page = await openEchoes(definitions);
  await expect.poll(() => page.locator("[role=option]").count(), { timeout: 30_000 }).toBe(1000);
  const { name } = definitions[876]!;
  await page.getByLabel("Find a tool").fill(name);
  await pickTool(page, name);
  await page.getByLabel("Find a tool").fill("");

  const formless = await page.evaluate(
    async (names) => {
      const failed = [];
      for (const each of names) {
        location.replace(`#tools=${encodeURIComponent(each)}`);
        while (document.querySelector("h1")?.textContent !== each) await new Promise((next) => setTimeout(next));
        if (!document.querySelector(".form")) failed.push(each);
      }
      return failed;
    },
    definitions.filter((_, index) => index % 10 === 0).map((each) => each.name),
  );
  expect(formless).toEqual([]);
});
