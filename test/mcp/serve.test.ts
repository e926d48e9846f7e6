import { once } from "node:events";
import { createInterface } from "node:readline";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { describe, expect, it } from "vitest";
import { BIN, folderWith, startCommand, toolhaft } from "../support/command.js";
import { APPROVE, clientFor, connectTo, REVISIONS } from "../support/mcp.js";
import { text } from "./shop.js";

const FILES = {
  "tools.mjs": `
    import { execSync } from "node:child_process";
    import { writeSync } from "node:fs";
    import { fromContext, tool } from "toolhaft";
    console.log("loading");
    setInterval(() => {}, 1000);
    export const whoami = tool({ name: "whoami", description: "Name the caller.", inject: { user: fromContext() }, approval: true, execute: (_, { user }) => user });
    export const noisy = tool({ name: "noisy", description: "Log in every way.", async execute() {
      await new Promise((resolve) => setTimeout(resolve, 20));
      process.stdout.write("stream ");
      writeSync(1, "descriptor ");
      execSync("echo child", { stdio: ["ignore", "inherit", "inherit"] });
      throw new Error("s3cret");
    } });`,
  "context.json": '{ "user": "alice" }',
  "context.mjs": "export default (auth) => ({ user: auth.clientId });",
  "verify.mjs": "export default (token) => (token === 'good' ? { token, clientId: 'bob', scopes: [] } : undefined);",
};

describe("toolhaft serve", () => {
  it.each(REVISIONS)(
    "serves a client of %s on standard input and output, and asks it for approval",
    async (revision) => {
      const client = clientFor(revision, { answer: () => APPROVE });
      const args = [BIN, "serve", "tools.mjs", "--context", "context.json"];
      await client.connect(
        new StdioClientTransport({ command: process.execPath, args, cwd: folderWith(FILES), stderr: "ignore" }),
      );
      expect((await client.callTool({ name: "whoami" })).content).toEqual(text("alice"));
    },
  );

  it("answers what was piped in, keeps every kind of log off standard output, and ends", async () => {
    const input = `${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "noisy" } })}\n`;
    const { status, stdout, stderr } = await toolhaft(["serve", "tools.mjs"], { cwd: folderWith(FILES), input });
    expect(JSON.parse(stdout)).toMatchObject({ id: 1, result: { isError: true } });
    expect(stdout).not.toContain("s3cret");
    expect(stderr).toMatch(/loading[^]*stream descriptor child[^]*s3cret/);
    expect(status).toBe(0);
  });

  it.each(["SIGTERM", "SIGKILL"] as const)("leaves no process behind after %s", async (signal) => {
    const child = startCommand(["serve", "tools.mjs"], { cwd: folderWith(FILES) });
    await once(child.stderr, "data");
    child.kill(signal);
    // The pipe ends only when every process that holds it has gone.
    await once(child.stdout.resume(), "end");
    expect(child.stdout.readableEnded).toBe(true);
  });

  it("serves HTTP, with context from the verifier's answer", async () => {
    const child = startCommand(
      ["serve", "tools.mjs", "--http", "0", "--verify", "verify.mjs", "-c", "context.mjs", "--yes"],
      { cwd: folderWith(FILES) },
    );
    let url = "";
    for await (const line of createInterface(child.stderr)) if ((url = /http:\S+/.exec(line)?.[0] ?? "")) break;
    await expect(connectTo(url, "2025-11-25", { token: "bad" })).rejects.toMatchObject({ status: 401 });
    expect(
      (await (await connectTo(url, "2026-07-28", { token: "good" })).callTool({ name: "whoami" })).content,
    ).toEqual(text("bob"));
    child.kill("SIGINT");
    expect(await once(child, "exit")).toEqual([0, null]);
  });

  it.each([
    [["tools.mjs", "--http", "web"], "0 to 65535"],
    [["tools.mjs", "--http", "0", "--host", "0.0.0.0"], "TOOLHAFT_TOKEN"],
    [["tools.mjs", "--verify", "verify.mjs"], "Add --http"],
    [["absent.mjs"], "absent.mjs"],
  ])("ends with status 2 for %j", async (words, message) => {
    expect(await toolhaft(["serve", ...words], { cwd: folderWith(FILES) })).toEqual({
      status: 2,
      stdout: "",
      stderr: expect.stringContaining(message),
    });
  });
});
