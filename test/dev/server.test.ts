import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { type IncomingMessage, request } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import type { ToolDetail } from "../../src/cli/dev/views.js";
import { ledger, TOOLS } from "../cli/fixture.js";
import { folderWith, toolhaft } from "../support/command.js";
import { startPlayground, until, Visitor } from "./playground.js";

const PRIVATE = `
  import { fromContext, SetupError, tool, toolbox } from "toolhaft";
  import { word } from "./words/word.js";
  const inject = { user: fromContext<string>() };
  const fail = (_input: unknown, { user }: { user: string }) => { throw new Error("No row for " + user); };
  export default toolbox([
    tool({ name: "say", description: "Say the word of the day.", inject, approval: true, execute: () => word }),
    tool({ name: "word", description: "Look up today's word.", effect: "read", execute: () => word }),
    tool({ name: "fail", description: "Fail while it writes.", inject, execute: fail }),
    tool({ name: "throw", description: "Throw to the host.", inject, execute: fail, handleUnexpectedError: false }),
    tool({ name: "blame", description: "Blame the host.", inject, execute(_, { user }) { throw new SetupError(user); } }),
    tool({ name: "needy", description: "Need a database.", inject: { db: fromContext() }, execute: () => "" }),
  ], { actor: ({ user }) => user });`;
const FILES = {
  "tools.ts": PRIVATE,
  "words/word.ts": 'export const word = "one";',
  "context.json": '{"user":"s3cret"}',
};
const WORDS = ["tools.ts", "--context", "context.json"];

async function statusOf(url: URL, headers: Record<string, string> = {}, body?: string): Promise<number | undefined> {
  const sent = request(url, { headers, method: body === undefined ? "GET" : "POST" }).end(body);
  const [response] = (await once(sent, "response")) as [IncomingMessage];
  response.destroy();
  return response.statusCode;
}

/** The status that the handshake of a WebSocket gets. */
function handshakeStatus(url: URL, headers: Record<string, string> = {}): Promise<number | undefined> {
  const socket = new WebSocket(url, { headers });
  return new Promise((resolve) => {
    socket.on("open", () => resolve(101)).on("unexpected-response", (_, { statusCode }) => resolve(statusCode));
    // Leaving before the handshake is through counts as an error.
    onTestFinished(() => socket.on("error", () => {}).terminate());
  });
}

test("only a request with the token, to this host and from this page, runs a tool", async () => {
  const { env, paid } = ledger();
  const { url } = await startPlayground([TOOLS], { env });
  const call = new URL(`/api/call${url.search}`, url);
  const body = JSON.stringify({ name: "pay", arguments: '{"amount":5}' });
  expect(url.hostname).toBe("127.0.0.1");
  for (const path of ["/", "/api/updates", "/api/call", "/api/call?token=", "/api/call?token=wrong"]) {
    expect(await statusOf(new URL(path, url), {}, body)).toBe(401);
  }
  expect(await statusOf(call, { host: "other.test" }, body)).toBe(403);
  expect(await statusOf(call, { origin: "http://other.test" }, body)).toBe(403);
  const updates = new URL(`/api/updates${url.search}`, url);
  expect(await handshakeStatus(new URL("/api/updates?token=wrong", url))).toBe(401);
  expect(await handshakeStatus(updates, { host: "other.test" })).toBe(403);
  expect(await handshakeStatus(updates, { origin: "http://other.test" })).toBe(403);
  expect(await handshakeStatus(updates, { origin: url.origin })).toBe(101);
  expect(await statusOf(call)).toBe(405);
  for (const bad of ["{", "[]", '{"name":"pay","arguments":{}}']) expect(await statusOf(call, {}, bad)).toBe(400);
  expect(await statusOf(call, { "content-length": "99999999" }, body)).toBe(413);
  expect(paid()).toEqual([]);
  expect(await statusOf(call, { origin: url.origin }, body)).toBe(200);
  await expect.poll(paid, { timeout: 30_000 }).toEqual([5]);
  expect((await fetch(url)).headers.get("content-security-policy")).toContain("default-src 'none'; script-src 'self';");

  const second = await toolhaft(["dev", TOOLS, "--port", url.port]);
  expect(second).toMatchObject({ status: 2, stderr: expect.stringContaining("it is in use") });
});

test("context values, the actor and thrown text reach the terminal at most", async () => {
  const cwd = folderWith(FILES);
  const { url, terminal } = await startPlayground(WORDS, { cwd });
  const visitor = new Visitor(url);
  expect((await visitor.call("fail")).spans).toMatchObject([{ result: { hasHiddenCause: true } }]);
  for (const name of ["throw", "blame"]) expect((await visitor.call(name)).problem).toContain("in the terminal");
  expect((await visitor.call("needy")).problem).toContain('"db". Put it in the file of --context.');
  const injected = async (name: string): Promise<unknown> =>
    (await visitor.post<ToolDetail>("tool", { name })).injected;
  expect(await injected("say")).toEqual([{ name: "user", source: "context", isMissing: false }]);
  expect(await injected("needy")).toEqual([{ name: "db", source: "context", isMissing: true }]);
  await visitor.start("say");
  await until(() => visitor.approvals[0]);
  writeFileSync(join(cwd, "context.json"), '{"user": s3cret}');
  expect(await until(() => visitor.catalog?.error)).toContain("Cannot load context.json");
  expect(visitor.heard).not.toContain("s3cret");
  expect(terminal()).toContain("No row for s3cret");
});

test("an imported file is watched, even one that has never loaded, and an approval outlives a reload", async () => {
  const cwd = folderWith({ ...FILES, "words/word.ts": "export const word = ;" });
  const visitor = new Visitor((await startPlayground(WORDS, { cwd })).url);
  expect(await until(() => visitor.catalog?.error)).toContain("word.ts:1");
  await expect(visitor.start("word")).rejects.toThrow("409 The tools have not loaded yet.");
  writeFileSync(join(cwd, "words/word.ts"), 'export const word = "one";');
  await until(() => visitor.catalog?.version === 1);
  const waiting = await visitor.start("say");
  writeFileSync(join(cwd, "words/word.ts"), 'export const word = "two";');
  await until(() => visitor.catalog?.version === 2);
  expect((await visitor.call("word")).spans[0]?.result?.content).toEqual([{ type: "text", text: "two" }]);
  await visitor.post("decide", { id: visitor.approvals[0]?.id, approved: true });
  expect((await visitor.ended(waiting)).status).toBe("ok");
});

test("each sibling is approved on its own, once, and a stopped call takes its question back", async () => {
  const { env, paid } = ledger();
  const { url, child } = await startPlayground([TOOLS], { env });
  const visitor = new Visitor(url);
  const traceId = await visitor.start("pay_twice");
  const { id } = await until(() => visitor.approvals[0]);
  await expect(visitor.post("decide", { id, approved: "false" })).rejects.toThrow("400");
  await visitor.post("decide", { id, approved: true });
  await expect(visitor.post("decide", { id, approved: true })).rejects.toThrow("409");
  await until(() => visitor.approvals[0]?.input.includes("70"));
  await visitor.post("cancel", { traceId });
  const { spans } = await visitor.ended(traceId);
  await until(() => visitor.approvals.length === 0);
  const parents = spans.map(({ parentId }) => spans.findIndex((span) => span.id === parentId));
  expect(spans.map(({ kind, status }, index) => [kind, status, parents[index]])).toEqual([
    ["call", "aborted", -1],
    ["call", "ok", 0],
    ["approval", "approved", 1],
    ["call", "aborted", 0],
    ["approval", "aborted", 3],
  ]);
  expect(paid()).toEqual([60]);

  for (let sum = 0; sum < 100; sum++) await visitor.start("math.add", { first_number: sum });
  await until(() => !visitor.traces.has(traceId));
  const latecomer = new Visitor(url);
  await until(() => latecomer.catalog);
  expect([latecomer.traces.size, latecomer.spans.size]).toEqual([100, 100]);

  await visitor.start("wait", { milliseconds: 600_000 });
  child.kill("SIGINT");
  expect(await once(child, "exit")).toEqual([0, null]);
});

test.each([
  [["absent.ts"], "there is no such file"],
  [[TOOLS, "--instructions", "Be brief."], "Add --model"],
])("dev %j is bad usage", async (words, message) => {
  expect(await toolhaft(["dev", ...words])).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
});
