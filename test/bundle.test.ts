import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { build } from "esbuild";
import { expect, it, onTestFinished } from "vitest";

const PROGRAM = `
import { runtime, tool, toolbox } from "toolhaft";
let runs = 0;
const pay = tool({ name: "pay", description: "Pays.", approval: true, execute: () => ++runs });
const plan = tool({ name: "plan", description: "Plans.", effect: "idempotent", inject: runtime, execute: (_, { tools }) => tools.call(pay) });
const box = toolbox([plan], { middleware: [(call, next) => next(call)] });
const call = { id: "1", name: "plan", arguments: "{}" };
const [first, second] = await Promise.all([box.execute(call, { key: "k" }), box.execute(call, { key: "k" })]);
await box.decide(first.approval.id, { approved: true });
const results = await Promise.all([first, second].map(({ approval }) => box.resume(approval.id)));
console.log(JSON.stringify([results.map(({ artifact }) => artifact), runs]));
`;

it("pauses, resumes and replays from inside a user's bundle", async () => {
  const outdir = mkdtempSync(join(tmpdir(), "toolhaft-bundle-"));
  onTestFinished(() => rmSync(outdir, { recursive: true }));
  await build({
    stdin: { contents: PROGRAM, resolveDir: import.meta.dirname },
    absWorkingDir: outdir,
    outdir,
    outExtension: { ".js": ".mjs" },
    format: "esm",
    bundle: true,
    splitting: true,
  });
  expect(execFileSync(process.execPath, [join(outdir, "stdin.mjs")], { encoding: "utf8" })).toBe("[[1,1],1]\n");
});
