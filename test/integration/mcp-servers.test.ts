import { readFileSync, realpathSync } from "node:fs";
import { join } from "node:path";
import type { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { agent, textOf, toolbox, type ToolEvent } from "toolhaft";
import { mcpTools } from "toolhaft/mcp";
import { scriptedModel } from "toolhaft/testing";
import { expect, it } from "vitest";
import { remote } from "../mcp/remote.js";
import { folderWith } from "../support/command.js";
import { clientFor, overMcp, REVISIONS } from "../support/mcp.js";
import { programPath, requireProgram } from "../support/programs.js";
import { sampleOf } from "../support/long.js";
import { readCorpus } from "../support/shared-data.js";

async function started(program: string, word: string, cwd: string): Promise<{ client: Client; pid: number }> {
  const client = clientFor("2025-11-25");
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [programPath(program), word],
    cwd,
    stderr: "ignore",
  });
  await client.connect(transport);
  return { client, pid: transport.pid as number };
}

it("uses the official filesystem server under an agent, with approval laid over its writes", async () => {
  const folder = realpathSync(folderWith({ "notes.txt": "one\ntwo\n" }));
  const { client } = await started("mcp-server-filesystem", folder, folder);
  const tools = await mcpTools(client, {
    trustAnnotations: true,
    override: ({ annotations }) => ({ approval: !annotations?.readOnlyHint }),
  });
  expect(tools).toHaveLength((await client.listTools()).tools.length);
  const box = toolbox(tools);
  const model = scriptedModel([
    {
      calls: [
        { name: "read_text_file", arguments: { path: join(folder, "notes.txt"), head: "1" } },
        { name: "read_text_file", arguments: { path: join(folder, "absent.txt") } },
      ],
    },
    { calls: [{ name: "write_file", arguments: { path: join(folder, "new.txt"), content: "three" } }] },
    "Done.",
  ]);
  const clerk = agent({ model, tools: box });
  const paused = await clerk.run("Tidy up");
  expect(paused.results.slice(0, 2)).toMatchObject([
    { artifact: { content: "one" }, content: [{ text: "one" }] },
    { error: { code: "tool_error" } },
  ]);
  expect(() => readFileSync(join(folder, "new.txt"))).toThrow("ENOENT");
  await box.decide(String(paused.approvals[0]?.id), { approved: true });
  expect((await clerk.resume(paused.id)).status).toBe("done");
  expect(readFileSync(join(folder, "new.txt"), "utf8")).toBe("three");
});

it("uses the official everything server, and knows nothing of a write that it dies in", async () => {
  const { client, pid } = await started("mcp-server-everything", "stdio", folderWith());
  const skipped: string[] = [];
  const box = toolbox(await mcpTools(client, { onSkip: ({ reason }) => skipped.push(reason) }));
  const call = (name: string, input: object = {}, onEvent?: (event: ToolEvent) => unknown) =>
    box.execute({ id: "1", name, arguments: input }, { onEvent });
  expect(skipped.filter((reason) => reason !== "It runs only as a task.")).toEqual([]);
  expect(textOf(await call("get-sum", { a: "2", b: 3 }))).toContain("5");
  expect((await call("get-tiny-image")).content).toContainEqual(
    expect.objectContaining({ type: "image", mediaType: "image/png" }),
  );
  expect(await call("get-structured-content", { location: "Chicago" })).toMatchObject({
    artifact: { temperature: expect.any(Number) },
  });
  expect(textOf(await call("get-resource-links", { count: 1 }))).toContain("demo://");

  const types: string[] = [];
  await call("trigger-long-running-operation", { duration: 0.3, steps: 3 }, ({ type }) => types.push(type));
  expect(types).toEqual(["call_start", "call_progress", "call_progress", "call_progress", "call_end"]);
  const lost = await call(
    "trigger-long-running-operation",
    { duration: 20, steps: 200 },
    ({ type }) => type === "call_progress" && process.kill(pid),
  );
  expect(lost).toMatchObject({ error: { code: "outcome_unknown" } });
});

it.each(REVISIONS)("imports the listed tools of real servers over %s, and serves them again", async (revision) => {
  const tools = sampleOf(readCorpus<object>("mcp-tools.jsonl")).map((row, index) => ({
    ...row,
    name: `tool_${index}`,
  }));
  const list = (cursor = "0") => {
    const end = Number(cursor) + 100;
    return { tools: tools.slice(Number(cursor), end), ...(end < tools.length && { nextCursor: String(end) }) };
  };
  const skipped: string[] = [];
  const imported = await mcpTools((await remote(revision, { list })).client, {
    onSkip: ({ reason }) => skipped.push(reason),
  });
  expect([imported.length, skipped]).toEqual([tools.length, []]);
  expect((await (await overMcp(toolbox(imported), revision)).listTools()).tools).toHaveLength(imported.length);
});

it("tells the owner of a version 1 client which package to install", async () => {
  const { Client: OldClient } = requireProgram("@modelcontextprotocol/sdk/client/index.js") as {
    Client: typeof Client;
  };
  await expect(mcpTools(new OldClient({ name: "old", version: "1" }))).rejects.toMatchObject({
    name: "SetupError",
    message: expect.stringContaining("npm install @modelcontextprotocol/client"),
  });
});
