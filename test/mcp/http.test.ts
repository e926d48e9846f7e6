import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { tool, toolbox } from "toolhaft";
import { serveHttp } from "toolhaft/mcp";
import { describe, expect, it, vi } from "vitest";
import { overMcp, REVISIONS, served } from "../support/mcp.js";
import { byToken, shop, text } from "./shop.js";

const empty = toolbox([]);
const PING = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "ping" });
const clientInfo = { name: "test", version: "1" };
const INITIALIZE = JSON.stringify({
  jsonrpc: "2.0",
  id: 0,
  method: "initialize",
  params: { protocolVersion: "2025-11-25", capabilities: {}, clientInfo },
});

/** Not `fetch`, which will not set Host. It resolves once the response has ended. */
async function send(
  url: string,
  headers: Record<string, string> = {},
  body = PING,
  method = "POST",
): Promise<IncomingMessage> {
  const usual = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  const [response] = (await once(
    request(url, { method, headers: { ...usual, ...headers } }).end(body),
    "response",
  )) as [IncomingMessage];
  await once(response.resume(), "end");
  return response;
}

const statusOf = async (...given: Parameters<typeof send>): Promise<number | undefined> =>
  (await send(...given)).statusCode;
const bearer = (token: string): Record<string, string> => ({ authorization: `Bearer ${token}` });

async function openSession(url: string, headers = {}): Promise<Record<string, string>> {
  return { "mcp-session-id": String((await send(url, headers, INITIALIZE)).headers["mcp-session-id"]) };
}

describe("serveHttp", () => {
  it("listens on loopback, and answers only to its own names and pages", async () => {
    const url = await served(empty);
    const { hostname, host, port } = new URL(url);
    expect(hostname).toBe("127.0.0.1");
    for (const headers of [{}, { host: `localhost:${port}` }, { origin: `http://${host}` }] as Record<
      string,
      string
    >[]) {
      expect(await statusOf(url, headers)).toBe(200);
    }
    for (const name of ["other.test", "localhost.other.test", "127.0.0.1.other.test", "other.test@localhost"]) {
      expect(await statusOf(url, { host: name })).toBe(403);
    }
    for (const origin of ["https://other.test", "null", "http://localhost:1"])
      expect(await statusOf(url, { origin })).toBe(403);
  });

  it("takes the names and pages that it is given", async () => {
    const origin = "https://app.test";
    const url = await served(empty, { allowedHosts: ["Tools.test"], allowedOrigins: [origin], token: "right" });
    expect(await statusOf(url, { host: "tools.test", origin, ...bearer("right") })).toBe(200);
    const preflight = await send(url, { origin, "access-control-request-headers": "authorization" }, "", "OPTIONS");
    expect(preflight.headers).toMatchObject({
      "access-control-allow-origin": origin,
      "access-control-allow-headers": "authorization",
    });
  });

  it("needs its token", async () => {
    const url = await served(empty, { token: "right", resourceMetadataUrl: "https://tools.test/meta" });
    expect((await send(url)).headers["www-authenticate"]).toBe('Bearer resource_metadata="https://tools.test/meta"');
    expect(await Promise.all(["wrong", "righ", "right"].map((token) => statusOf(url, bearer(token))))).toEqual([
      401, 401, 200,
    ]);
  });

  it("refuses a token that the verifier does not know, throws for or finds expired", async () => {
    const onError = vi.fn();
    const verify = (token: string) => {
      if (token === "broken") throw new Error("bad signature");
      return token === "unknown"
        ? undefined
        : { token, clientId: "app", scopes: [], expiresAt: Date.now() / 1000 + Number(token) };
    };
    const url = await served(empty, { verify, onError });
    expect(await Promise.all(["unknown", "broken", "-60", "60"].map((token) => statusOf(url, bearer(token))))).toEqual([
      401, 401, 401, 200,
    ]);
    expect(onError).toHaveBeenCalledOnce();
  });

  it.each([
    [{ host: "0.0.0.0" }, 'Give a "token" or a "verify"'],
    [{ token: undefined }, '"token" must be'],
    [{ token: "" }, '"token" must be'],
    [{ tokens: "a" }, 'no option "tokens"'],
    [{ port: 70_000 }, '"port" must be'],
    [{ allowedHosts: ["tools.test:80"] }, "with no port"],
    [{ idleTimeout: 0 }, '"idleTimeout" must be'],
  ])("refuses the options %o before it listens", async (options, message) => {
    await expect(serveHttp(empty, options as object)).rejects.toThrow(message);
  });

  it("says so when its port is taken", async () => {
    const port = Number(new URL(await served(empty)).port);
    await expect(serveHttp(empty, { port })).rejects.toThrow(`port ${port} (EADDRINUSE)`);
  });

  it("refuses a large or malformed body, another path and another method, and goes on", async () => {
    const url = await served(empty, { maxBodyBytes: 200 });
    expect(await statusOf(url, {}, PING.padEnd(201))).toBe(413);
    for (const body of ["{", "", "null", "[]", "7"]) expect(await statusOf(url, {}, body)).toBe(400);
    expect(await statusOf(url, { "content-type": "text/plain" })).toBe(415);
    expect(await statusOf(`${url}/other`)).toBe(404);
    expect(await statusOf(url, {}, "", "GET")).toBe(405);
    expect(await statusOf(url, {}, PING.padEnd(200))).toBe(200);
  });

  it.each(["", "POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{"])(
    "closes a connection that stops after %j",
    async (sent) => {
      const onError = vi.fn();
      const socket = connect(Number(new URL(await served(empty, { idleTimeout: 50, onError })).port), "127.0.0.1");
      socket.resume().write(sent);
      await once(socket, "close");
      expect(onError).not.toHaveBeenCalled();
    },
  );

  it.each(REVISIONS)("lets a call of %s run for longer than a connection may idle", async (revision) => {
    const box = toolbox([tool({ name: "slow", description: "Waits.", execute: () => sleep(900, "done") })]);
    const client = await overMcp(box, revision, { idleTimeout: 600 });
    expect((await client.callTool({ name: "slow" })).content).toEqual(text("done"));
  });
});

describe("a session of 2025", () => {
  it("belongs to the user who opened it, under any of their tokens, until they end it", async () => {
    const url = await served(shop().box, byToken);
    const session = await openSession(url, bearer("alice"));
    expect(await statusOf(url, { ...session, ...bearer("bob") })).toBe(404);
    expect(await statusOf(url, { ...session, ...bearer("alice.refreshed") })).toBe(200);
    expect(await statusOf(url, { ...session, ...bearer("alice") }, "", "DELETE")).toBe(200);
    expect(await statusOf(url, { ...session, ...bearer("alice") })).toBe(404);
  });

  it("makes room by ending the one unused for longest", async () => {
    const url = await served(empty, { maxSessions: 2 });
    const [first, second] = [await openSession(url), await openSession(url)];
    await send(url, first);
    await openSession(url);
    expect([await statusOf(url, first), await statusOf(url, second)]).toEqual([200, 404]);
  });

  it("ends when it has gone unused", async () => {
    const url = await served(empty, { sessionTimeout: 20 });
    const session = await openSession(url);
    await vi.waitUntil(async () => (await statusOf(url, session)) === 404, { interval: 100, timeout: 10_000 });
  });

  it("ends the stream of a call that was cancelled", async () => {
    const execute = vi.fn(() => new Promise(() => {}));
    const url = await served(toolbox([tool({ name: "hang", description: "Hangs.", execute })]));
    const session = await openSession(url);
    const calling = statusOf(
      url,
      session,
      JSON.stringify({ jsonrpc: "2.0", id: 5, method: "tools/call", params: { name: "hang" } }),
    );
    await vi.waitUntil(() => execute.mock.calls.length, 10_000);
    await send(
      url,
      session,
      JSON.stringify({ jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: 5 } }),
    );
    expect(await calling).toBe(200);
  });
});
