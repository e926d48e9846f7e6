import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "vitest";
import { startPlayground } from "../../dev/playground.js";
import { folderWith } from "../../support/command.js";
import { shows, useChromium } from "./browser.js";

const open = useChromium();

/** What each import lacks, as the error names it, and the file that mends it. */
const MISSING = [
  ["own/word.js", "lib/own/word.ts"],
  ["lib/indexed", "lib/indexed/index.ts"],
  ["aliased/word", "lib/aliased/word.ts"],
  ["deep/word.js", "lib/deep/word.ts"],
  ["plain/word.mjs", "lib/plain/word.mjs"],
  ["npm install words", "node_modules/words/index.js"],
] as const;

const TOOLS = `
  import { tool } from "toolhaft";
  import "./lib/own/word.js";
  import "./lib/indexed";
  import "@/aliased/word";
  import "./lib/middle.js";
  import "./lib/middle.mjs";
  import "words";
  export const say = tool({ name: "say", description: "Loaded at last.", execute: () => "" });`;

test("creating a missing import reloads the tools, wherever the loader would look for it", async () => {
  const cwd = folderWith({
    "tools.ts": TOOLS,
    "tsconfig.json": '{ "compilerOptions": { "paths": { "@/*": ["./lib/*"] } } }',
    "lib/middle.ts": 'import "./deep/word.js";',
    "lib/middle.mjs": 'import "./plain/word.mjs";',
    // With its folder there already, a new file changes nothing that was loaded.
    ...Object.fromEntries(MISSING.map(([, file]) => [join(dirname(file), "README"), ""])),
  });
  const page = await open((await startPlayground(["tools.ts"], { cwd })).url);
  for (const [error, file] of MISSING) {
    await shows(page.getByRole("alert"), error);
    writeFileSync(join(cwd, file), "export {};");
  }
  await shows(page.getByRole("main"), "Loaded at last.");
});
