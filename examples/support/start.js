// What `npm start` runs: the sample reply, through the real command.
import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("../../", import.meta.url));
const bin = fileURLToPath(new URL("../../dist/cli/bin.js", import.meta.url));
const words = [
  "run",
  "examples/support/tools.ts",
  "examples/support/reply.json",
  "--context",
  "examples/support/context.ts",
];

console.log("A support desk answers a sample reply. The sample is model-written; no provider is called.\n");
const { status } = spawnSync(process.execPath, [bin, ...words], { cwd: root, stdio: "inherit" });
process.exitCode = status ?? 1;

console.log(`
To run your own tools and reply, from any folder, put their paths in this command:

  node ${/^[\w/.-]+$/.test(bin) ? bin : `"${bin}"`} ${words.join(" ")}

Leave out --context if your tools inject nothing. Add --json for the messages to send back.
Packages that your tools import, such as zod, must be installed beside them; toolhaft need not be.
For a refund that needs your approval, try examples/support/large-refund.json as the reply.`);
