import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { build } from "esbuild";
import { expect, onTestFinished, test } from "vitest";
import { folderWith, ROOT } from "../support/command.js";
import { programPath, requireProgram } from "../support/programs.js";

const FIXTURES = join(ROOT, "test/integration/fixtures");
const EACH = ["Ada: 4", "invalid_arguments", "invalid_arguments", "truncated_arguments", "Ada: 8"];
const EXPECTED = { zod: EACH, plain: EACH, hang: "timeout", keyed: ["Ada: 2", "Ada: 2 (replayed)"] };

type Worker = { dispatchFetch(url: string): Promise<Response>; dispose(): Promise<void> };

test.for([
  ["bun", ["run", "--no-install"]],
  ["deno", ["run", "--no-lock", "--no-prompt", "--cached-only", "--node-modules-dir=manual"]],
] as const)("the root entry runs calls on %s", ([runtime, words]) => {
  const env = { ...process.env, DENO_DIR: folderWith(), DENO_NO_UPDATE_CHECK: "1" };
  const program = join(FIXTURES, "print-runtime-calls.js");
  const printed = execFileSync(programPath(runtime), [...words, program], {
    cwd: ROOT,
    env,
    encoding: "utf8",
    timeout: 60_000,
  });
  expect(JSON.parse(printed)).toEqual(EXPECTED);
});

test("the root entry runs calls on workerd, without Node's modules, across requests that overlap", async () => {
  const { outputFiles } = await build({
    entryPoints: [join(FIXTURES, "runtime-calls.js")],
    bundle: true,
    format: "esm",
    platform: "browser",
    conditions: ["workerd"],
    write: false,
  });
  const { Miniflare } = requireProgram("miniflare") as { Miniflare: new (options: object) => Worker };
  const options = {
    cf: false,
    host: "127.0.0.1",
    modules: true,
    script: outputFiles[0]?.text,
    compatibilityDate: "2025-01-01",
  };
  const worker = new Miniflare(options);
  onTestFinished(() => worker.dispose());
  const request = async (): Promise<unknown> => (await worker.dispatchFetch("http://localhost/")).json();
  expect(await Promise.all([request(), request(), request()])).toEqual([EXPECTED, EXPECTED, EXPECTED]);
  expect(await request()).toEqual(EXPECTED);
});
