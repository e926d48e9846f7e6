// `npm run bench` runs every *.bench.ts here, each in a process of its own. `npm run bench -- call agent` runs some.
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";

const SUFFIX = ".bench.ts";
const known = readdirSync(import.meta.dirname)
  .filter((file) => file.endsWith(SUFFIX))
  .map((file) => file.slice(0, -SUFFIX.length));
const asked = process.argv.slice(2);
const unknown = asked.find((name) => !known.includes(name));
if (unknown) {
  console.error(`There is no benchmark "${unknown}". Choose from: ${known.join(", ")}.`);
  process.exit(2);
}

console.log(`Node ${process.version}, ${cpus().length} cores, ${cpus()[0]?.model}`);
const env = { ...process.env, OPENAI_AGENTS_DISABLE_TRACING: "1", LANGSMITH_TRACING: "false", DO_NOT_TRACK: "1" };
for (const name of asked.length > 0 ? asked : known) {
  const file = join(import.meta.dirname, name + SUFFIX);
  const { status } = spawnSync(process.execPath, ["--expose-gc", "--import", "toolhaft/register", file], {
    stdio: "inherit",
    env,
  });
  if (status !== 0) process.exitCode = 1;
}
