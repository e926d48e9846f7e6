import { type Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { type CallToolResult, ProtocolError } from "@modelcontextprotocol/server";
import { fromContext, textOf, tool, toolbox, ToolError, type ToolResult } from "toolhaft";
import { mcpTools } from "toolhaft/mcp";
import { describe, expect, it, vi } from "vitest";
import { z } from "zod";
import { APPROVE, clientFor, connectTo, overMcp, REVISIONS, served } from "../support/mcp.js";
import { listed, remote } from "./remote.js";
import { text } from "./shop.js";

const WORK = { id: "1", name: "work", arguments: {} };
const codeOf = (result: ToolResult): string => (result.status === "error" ? result.error.code : result.status);
const working = (execute: () => unknown, more: object = {}) =>
  toolbox([tool({ name: "work", description: "Works.", execute, ...more })]);
const methodOf = (init?: RequestInit): unknown => JSON.parse((init?.body as string | undefined) ?? "{}").method;

type Answer = (id: unknown) => Response;
const status =
  (code: number, headers = {}): Answer =>
  () =>
    new Response("", { status: code, headers });
const rpcError =
  (code: number, data?: object): Answer =>
  (id) =>
    Response.json({ jsonrpc: "2.0", id, error: { code, message: "No.", data } });
const network =
  (code: string, syscall?: string): Answer =>
  () => {
    throw new TypeError("fetch failed", { cause: Object.assign(new Error(code), { code, syscall }) });
  };

describe.each(REVISIONS)("a write to a server of %s", (revision) => {
  async function answeredWith(answer: Answer, authProvider: object = {}): Promise<ToolResult> {
    const client = clientFor(revision);
    const transport = new StreamableHTTPClientTransport(new URL(await served(working(() => "done"))), {
      authProvider: { token: async () => "token", ...authProvider },
      fetch: async (url, init) =>
        methodOf(init) === "tools/call" ? answer(JSON.parse(init?.body as string).id) : fetch(url, init),
    });
    await client.connect(transport);
    return toolbox(await mcpTools(client)).execute(WORK);
  }

  it.each<[string, Answer, object?]>([
    ["401", status(401)],
    ["401 again after a new token", status(401), { onUnauthorized: async () => {} }],
    [
      "401, and the token cannot be renewed",
      status(401),
      { onUnauthorized: () => Promise.reject(new Error("s3cret")) },
    ],
    ["403", status(403)],
    ["403 for a scope", status(403, { "www-authenticate": 'Bearer error="insufficient_scope", scope="write"' })],
    ["404", status(404)],
    ["415", status(415)],
    ["a header mismatch", rpcError(-32020)],
    ["a missing capability", rpcError(-32021, { requiredCapabilities: { elicitation: {} } })],
    ["an unsupported revision", rpcError(-32022, { supported: ["2024-11-05"], requested: revision })],
    ["a page to visit first", rpcError(-32042, { elicitations: [] })],
    ["an unknown host", network("ENOTFOUND")],
    ["no route", network("EHOSTUNREACH", "connect")],
    ["a bad certificate", network("CERT_HAS_EXPIRED")],
  ])("did not run after %s", async (_name, answer, authProvider) => {
    const result = await answeredWith(answer, authProvider);
    expect([codeOf(result), textOf(result)]).toEqual([
      "tool_error",
      expect.stringMatching(/^(?!.*s3cret).*did not run/),
    ]);
  });

  it.each<[string, Answer]>([
    ["408", status(408)],
    ["500", status(500)],
    ["503", status(503)],
    ["an internal error", rpcError(-32603)],
    ["a reset", network("ECONNRESET", "read")],
    ["a route that was lost", network("EHOSTUNREACH", "read")],
  ])("may have run after %s", async (_name, answer) => {
    expect(codeOf(await answeredWith(answer))).toBe("outcome_unknown");
  });
});

it("a write that is refused only after its question was answered may have begun", async () => {
  let requests = 0;
  const client = await overMcp(
    working(() => "done", { approval: true }),
    "2026-07-28",
    {
      answer: () => APPROVE,
      fetch: async (url, init) => (methodOf(init) === "tools/call" && requests++ ? status(401)(0) : fetch(url, init)),
    },
  );
  expect(codeOf(await toolbox(await mcpTools(client)).execute(WORK))).toBe("outcome_unknown");
});

describe.each(REVISIONS)("a server of %s", (revision) => {
  async function resultOf(definition: object, result: Partial<CallToolResult>, sent = {}): Promise<ToolResult> {
    const call = () => ({ content: [], ...result });
    const { client } = await remote(revision, { list: () => ({ tools: [listed("work", definition)] }), call });
    return toolbox(await mcpTools(client)).execute({ ...WORK, arguments: sent });
  }
  const objectOf = (properties: object, more = {}) => ({ type: "object", properties, ...more });

  it.each([{}, { $schema: "http://json-schema.org/draft-07/schema#" }])(
    "has formats that only describe, in %j",
    async (more) => {
      const schema = objectOf({ at: { type: "string", format: "date-time" }, format: { type: "integer" } }, more);
      const [both, value] = [{ inputSchema: schema, outputSchema: schema }, { at: "2026-03-04T10:00:00.123456" }];
      expect(await resultOf(both, { structuredContent: value }, value)).toMatchObject({ artifact: value });
      expect(codeOf(await resultOf(both, { structuredContent: value }, { format: {} }))).toBe("invalid_arguments");
      const { client } = await remote(revision, { list: () => ({ tools: [listed("work", both)] }) });
      expect((await mcpTools(client))[0]?.spec.inputSchema).toEqual(schema);
    },
  );

  it("may send null for an optional field, at any depth, but not for a required one", async () => {
    const row = objectOf({
      note: { type: "string" },
      kind: { enum: ["a"] },
      end: { type: ["string", "null"] },
      any: {},
    });
    const rows = { type: "array", items: { anyOf: [{ $ref: "#/$defs/row" }, { type: "string" }] } };
    const outputSchema = objectOf({ rows, next: { $ref: "#/$defs/row" } }, { $defs: { row }, required: ["rows"] });
    const structuredContent = { rows: [{ note: null, kind: null, end: null, any: null }], next: null };
    const result = await resultOf({ outputSchema }, { structuredContent, content: text("Found.") });
    expect([result.status === "ok" && result.artifact, textOf(result)]).toEqual([
      { rows: [{ end: null, any: null }] },
      "Found.",
    ]);
    expect(codeOf(await resultOf({ outputSchema }, { structuredContent: { rows: null } }))).toBe("invalid_output");
  });

  it("may send its structured value only as text", async () => {
    const outputSchema = objectOf({ pages: { type: "integer" } });
    const content = [...text("2"), ...text('{"pages": 4}')];
    expect(await resultOf({ outputSchema }, { content })).toMatchObject({ artifact: { pages: 4 }, content });
    const embedded = [{ type: "resource" as const, resource: { uri: "a:b", text: '{"pages": 4}' } }];
    for (const result of [{ content, structuredContent: {} }, { content: embedded }])
      expect(await resultOf({ outputSchema }, result)).toMatchObject({ artifact: { pages: 4 } });
    expect(await resultOf({}, { content: text("{}") })).toMatchObject({ artifact: "{}" });
    for (const bad of ['{"pages": "many"}', "Four pages."])
      expect(codeOf(await resultOf({ outputSchema }, { content: text(bad) }))).toBe("invalid_output");
  });

  it.each<[string, () => { tools: object[]; nextCursor?: string }, string[]]>([
    ["leads on", () => ({ tools: [listed("b")] }), ["a", "b"]],
    ["starts the list again", () => ({ tools: [listed("a")], nextCursor: "" }), ["a"]],
    [
      "makes the server fail",
      () => {
        throw new Error("Cannot decode the cursor.");
      },
      ["a"],
    ],
    [
      "is refused",
      () => {
        throw new ProtocolError(-32602, "Bad cursor.");
      },
      ["a"],
    ],
  ])("may give an empty cursor that %s", async (_name, second, names) => {
    const list = (cursor?: string) => (cursor === undefined ? { tools: [listed("a")], nextCursor: "" } : second());
    const tools = await mcpTools((await remote(revision, { list })).client, { onSkip: () => expect.unreachable() });
    expect(tools.map(({ name }) => name)).toEqual(names);
  });

  it("of ours never sends a value that breaks the outputSchema that it listed", async () => {
    const answerTo = async (box: Parameters<typeof overMcp>[0]): Promise<CallToolResult> => {
      const client = await overMcp(box, revision, { onError() {} });
      await client.listTools();
      return client.callTool(WORK);
    };
    const page = { url: "https://de.wikipedia.org/wiki/Köln" };
    expect(await answerTo(working(() => page, { output: z.object({ url: z.url() }) }))).toMatchObject({
      structuredContent: page,
    });

    const refused = { isError: true, content: [{ text: expect.stringContaining("did run") }] };
    const anyCase = z.object({ code: z.string().regex(/^a$/i) });
    expect(await answerTo(working(() => ({ code: "A" }), { output: anyCase }))).toMatchObject(refused);
    const redacting = toolbox([working(() => ({ code: "a" }), { output: anyCase })], {
      middleware: [async (call, next) => ({ ...(await next(call)), artifact: {} })],
    });
    expect(await answerTo(redacting)).toMatchObject(refused);
  });

  it("is called through each caller's own client, and callers share no cached result", async () => {
    const inject = { user: fromContext<string>() };
    const whoami = tool({ name: "work", description: "Names the caller.", inject, execute: (_, { user }) => user });
    const url = await served(toolbox([whoami], { actor: ({ user }) => user }), {
      verify: (token) => ({ token, clientId: "app", scopes: [] }),
      context: (auth) => ({ user: auth?.token }),
    });
    const tools = await mcpTools(await connectTo(url, revision, { token: "lister" }), {
      inject,
      clientFor: ({ user }) => connectTo(url, revision, { token: user }),
      override: () => ({ effect: "read", cache: { ttl: 60_000 } }),
    });
    const box = toolbox(tools, { actor: ({ user }) => user });
    for (const user of ["ann", "bob"]) expect(textOf(await box.execute(WORK, { context: { user } }))).toBe(user);
    // @ts-expect-error The context is missing.
    await expect(box.execute(WORK)).rejects.toThrow('"user"');
  });
});

describe("mcpTools", () => {
  const inject = { user: fromContext<string>() };

  it.each<[() => unknown, RegExp]>([
    [() => undefined, /no connection for this caller, so "work" did not run/],
    [() => Promise.reject(new Error("s3cret")), /^(?!.*s3cret).*did not run/],
    [() => Promise.reject(new ToolError("Sign in first.")), /Sign in first/],
  ])("never falls back on the listing client when clientFor fails: %#", async (clientFor, message) => {
    const execute = vi.fn();
    const tools = await mcpTools(await overMcp(working(execute), "2026-07-28"), {
      inject,
      clientFor: clientFor as () => Client,
    });
    const result = await toolbox(tools).execute(WORK, { context: { user: "ann" } });
    expect([codeOf(result), textOf(result), execute.mock.calls]).toEqual([
      "tool_error",
      expect.stringMatching(message),
      [],
    ]);
  });

  it.each<[object, string]>([
    [{ override: () => ({ confirm: true }) }, 'The override of "work" has no option "confirm"'],
    [{ override: () => ({ name: "other" }) }, 'has no option "name"'],
    [{ override: () => ({ output: {} }) }, 'has no option "output"'],
    [{ override: async () => ({ approval: true }) }, "cannot be async"],
    [{ clientFor: () => undefined }, "a function of injected values"],
    [{ inject: { signal: fromContext() } }, 'injects "signal" itself'],
  ])("refuses options that would be ignored: %#", async (options, message) => {
    await expect(mcpTools(await overMcp(working(vi.fn()), "2026-07-28"), options)).rejects.toThrow(message);
  });
});

describe("when a server of 2025 has ended the session", () => {
  async function expired(mayRenew: () => boolean) {
    const [execute, handshakes] = [vi.fn(() => "done"), [] as unknown[]];
    const url = await served(working(execute, { approval: true }));
    const client = await connectTo(url, "2025-11-25", {
      answer: () => APPROVE,
      async fetch(address, init) {
        const isRenewal = methodOf(init) === "initialize" && handshakes.push(init) > 1;
        return isRenewal && !mayRenew() ? status(503)(0) : fetch(address, init);
      },
    });
    const box = toolbox(await mcpTools(client));
    await fetch(url, { method: "DELETE", headers: { "mcp-session-id": client.transport?.sessionId as string } });
    return { box, client, execute, handshakes };
  }

  it("calls share one new session, in which the client can still be asked, and each runs once", async () => {
    const { box, execute, handshakes } = await expired(() => true);
    const results = await box.executeAll([WORK, { ...WORK, id: "2" }, { ...WORK, id: "3" }]);
    expect([results.map(textOf), execute.mock.calls.length, handshakes.length]).toEqual([
      ["done", "done", "done"],
      3,
      2,
    ]);
  });

  it("the list can be read again", async () => {
    expect(await mcpTools((await expired(() => true)).client)).toHaveLength(1);
  });

  it("a write did not run if no new one is given, and the next call tries again", async () => {
    let mayRenew = false;
    const { box } = await expired(() => mayRenew);
    expect(textOf(await box.execute(WORK))).toMatch(/connected to again, so "work" did not run/);
    mayRenew = true;
    expect(textOf(await box.execute(WORK))).toBe("done");
  });
});
