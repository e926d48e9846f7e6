import { readFileSync } from "node:fs";
import { join } from "node:path";
import { folderWith, ROOT } from "../support/command.js";

export const TOOLS = join(ROOT, "test/cli/fixtures/tools.ts");
export const SUPPORT = join(ROOT, "examples/support");

/** Where the fixture's `pay` leaves its marks. */
export function ledger(): { cwd: string; env: { LEDGER: string }; paid: () => number[] } {
  const cwd = folderWith({ ledger: "" });
  const LEDGER = join(cwd, "ledger");
  return { cwd, env: { LEDGER }, paid: () => readFileSync(LEDGER, "utf8").split("\n").filter(Boolean).map(Number) };
}

/** An assistant message of OpenAI Chat. */
export function chatReply(...calls: [name: string, input: object][]): string {
  const tool_calls = calls.map(([name, input], index) => ({
    id: `call_${index}`,
    type: "function",
    function: { name, arguments: JSON.stringify(input) },
  }));
  return JSON.stringify({ role: "assistant", content: null, tool_calls });
}
