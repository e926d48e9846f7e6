import { InMemoryTransport, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { createMcpHandler } from "@modelcontextprotocol/server";
import fc from "fast-check";
import { type ContentPart, runtime, tool, toolbox, ToolError } from "toolhaft";
import { mcpServer } from "toolhaft/mcp";
import { describe, expect, it, vi } from "vitest";
import { z } from "zod";
import { clientFor, connectTo, overMcp, REVISIONS, served } from "../support/mcp.js";
import { byToken, failed, shop, text } from "./shop.js";

const about = { name: "work", description: "Does the work." };
const work = { name: "work" };

describe.each(REVISIONS)("a toolbox served to a client of %s", (revision) => {
  it("gives each caller their own list and context", async () => {
    const url = await served(shop().box, byToken);
    const [alice, admin] = [
      await connectTo(url, revision, { token: "alice" }),
      await connectTo(url, revision, { token: "admin" }),
    ];
    expect(alice.getNegotiatedProtocolVersion()).toBe(revision);
    expect((await admin.listTools()).tools.map(({ name }) => name)).toEqual(["whoami", "audit", "refund"]);
    expect((await alice.listTools()).tools.map(({ name }) => name)).toEqual(["whoami", "refund"]);
    expect((await alice.callTool({ name: "whoami", arguments: {} })).content).toEqual(text("alice"));
    expect((await admin.callTool({ name: "whoami" })).content).toEqual(text("admin"));
    await expect(alice.callTool({ name: "audit" })).rejects.toMatchObject({ code: -32602 });
    await expect(alice.callTool({ name: "refunds" })).rejects.toThrow('"refund"');
  });

  it("annotates by effect, adds extras.mcp, and lists deferred tools only when told to", async () => {
    const effects = (["read", "idempotent", "write"] as const).map((effect) =>
      tool({ ...about, name: effect, effect, execute: () => "" }),
    );
    const extras = { mcp: { title: "Add a note", annotations: { destructiveHint: false } } };
    const box = toolbox([...effects, tool({ ...about, deferred: true, extras, execute: () => "" })]);
    expect((await (await overMcp(box, revision)).listTools()).tools).toHaveLength(3);
    expect((await (await overMcp(box, revision, { listDeferred: true })).listTools()).tools).toMatchObject([
      { annotations: { readOnlyHint: true, destructiveHint: false } },
      { annotations: { readOnlyHint: false, idempotentHint: true } },
      { annotations: { readOnlyHint: false, idempotentHint: false, destructiveHint: true } },
      { title: "Add a note", annotations: { readOnlyHint: false, destructiveHint: false } },
    ]);
  });

  it("lists a loosely written schema in a form that clients accept", async () => {
    const input = { type: "object", properties: { anything: true }, required: null };
    const client = await overMcp(toolbox([tool({ ...about, input, execute: () => "" })]), revision);
    expect((await client.listTools()).tools[0]?.inputSchema).toEqual({ type: "object", properties: { anything: {} } });
  });

  it("repairs arguments, and explains those that it cannot", async () => {
    const { box, refunds } = shop();
    const client = await overMcp(box, revision, { context: { user: "alice" } });
    await client.callTool({ name: "refund", arguments: { amount: "20" } });
    const refused = await client.callTool({ name: "refund", arguments: { amount: "lots" } });
    expect(refused).toMatchObject({
      ...failed("invalid_arguments"),
      content: [{ text: expect.stringContaining("amount") }],
    });
    expect(refunds).toEqual(["alice 20"]);
  });

  it("sends the artifact only for a tool that declares output", async () => {
    const row = { ...about, execute: () => ({ id: 1, hash: "s3cret" }), toModel: () => "Found." };
    const list = tool({ ...about, name: "list", output: z.array(z.number()), execute: () => [1, 2] });
    const client = await overMcp(
      toolbox([tool(row), tool({ ...row, name: "typed", output: z.object({ id: z.number() }) }), list]),
      revision,
    );
    await client.listTools();
    expect(JSON.stringify(await client.callTool(work))).not.toMatch(/s3cret|structuredContent/);
    expect((await client.callTool({ name: "typed" })).structuredContent).toEqual({ id: 1 });
    expect((await client.callTool({ name: "list" })).structuredContent).toEqual(
      revision === "2026-07-28" ? [1, 2] : { result: [1, 2] },
    );
  });

  it("sends media, and a file as an embedded resource", async () => {
    const toModel = (data: string): ContentPart[] => [
      { type: "image", mediaType: "image/png", data },
      { type: "file", mediaType: "application/pdf", data },
    ];
    const box = toolbox([tool({ ...about, input: z.string(), execute: (data) => data, toModel })]);
    const client = await overMcp(box, revision, { onError: () => {} });
    expect((await client.callTool({ ...work, arguments: { input: "AAAA" } })).content).toEqual([
      { type: "image", mimeType: "image/png", data: "AAAA" },
      { type: "resource", resource: { uri: expect.any(String), mimeType: "application/pdf", blob: "AAAA" } },
    ]);
    expect(await client.callTool({ ...work, arguments: { input: "%%%" } })).toMatchObject(failed("invalid_output"));
  });

  it("tells the client a ToolError's text and no other error's", async () => {
    const throwing = (name: string, error: Error, more = {}) =>
      tool({ ...about, name, ...more, execute: () => Promise.reject(error) });
    const secret = new Error("s3cret");
    const box = toolbox([
      throwing("told", new ToolError("No such order.")),
      throwing("hidden", secret),
      throwing("thrown", secret, { handleUnexpectedError: false }),
    ]);
    const onError = vi.fn();
    const client = await overMcp(box, revision, { onError });
    expect(await client.callTool({ name: "told" })).toMatchObject({
      ...failed("tool_error"),
      content: text("No such order."),
    });
    const hidden = await client.callTool({ name: "hidden" });
    expect(hidden).toMatchObject(failed("outcome_unknown"));
    expect(JSON.stringify(hidden)).not.toContain("s3cret");
    await expect(client.callTool({ name: "thrown" })).rejects.toThrow(/^The server failed\. Its log says why\.$/);
    expect(onError.mock.calls).toEqual([[secret]]);
  });

  it("keeps what the context function throws on the server", async () => {
    const onError = vi.fn();
    const client = await overMcp(shop().box, revision, { context: () => Promise.reject(new Error("s3cret")), onError });
    await expect(client.listTools()).rejects.toThrow("The server failed");
    await expect(client.callTool({ name: "whoami" })).rejects.toThrow("The server failed");
    expect(onError).toHaveBeenCalledTimes(2);
  });

  it("reports the call's own progress, with numbers that only rise", async () => {
    const inner = tool({
      ...about,
      name: "inner",
      inject: { progress: runtime.progress },
      execute: (_, { progress }) => progress(99),
    });
    const outer = tool({
      ...about,
      inject: { tools: runtime.tools.required() },
      async *execute(_, { tools }) {
        await tools.call(inner);
        yield* ["starting", { progress: 5, total: 10, message: "half" }, 3, { rows: 2 }];
      },
    });
    const reports: unknown[] = [];
    await (await overMcp(toolbox([outer]), revision)).callTool(work, { onprogress: (report) => reports.push(report) });
    expect(reports).toEqual([
      { progress: 1, message: "starting" },
      { progress: 5, total: 10, message: "half" },
      { progress: 6, message: '{"rows":2}' },
    ]);
  });

  it("aborts the tool when the client cancels", async () => {
    let seen: AbortSignal | undefined;
    const box = toolbox([
      tool({
        ...about,
        inject: { signal: runtime.signal },
        execute: (_, { signal }) => new Promise(() => (seen = signal)),
      }),
    ]);
    const leaving = new AbortController();
    const calling = (await overMcp(box, revision)).callTool(work, { signal: leaving.signal });
    await vi.waitUntil(() => seen, 10_000);
    leaving.abort();
    await expect(calling).rejects.toThrow("abort");
    await vi.waitUntil(() => seen?.aborted, 10_000);
  });

  it("serves as what the factory of the SDK's handler returns", async () => {
    const handler = createMcpHandler(() => mcpServer(shop().box, { context: byToken.context }));
    const fetch = (url: string | URL, init?: RequestInit) =>
      handler.fetch(new Request(url, init), { authInfo: byToken.verify("bob") });
    const client = clientFor(revision);
    await client.connect(new StreamableHTTPClientTransport(new URL("http://localhost/mcp"), { fetch }));
    expect((await client.callTool({ name: "whoami" })).content).toEqual(text("bob"));
  });
});

describe("mcpServer", () => {
  it("connects to a transport, and carries any text there and back", async () => {
    const [near, far] = InMemoryTransport.createLinkedPair();
    const echo = tool({ ...about, input: z.string(), execute: (input) => input });
    await mcpServer(toolbox([echo]), { name: "shop", version: "2.0.0", instructions: "Be kind." }).connect(far);
    const client = clientFor("2025-11-25");
    await client.connect(near);
    expect([client.getServerVersion(), client.getInstructions()]).toEqual([
      { name: "shop", version: "2.0.0" },
      "Be kind.",
    ]);
    const echoes = fc.asyncProperty(fc.string({ unit: "binary", minLength: 1 }), async (input) => {
      expect((await client.callTool({ ...work, arguments: { input } })).content).toEqual(text(input));
    });
    await fc.assert(echoes, { seed: 8, numRuns: 50 });
  });

  it("refuses what is not a toolbox or an option, and the compiler refuses a missing context", () => {
    expect(() => mcpServer([] as never)).toThrow("takes a toolbox");
    expect(() => mcpServer(toolbox([]), { contxt: {} } as never)).toThrow('no option "contxt"');
    // @ts-expect-error The tools need a user.
    mcpServer(shop().box);
    // @ts-expect-error The user is a string.
    mcpServer(shop().box, { context: () => ({ user: 1 }) });
  });
});
