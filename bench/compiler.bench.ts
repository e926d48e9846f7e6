// Deriving 200 tools, each time in a new process: with an empty cache, and with a full one.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { median, report } from "./measure.js";

const TOOLS = 200;
const ROUNDS = 5;
const root = join(import.meta.dirname, "..");

const functionText = (index: number): string => `
interface Filter${index} {
  /** Only orders in this state. */
  status?: "open" | "paid" | "sent";
  tags: string[];
  since?: Date;
}

/**
 * Search the orders of shop ${index}.
 * @tool
 * @param query Words to look for.
 * @param limit How many to return. {@minimum 1} {@maximum 50}
 */
export function search${index}(
  user: Injected<{ id: string }, "user">, query: string, filter: Filter${index}, limit = 10,
) {
  return [user.id, query, filter, limit];
}`;

const SOURCES = {
  "package.json": '{ "type": "module" }',
  "functions.ts": `import type { Injected } from "toolhaft";
    ${Array.from({ length: TOOLS }, (_, index) => functionText(index)).join("\n")}`,
  "app.ts": `import { tool } from "toolhaft";
    import * as functions from "./functions.js";
    if (Object.values(functions).map((fn) => tool(fn)).length !== ${TOOLS}) throw new Error("Tools are missing.");`,
  "derive.js": `import { readFileSync } from "node:fs";
    import { resolve } from "node:path";
    const started = performance.now();
    const { planExports } = await import(${JSON.stringify(pathToFileURL(join(root, "dist/compiler/compile.js")).href)});
    const { functions } = planExports(resolve("functions.ts"), readFileSync("functions.ts", "utf8"));
    if (functions.length !== ${TOOLS}) throw new Error("Tools are missing.");
    console.log(performance.now() - started);`,
};

const folder = mkdtempSync(join(tmpdir(), "toolhaft-bench-"));
const cache = join(folder, "cache");

/** The time that the program prints, or else that of its whole process. */
function milliseconds(words: string[]): number {
  const started = performance.now();
  const printed = execFileSync(process.execPath, words, {
    cwd: folder,
    env: { ...process.env, TOOLHAFT_CACHE_DIR: cache },
  });
  return printed.length > 0 ? Number(printed.toString()) : performance.now() - started;
}

function coldAndCached(label: string, words: string[]): Record<string, string | number> {
  const rounds = Array.from({ length: ROUNDS }, () => {
    rmSync(cache, { recursive: true, force: true });
    return { cold: milliseconds(words), cached: milliseconds(words) };
  });
  const cold = median(rounds.map((round) => round.cold));
  const cached = median(rounds.map((round) => round.cached));
  return { Measured: label, "Cold (ms)": cold, "Cached (ms)": cached, "Times faster": cold / cached };
}

try {
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(root, join(folder, "node_modules/toolhaft"));
  for (const [name, text] of Object.entries(SOURCES)) writeFileSync(join(folder, name), text);
  report(`Deriving ${TOOLS} tools`, [
    coldAndCached("Deriving, with loading the compiler", ["derive.js"]),
    coldAndCached("A whole process under toolhaft/register", ["--import", "toolhaft/register", "app.ts"]),
  ]);
} finally {
  rmSync(folder, { recursive: true });
}
