// The same mishaps, put to each library at its defaults through its own agent loop.
import "./prepare-peers.js";
import { report } from "./measure.js";
import { aiSdk } from "./safety/ai-sdk.js";
import { langChain } from "./safety/langchain.js";
import type { Library, Row } from "./safety/library.js";
import { mastra } from "./safety/mastra.js";
import { mcpSdk } from "./safety/mcp-sdk.js";
import { openAiAgents } from "./safety/openai-agents.js";
import { begin, fixFor, ROWS } from "./safety/rows.js";
import { SCRIPT_ROW } from "./safety/scripts.js";
import { toolhaft } from "./safety/toolhaft.js";

const LIBRARIES = [toolhaft, aiSdk, langChain, openAiAgents, mastra, mcpSdk];

async function cellOf(library: Library, row: Row): Promise<string> {
  if (library.outOfScope?.includes(row)) return "not its job";
  const [, check] = ROWS[row];
  const fault = await check(library, undefined);
  if (!fault) return "safe";
  if (library === toolhaft) process.exitCode = 1;
  const option = fixFor(library, row);
  return option && !(await check(library, row)) ? `**${fault}**; safe with ${option}` : `**${fault}**`;
}

// Running nothing would pass most rows, so each library must first get an ordinary call right.
for (const library of LIBRARIES) {
  const { runs, seen, ended } = begin(library, undefined);
  await ended;
  if (runs.length !== 1 || seen.join() !== "Refunded.")
    throw new Error(`${library.name} did not run an ordinary call.`);
}

const table = [];
for (const row of Object.keys(ROWS) as Row[]) {
  const cells: Record<string, string> = { Case: ROWS[row][0] };
  for (const library of LIBRARIES) cells[library.name] = await cellOf(library, row);
  table.push(cells);
}
const scriptCells: Record<string, string> = { Case: "An approval sent twice to a script" };
for (const library of LIBRARIES) {
  const runs = await SCRIPT_ROW[library.name]?.();
  if (runs === 0) throw new Error(`The approved call of ${library.name}'s script did not run.`);
  if (library === toolhaft && runs !== 1) process.exitCode = 1;
  scriptCells[library.name] = runs === undefined ? "not tried" : runs === 1 ? "safe" : `**ran ${runs} times**`;
}
table.push(scriptCells);
report("Safety at each library's defaults", table);
console.log("\nEach option that is named was run too. With code of your own, any row can be made safe in any library.");
// Tools that ignore abort are still pending, and some libraries keep a timer for them.
process.exit();
