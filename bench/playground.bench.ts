import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readCorpus } from "../test/support/shared-data.js";
import { median, report } from "./measure.js";

// An import would go through jiti, which breaks this package.
const { chromium } = createRequire(import.meta.url)("playwright-core") as typeof import("playwright-core");
const corpus = readCorpus<{ name: string; description: string; inputSchema: object }>("mcp-tools.jsonl");
const bin = join(import.meta.dirname, "../dist/cli/bin.js");
const folder = mkdtempSync(join(tmpdir(), "toolhaft-"));
const file = join(folder, "tools.mjs");

function writeTools(size: number, prefix: string): string[] {
  const definitions = Array.from({ length: size }, (_, index) => {
    const { name, description, inputSchema } = corpus[index % corpus.length]!;
    return { name: `${prefix}${index}_${name.slice(0, 50)}`, description: description || name, input: inputSchema };
  });
  const tools = `${JSON.stringify(definitions)}.map((each) => tool({ ...each, execute: () => "" }))`;
  writeFileSync(file, `import { tool } from "toolhaft";\nexport default ${tools};`);
  return definitions.map(({ name }) => name);
}

/** The median of five, in milliseconds. */
async function timed(step: (round: number) => Promise<unknown>): Promise<number> {
  const times = [];
  for (let round = 1; round <= 5; round++) {
    const start = performance.now();
    await step(round);
    times.push(performance.now() - start);
  }
  return median(times);
}

const executablePath = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath });
const rows = [];
for (const size of [10, 1000]) {
  const names = writeTools(size, "t");
  const server = spawn(process.execPath, [bin, "dev", file], { stdio: ["ignore", "pipe", "ignore"] });
  try {
    const url = /http\S+/.exec(String(await once(server.stdout, "data")))![0];
    const page = await browser.newPage();
    const showing = (selector: string, text = ""): Promise<unknown> =>
      page.waitForFunction((want) => document.querySelector(want.selector)?.textContent.startsWith(want.text), {
        selector,
        text,
      });
    rows.push({
      Tools: size,
      "Open the page": await timed(() => page.goto(url).then(() => showing("h1", names[0]))),
      "Pick a tool": await timed((round) => page.press(".picker", "ArrowDown").then(() => showing("h1", names[round]))),
      Search: await timed((round) =>
        page.fill("[type=search]", `t${round}_`).then(() => showing(".name", names[round])),
      ),
      // With no tool named in its address, the page shows the first.
      "See a saved change": await page
        .goto(url)
        .then(() => showing("h1", names[0]))
        .then(() => timed((round) => showing("h1", writeTools(size, `v${round}t`)[0]))),
    });
    await page.close();
  } finally {
    server.kill();
  }
}
await browser.close();
rmSync(folder, { recursive: true });
report("The playground, in milliseconds", rows);
