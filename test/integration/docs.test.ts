import { execFile } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { afterAll, describe, expect, it } from "vitest";

// Each ```ts block is a whole program. A ```text block right after it is what it prints, and without one it must print
// nothing. ```ts no-run is only type-checked. tutorial.test.ts follows the tutorial, whose blocks are files.
const EXAMPLE = /^```ts(?<noRun> no-run)?\n(?<source>.*?)^```\n(?:\n```text\n(?<output>.*?)^```)?/gms;
const ROOT = join(import.meta.dirname, "../..");
const PAGES = [
  "README.md",
  ...readdirSync(join(ROOT, "docs"), { recursive: true, encoding: "utf8" })
    // The generated reference has signatures in its blocks, not programs.
    .filter((name) => name.endsWith(".md") && !name.startsWith("reference/api/"))
    .map((name) => `docs/${name}`),
];
const run = promisify(execFile);

// Inside the package, so that "toolhaft" and the libraries resolve.
const folder = mkdtempSync(join(ROOT, "test/.scratch-"));
afterAll(() => rmSync(folder, { recursive: true }));
// The embedding model's library is too heavy for the root install.
mkdirSync(join(folder, "node_modules"));
symlinkSync(join(import.meta.dirname, "programs/node_modules/@huggingface"), join(folder, "node_modules/@huggingface"));

const examples = PAGES.flatMap((page) => {
  const text = readFileSync(join(ROOT, page), "utf8");
  return Array.from(text.matchAll(EXAMPLE), ({ groups, index }) => {
    const line = text.slice(0, index).split("\n").length;
    const file = join(folder, `${page.replaceAll(/\W/g, "-")}-${line}.ts`);
    writeFileSync(file, groups!.source!);
    return { place: `${page}:${line}`, file, output: groups!.output ?? "", runs: !groups!.noRun };
  });
});

describe("the examples in the docs", () => {
  it("type-check", async () => {
    expect(examples.length).toBeGreaterThan(PAGES.length / 2);
    const config = {
      extends: "../../tsconfig.json",
      compilerOptions: { noUncheckedIndexedAccess: false },
      include: ["*.ts"],
      exclude: [],
    };
    writeFileSync(join(folder, "tsconfig.json"), JSON.stringify(config));
    const { stdout } = await run("npx", ["tsc", "-p", folder]).catch((failure: { stdout: string }) => failure);
    expect(stdout).toBe("");
  });

  it.each(examples.filter(({ runs }) => runs))("$place runs", async ({ file, output }) => {
    const { stdout } = await run(process.execPath, ["--import", "toolhaft/register", file], {
      cwd: folder,
      timeout: 60_000,
    });
    expect(stdout).toBe(output);
  });
});

/** The links of a page, with each file's path from the root. */
function linksOf(page: string): { file: string; anchor: string | undefined }[] {
  const links = readFileSync(join(ROOT, page), "utf8").matchAll(/\]\((?!https?:)([^)#\s]*)(?:#([^)]+))?\)/g);
  return Array.from(links, ([, target, anchor]) => ({ file: target ? join(dirname(page), target) : page, anchor }));
}

/** The anchors that GitHub gives to a page's headings. */
function anchorsOf(page: string): string[] {
  return Array.from(readFileSync(join(ROOT, page), "utf8").matchAll(/^#+ (.+)$/gm), ([, heading]) =>
    heading!
      .toLowerCase()
      .replaceAll(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}

it.each(PAGES)("%s links only to files and headings that exist", (page) => {
  const broken = linksOf(page).filter(
    ({ file, anchor }) => !existsSync(join(ROOT, file)) || (anchor !== undefined && !anchorsOf(file).includes(anchor)),
  );
  expect(broken).toEqual([]);
});

it.each(["README.md", "docs/README.md"])("%s links to every page", (index) => {
  const linked = new Set(linksOf(index).map(({ file }) => file));
  expect(PAGES.filter((page) => !linked.has(page) && !page.endsWith("README.md"))).toEqual([]);
});
