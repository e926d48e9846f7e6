import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { describe, expect, it } from "vitest";
import { startPlayground, until, Visitor } from "../dev/playground.js";
import { BIN, folderWith, toolhaft } from "../support/command.js";
import { clientFor } from "../support/mcp.js";
import { providerServer } from "../support/provider-server.js";
import { type Answer, json, NOWHERE, server } from "./api.js";

const parameter = (name: string): string => `{ name: ${name}, in: query, description: The shelf to look on. }`;
const FILES = {
  "api.yaml": `openapi: 3.1.0
paths:
  /books:
    get:
      operationId: listBooks
      summary: List the books that stand on one shelf of the library.
      parameters: [$ref: parts/shelf.yaml]
    trace: {}
`,
  "parts/shelf.yaml": parameter("shelf"),
  "broken.yaml": "openapi: 3.1.0\npaths: [",
  "tools.mjs": "",
};
const env = { BOOKS_AUTH: "Bearer s3cret-token", BOOKS_KEY: "s3cret-key" };
const CREDENTIALS = ["--header-env", "Authorization=BOOKS_AUTH", "--query-env", "key=BOOKS_KEY"];
const echo: Answer = (response, request, count) =>
  json(200, [request.url, request.headers.authorization])(response, request, count);
const ECHOED = '["/books?shelf=a&key=[hidden]","[hidden]"]';

describe("given an OpenAPI document", () => {
  it("list shows its tools, and warns of what it left out", async () => {
    const ended = await toolhaft(["list", "api.yaml", "--base-url", NOWHERE], { cwd: folderWith(FILES) });
    expect(ended).toMatchObject({ status: 0, stdout: expect.stringContaining("listBooks(shelf?: string)") });
    expect(ended.stderr).toContain("trace_books is left out. fetch cannot send TRACE.");
  });

  it("check reports what it left out", async () => {
    const words = ["check", "api.yaml", "--base-url", NOWHERE, "--json"];
    const { status, stdout } = await toolhaft(words, { cwd: folderWith(FILES) });
    expect([status, JSON.parse(stdout)]).toMatchObject([
      1,
      { findings: [{ rule: "invalid-tool", tool: "trace_books" }] },
    ]);
  });

  it("call sends the credentials of the environment", async () => {
    const { url, seen } = await server(echo);
    const words = ["call", "api.yaml", "listBooks", '{"shelf":"a"}', "--base-url", url, ...CREDENTIALS];
    expect((await toolhaft(words, { cwd: folderWith(FILES), env })).stdout).toContain(ECHOED);
    expect(seen).toMatchObject([{ url: "/books?shelf=a&key=s3cret-key", headers: { authorization: env.BOOKS_AUTH } }]);
  });

  it("serve is an MCP server", async () => {
    const args = [BIN, "serve", "api.yaml", "--base-url", (await server(echo)).url, ...CREDENTIALS];
    const client = clientFor("2025-11-25");
    await client.connect(
      new StdioClientTransport({ command: process.execPath, args, env, cwd: folderWith(FILES), stderr: "ignore" }),
    );
    const { content } = await client.callTool({ name: "listBooks", arguments: { shelf: "a" } });
    expect(content).toEqual([{ type: "text", text: ECHOED }]);
  });

  it("dev calls it, and reloads when a file that it refers to changes", async () => {
    const cwd = folderWith(FILES);
    const { url, seen } = await server(echo);
    const playground = await startPlayground(["api.yaml", "--base-url", url, ...CREDENTIALS], { cwd, env });
    const visitor = new Visitor(playground.url);
    await visitor.call("listBooks", { shelf: "a" });
    writeFileSync(join(cwd, "parts/shelf.yaml"), parameter("room"));
    await until(() => visitor.catalog?.version === 2);
    await visitor.call("listBooks", { room: "b" });
    expect(seen.map((request) => request.url.replace(/&.*/, ""))).toEqual(["/books?shelf=a", "/books?room=b"]);
    expect(visitor.heard).not.toContain("s3cret");
  });

  it("chat keeps the API's address apart from the model's", async () => {
    const { url, seen } = await server();
    const provider = await providerServer({ calls: [{ name: "listBooks" }] }, { text: "None." });
    const file = join(folderWith(FILES), "api.yaml");
    const words = ["chat", file, "--base-url", url, "--model", "openai:any", "--model-url", `${provider.url}/v1`];
    const { stdout } = await toolhaft(words, { input: "Books?\n", env: { OPENAI_API_KEY: "model-key" } });
    await provider.close();
    expect(stdout).toContain("None.");
    expect(seen.map(({ url, headers }) => [url, headers.authorization])).toEqual([["/books", undefined]]);
  });

  it.each([
    [["api.yaml"], "give the address of its API"],
    [["tools.mjs", "--base-url", NOWHERE], "are for an OpenAPI file"],
    [["broken.yaml", "--base-url", NOWHERE], "Cannot read broken.yaml: it is not valid YAML at line"],
    [["api.yaml", "--base-url", NOWHERE, "--header-env", "X-Key=s3cret"], 'for "X-Key" is not set'],
    [["api.yaml", "--base-url", NOWHERE, "--header-env", "Authorization: Bearer s3cret"], "takes NAME=VARIABLE"],
  ])("list %j is bad usage", async (words, message) => {
    const { status, stderr } = await toolhaft(["list", ...words], { cwd: folderWith(FILES) });
    expect([status, stderr]).toEqual([2, expect.stringContaining(message)]);
    expect(stderr).not.toContain("s3cret");
  });
});
