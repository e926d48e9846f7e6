// Loads GitHub's OpenAPI document beside fastmcp, and makes a call beside a bare fetch.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { runtime, textOf, tool, toolbox } from "toolhaft";
import { openApiTools } from "toolhaft/openapi";
import { GITHUB, peerPath } from "../test/integration/openapi/peers.js";
import { measure, median, report } from "./measure.js";

// A document is loaded once, when a program starts, so each load has a new process. Imports are not counted.
const LOADERS = {
  Toolhaft: `
    import { openApiTools } from "toolhaft/openapi";
    const load = async (text) => (await openApiTools(text, { baseUrl })).length;`,
  fastmcp: `
    import { fromOpenAPI } from "${pathToFileURL(peerPath("fastmcp/dist/openapi/index.js")).href}";
    import { FastMCP } from "${pathToFileURL(peerPath("fastmcp/dist/FastMCP.js")).href}";
    let count = 0;
    const server = new (class extends FastMCP {
      addTool(tool) { count++; super.addTool(tool); }
    })({ name: "github", version: "1.0.0" });
    const load = (text) => fromOpenAPI({ spec: JSON.parse(text), baseUrl, maxTools: 9999, server }).then(() => count);`,
};

function loadOnce(loader: string): { tools: number; milliseconds: number } {
  const program = `${loader}
    import { readFileSync } from "node:fs";
    const baseUrl = "http://127.0.0.1:1";
    const text = readFileSync(process.argv[1], "utf8");
    const before = process.cpuUsage();
    const tools = await load(text);
    const { user, system } = process.cpuUsage(before);
    console.log(JSON.stringify({ tools, milliseconds: (user + system) / 1000 }));`;
  const words = ["--input-type=module", "--eval", program, peerPath(GITHUB)];
  return JSON.parse(execFileSync(process.execPath, words, { encoding: "utf8", stdio: "pipe" }));
}

const rounds = Array.from({ length: 7 }, () => Object.values(LOADERS).map(loadOnce));
const loads = Object.keys(LOADERS).map((name, index) => ({
  "Loaded by": name,
  Tools: rounds[0]![index]!.tools,
  "CPU ms": median(rounds.map((round) => round[index]!.milliseconds)),
}));
report(
  "Loading GitHub's OpenAPI document",
  loads.map((row) => ({ ...row, Ratio: row["CPU ms"] / loads[1]!["CPU ms"] })),
);

// The server has a process of its own, so that its work is not counted on both sides.
const SERVER = `require("node:http")
  .createServer((_, reply) => reply.setHeader("content-type", "application/json").end(process.argv[1]))
  .listen(0, "127.0.0.1", function () { console.log(this.address().port) })`;
const text = readFileSync(peerPath(GITHUB), "utf8");

async function measureCalls(baseUrl: string, reply: string): Promise<void> {
  const headers = { authorization: "Bearer a-token-to-look-for", accept: "application/json" };
  const box = toolbox(await openApiTools(text, { baseUrl, headers, include: ({ name }) => name === "issues_get" }));
  const call = { id: "1", name: "issues_get", arguments: '{"owner":"octocat","repo":"hello","issue_number":1347}' };
  const url = `${baseUrl}/repos/octocat/hello/issues/1347`;
  const byHand = toolbox([
    tool({
      name: "issues_get",
      description: "Get an issue, from an address that is already written.",
      effect: "read",
      input: box.specs()[0]!.inputSchema,
      inject: { signal: runtime.signal },
      execute: async (_input, { signal }) => (await fetch(url, { headers, signal })).json(),
    }),
  ]);

  const repeated = (one: () => Promise<boolean>) => async (count: number) => {
    for (let done = 0; done < count; done++) if (!(await one())) throw new Error("The reply was wrong.");
  };
  const contenders = {
    "fetch and json()": repeated(async () => (await (await fetch(url, { headers })).json()).number === 1347),
    "The same with a signal, and JSON.stringify for a model": repeated(async () => {
      const response = await fetch(url, { headers, signal: new AbortController().signal });
      return JSON.stringify(await response.json()) === reply;
    }),
    "The same inside a tool": repeated(async () => textOf(await byHand.execute(call)) === reply),
    "An OpenAPI tool": repeated(async () => textOf(await box.execute(call)) === reply),
  };
  for (const run of Object.values(contenders)) await run(3000);
  const cpu = await measure(contenders, { rounds: 21 });
  const wall = await measure(contenders, { rounds: 21, clock: "wall" });
  report(
    `A GET to loopback, with a reply of ${reply.length} bytes`,
    (Object.keys(contenders) as (keyof typeof contenders)[]).map((name) => ({
      "Sent by": name,
      "CPU µs": cpu[name],
      "CPU ratio": cpu[name] / cpu["fetch and json()"],
      "Wall µs": wall[name],
      "Wall ratio": wall[name] / wall["fetch and json()"],
    })),
  );
}

for (const value of [{ number: 1347, title: "Found a bug" }, JSON.parse(text).components.examples.issue.value]) {
  const reply = JSON.stringify(value);
  const server = spawn(process.execPath, ["--input-type=commonjs", "--eval", SERVER, reply]);
  try {
    await measureCalls(`http://127.0.0.1:${Number(String(await once(server.stdout, "data")))}`, reply);
  } finally {
    server.kill();
  }
}
