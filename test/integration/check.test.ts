import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { Client } from "@modelcontextprotocol/client";
import { describe, expect, it, onTestFinished } from "vitest";
import { readListing } from "../../src/cli/check/read-listing.js";
import type { Report } from "../../src/cli/check/report.js";
import { reviewTools } from "../../src/cli/check/review.js";
import { BIN, type Ended, folderWith, startCommand, toolhaft } from "../support/command.js";
import { readCorpus } from "../support/shared-data.js";

const EXAMPLE = ["examples/support/tools.ts", "--context", "examples/support/context.ts"];

// No SDK would send these lists. It gives one tool a page.
const RAW_SERVER = `
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
const tools = JSON.parse(readFileSync(process.env.LISTING, "utf8"));
const serverInfo = { name: "raw", version: "1" };
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const at = Number(params?.cursor ?? 0);
  const result = {
    initialize: { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo },
    "tools/list": { tools: [tools[at]], nextCursor: at + 1 < tools.length ? String(at + 1) : undefined },
  }[method];
  const answer = result ? { result } : { error: { code: -32601, message: "No such method" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
}`;

function linesOf({ stdout }: Ended): string[] {
  return (JSON.parse(stdout) as Report).findings.map(({ tool, rule, path }) => `${tool} ${rule} ${path}`.trim());
}

describe("toolhaft check on a server", () => {
  it("starts a command, and passes it its own options", async () => {
    const { status, stdout } = await toolhaft(["check", "--strict", "--", process.execPath, BIN, "serve", ...EXAMPLE]);
    expect([status, stdout]).toEqual([0, expect.stringContaining("No findings in 4 tools.")]);
  });

  it("sends headers to a URL, and says when one is wanted", async () => {
    const server = startCommand(["serve", ...EXAMPLE, "--http", "0", "--token", "a-token-for-this-test"]);
    let url = "";
    for await (const line of createInterface({ input: server.stderr })) {
      if ((url = /http:\S+\/mcp/.exec(line)?.[0] ?? "")) break;
    }
    const admitted = await toolhaft(["check", url, "-H", "Authorization: Bearer a-token-for-this-test"]);
    expect([admitted.status, admitted.stdout]).toEqual([0, expect.stringContaining("No findings in 4 tools.")]);
    const refused = await toolhaft(["check", `${url}?key=private`]);
    expect([refused.status, refused.stderr]).toEqual([2, expect.stringContaining("--header")]);
    expect(refused.stderr).not.toContain("private");

    server.stderr.resume();
    server.kill();
    await once(server, "exit");
    const gone = await toolhaft(["check", url]);
    expect([gone.status, gone.stderr]).toEqual([2, expect.stringContaining("ECONNREFUSED")]);
  });

  it("speaks the older transport to a URL that ends in /sse", async () => {
    const results: Record<string, object> = {
      initialize: {
        protocolVersion: "2024-11-05",
        capabilities: { tools: {} },
        serverInfo: { name: "old", version: "1" },
      },
      "tools/list": { tools: [{ name: "blank", inputSchema: { type: "object" } }] },
    };
    let stream: ServerResponse | undefined;
    const server = createServer((request, response) => {
      if (request.method === "GET") {
        stream = response.writeHead(200, { "content-type": "text/event-stream" });
        stream.write("event: endpoint\ndata: /messages\n\n");
        return;
      }
      void json(request).then((body) => {
        const { id, method } = body as { id?: unknown; method: string };
        const result = results[method];
        const answer = result ? { result } : { error: { code: -32601, message: "No such method" } };
        if (id !== undefined) stream?.write(`data: ${JSON.stringify({ jsonrpc: "2.0", id, ...answer })}\n\n`);
        response.writeHead(202).end();
      });
    }).listen(0, "127.0.0.1");
    onTestFinished(() => server.close().closeAllConnections());
    await once(server, "listening");
    const ended = await toolhaft(["check", `http://127.0.0.1:${(server.address() as AddressInfo).port}/sse`, "--json"]);
    expect([ended.status, linesOf(ended)]).toEqual([1, ["blank missing-description"]]);
  });

  it("makes findings of the tools that cannot be imported, and reviews the rest", async () => {
    const inputSchema = { type: "object" };
    const listing = [
      { name: "blank", inputSchema },
      { name: "blank", description: "Open the second door.", inputSchema },
      null,
      {
        name: "dict",
        description: "Open\u200b a door.",
        inputSchema: { ...inputSchema, properties: { a: { type: "dict" } } },
      },
      { name: "absent", description: "Open the third door." },
      { name: "untyped", description: "Open the fourth door.", inputSchema: {} },
      { name: "output", description: "Open the fifth door.", inputSchema, outputSchema: { type: "dict" } },
      { name: "good", description: "Open the last door.", inputSchema },
    ];
    const cwd = folderWith({ "server.mjs": RAW_SERVER, "listing.json": JSON.stringify(listing) });
    const env = { LISTING: "listing.json" };
    const ended = await toolhaft(["check", "--json", "--", process.execPath, "server.mjs"], { cwd, env });
    expect(ended.status).toBe(1);
    expect(linesOf(ended)).toEqual([
      "blank invalid-tool",
      "blank missing-description",
      "#3 invalid-tool",
      "dict broken-schema /properties/a/type",
      "dict hidden-characters",
      "absent broken-schema",
      "untyped broken-schema /type",
      "output broken-schema",
    ]);
  });

  it("shows what a command wrote before it ended, as text", async () => {
    const program = String.raw`console.error("No database\x1b[2J"); process.exit(3)`;
    const { status, stderr } = await toolhaft(["check", "--", process.execPath, "-e", program]);
    expect([status, stderr]).toEqual([2, expect.stringContaining("It wrote:\n  No database\\u001b[2J")]);
  });

  it("gives up on a command that never answers, and leaves it not running", async () => {
    const cwd = folderWith();
    const program = `require("fs").appendFileSync("pids", process.pid + " "); setTimeout(() => {}, 30000)`;
    const { status, stderr } = await toolhaft(["check", "--timeout", "2", "--", process.execPath, "-e", program], {
      cwd,
    });
    expect([status, stderr]).toEqual([2, expect.stringContaining("did not answer in 2 s")]);
    for (const pid of readFileSync(join(cwd, "pids"), "utf8").trim().split(" ")) {
      expect(() => process.kill(Number(pid), 0)).toThrow("ESRCH");
    }
  });
});

describe("toolhaft check on a module that does not load", () => {
  const check = (source: string): Promise<Ended> =>
    toolhaft(["check", "tools.ts", "--json"], { cwd: folderWith({ "tools.ts": source }) });
  const defining = (fields: string): string =>
    `import { tool, toolbox } from "toolhaft";\nconst make = () => tool({ name: "a", execute() {}, ${fields} });
    export default toolbox([make(), make()]);`;

  it.each([
    [defining('description: " "'), ["a missing-description"]],
    [defining('description: "Opens.", cache: { ttl: 1 }'), ["a invalid-tool"]],
    [defining('description: "Opens."'), ["a invalid-tool"]],
    [
      "/** @tool */\nexport function a() {}\n/** Opens.\n * @tool */\nexport function b(x: Map<string, string>) {}",
      ["a missing-description", "b invalid-tool"],
    ],
  ])("makes findings of refused definitions (%#)", async (source, expected) => {
    const ended = await check(source);
    expect([ended.status, linesOf(ended)]).toEqual([1, expected]);
  });

  it("gives status 2 for any other error", async () => {
    expect(await check('throw new Error("No database");')).toMatchObject({ status: 2, stdout: "" });
  });
});

it("finds the known faults of real servers' tools", async () => {
  const rows = readCorpus<{ server: string; name: string; description?: string }>("mcp-tools.jsonl");
  const client = new Client({ name: "test", version: "1" });
  const lines: string[] = [];
  for (const listing of Map.groupBy(rows, ({ server }) => server).values()) {
    const { inventory, findings } = readListing(client, listing);
    for (const { rule, tool } of [...findings, ...(await reviewTools(inventory!))]) lines.push(`${rule} ${tool}`);
  }
  const undescribed = rows.filter(({ description }) => !description?.trim());
  expect(lines.filter((line) => line.startsWith("missing-description "))).toHaveLength(undescribed.length);
  expect(lines).toEqual(
    expect.arrayContaining(["broken-schema wait", "similar-tools crm_batch_read_objects", "large-tool API-coins-id"]),
  );
  // They hold emoji and several scripts, and nothing hidden.
  expect(lines.filter((line) => line.startsWith("hidden-characters "))).toEqual([]);
});
