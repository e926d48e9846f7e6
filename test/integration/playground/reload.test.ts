import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "vitest";
import { startPlayground } from "../../dev/playground.js";
import { folderWith } from "../../support/command.js";
import { shows, useChromium } from "./browser.js";

const open = useChromium();

/** What each import lacks, as the error names it, and the file that mends it, with its content if that matters. */
const MISSING = [
  ["own/word.js", "lib/own/word.ts"],
  ["lib/indexed", "lib/indexed/index.ts"],
  ["aliased/word", "lib/aliased/word.ts"],
  ["deep/word.js", "lib/deep/word.ts"],
  ["plain/word.mjs", "lib/plain/word.mjs"],
  ["npm install words", "node_modules/words/index.js"],
  ["cannot be resolved (Word)", "lib/types/word.ts", "export type Word = { text: string };"],
  ["Cannot load context.ts", "lib/data/user.json", "{}"],
] as const;

const TOOLS = `
  import { tool } from "toolhaft";
  import "./lib/own/word.js";
  import "./lib/indexed";
  import "@/aliased/word";
  import "./lib/middle.js";
  import "./lib/middle.mjs";
  import "words";
  export * from "./lib/functions.js";
  export const say = tool({ name: "say", description: "Loaded at last.", execute: () => "" });`;

test("creating a missing import reloads the tools, wherever the loader would look for it", async () => {
  const cwd = folderWith({
    "tools.ts": TOOLS,
    "tsconfig.json": '{ "compilerOptions": { "paths": { "@/*": ["./lib/*"] } } }',
    "lib/middle.ts": 'import "./deep/word.js";',
    "lib/middle.mjs": 'import "./plain/word.mjs";',
    "lib/functions.ts": `import type { Word } from "./types/word.js";
      /**
       * Spell a word.
       * @tool
       */
      export function spell(word: Word): string { return word.text; }`,
    "context.ts": 'export { default } from "./lib/data/user.json";',
    // With its folder there already, a new file changes nothing that was loaded.
    ...Object.fromEntries(MISSING.map(([, file]) => [join(dirname(file), "README"), ""])),
  });
  const page = await open((await startPlayground(["tools.ts", "--context", "context.ts"], { cwd })).url);
  for (const [error, file, content = "export {};"] of MISSING) {
    await shows(page.getByRole("alert"), error);
    writeFileSync(join(cwd, file), content);
  }
  await shows(page.getByRole("main"), "Loaded at last.");
});
