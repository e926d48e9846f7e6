import { type CallToolResult, ProtocolError } from "@modelcontextprotocol/server";
import { runtime, textOf, tool, toolbox, type ToolEvent, ToolError, type ToolResult } from "toolhaft";
import { mcpTools, type McpToolsOptions, serveHttp } from "toolhaft/mcp";
import { describe, expect, it, vi } from "vitest";
import { clientFor, connectTo, overMcp, REVISIONS } from "../support/mcp.js";
import { type Behaviour, listed, remote } from "./remote.js";
import { text } from "./shop.js";

const WORK = { id: "1", name: "work", arguments: {} };
const namesOf = (tools: readonly { name: string }[]): string[] => tools.map(({ name }) => name);
const codeOf = (result: ToolResult): string => (result.status === "error" ? result.error.code : result.status);

describe.each(REVISIONS)("the tools of a server of %s", (revision) => {
  async function one(call: Behaviour["call"], more: object = {}, options: McpToolsOptions = {}) {
    const far = await remote(revision, { list: () => ({ tools: [listed("work", more)] }), call });
    return { ...far, box: toolbox(await mcpTools(far.client, options)) };
  }
  const resultOf = async (...given: Parameters<typeof one>): Promise<ToolResult> =>
    (await one(...given)).box.execute(WORK);

  it("come from every page, and a cursor that comes round again ends the list", async () => {
    const list = (cursor = "0") => ({
      tools: [listed(`t${cursor}`)],
      nextCursor: String(Math.min(Number(cursor) + 1, 69)),
    });
    expect(await mcpTools((await remote(revision, { list })).client)).toHaveLength(70);
  });

  it("are writes once `with` says so, whatever the server's hints said", async () => {
    const { client } = await remote(revision, {
      list: () => ({ tools: [listed("work", { annotations: { readOnlyHint: true } })] }),
      call: () => ({ isError: true, content: [{ type: "text", text: "Output validation error" }] }),
    });
    const [work] = await mcpTools(client, { trustAnnotations: true });
    expect(codeOf(await toolbox([work!.with({ effect: "write" })]).execute(WORK))).toBe("outcome_unknown");
  });

  it("leave out and report each one that is unusable", async () => {
    const tools = [
      listed("good", { outputSchema: { type: "object", properties: { a: { type: "dict" } } } }),
      listed("good"),
      listed("untyped", { inputSchema: {} }),
      listed("bad_type", { inputSchema: { type: "object", properties: { a: { type: "dict" } } } }),
      listed("far_reference", { inputSchema: { type: "object", properties: { a: { $ref: "other.json" } } } }),
      listed("no_schema", { inputSchema: undefined }),
      { inputSchema: { type: "object" } },
    ];
    const skipped: { name: string; reason: string }[] = [];
    const { client } = await remote(revision, { list: () => ({ tools }) });
    expect(namesOf(await mcpTools(client, { onSkip: (each) => skipped.push(each) }))).toEqual(["good", "untyped"]);
    expect(namesOf(skipped)).toEqual(["good", "bad_type", "far_reference", "no_schema", ""]);
    expect(skipped[1]?.reason).toContain("/properties/a/type");
  });

  it("are writes until their annotations are trusted", async () => {
    const tools = [
      listed("a", { annotations: { readOnlyHint: true } }),
      listed("b", { annotations: { idempotentHint: true } }),
      listed("c"),
    ];
    const { client } = await remote(revision, { list: () => ({ tools }) });
    const effects = async (options = {}) => (await mcpTools(client, options)).map(({ spec }) => spec.effect);
    expect(await effects()).toEqual(["write", "write", "write"]);
    expect(await effects({ trustAnnotations: true })).toEqual(["read", "idempotent", "write"]);
    await expect(effects({ override: () => ({ retry: { attempts: 2 } }) })).rejects.toThrow("is a write");
    await expect(effects({ needsApproval: true })).rejects.toThrow('no option "needsApproval"');
  });

  it("take a prefix and an approval, and send repaired arguments", async () => {
    const call = vi.fn((input: object) => ({ content: text(JSON.stringify(input)) }));
    const inputSchema = { type: "object", properties: { count: { type: "integer" } } };
    const { box } = await one(
      call,
      { inputSchema },
      { prefix: "far_", approval: true, override: () => ({ approval: undefined }) },
    );
    const sent = { id: "1", name: "far_work", arguments: '{"count": "3"}' };
    expect(codeOf(await box.execute(sent))).toBe("pending");
    expect(call).not.toHaveBeenCalled();
    expect(textOf(await box.execute(sent, { approver: () => true }))).toBe('{"count":3}');
  });

  it("give the model the content, and the host the structured value", async () => {
    const content: CallToolResult["content"] = [
      { type: "audio", mimeType: "audio/wav", data: "AAAA" },
      { type: "resource", resource: { uri: "a:b", text: "inside" } },
      { type: "resource", resource: { uri: "a:c", mimeType: "application/pdf", blob: "AAAA" } },
      { type: "resource_link", uri: "a:d", name: "more" },
    ];
    expect(
      await resultOf(() => ({ content, structuredContent: { n: 1 } }), { outputSchema: { type: "object" } }),
    ).toMatchObject({
      artifact: { n: 1 },
      content: [
        { type: "audio", mediaType: "audio/wav", data: "AAAA" },
        ...text("inside"),
        { type: "file", mediaType: "application/pdf", data: "AAAA" },
        ...text('Resource "more" at a:d'),
      ],
    });
    expect(await resultOf(() => ({ content: text("plain") }))).toMatchObject({ artifact: "plain" });
    expect(textOf(await resultOf(() => ({ content: [], structuredContent: { n: 1 } })))).toBe('{"n":1}');
  });

  it("tell a refusal from a failure that may have come after the write", async () => {
    expect(await resultOf(() => ({ content: text("No such file."), isError: true }))).toMatchObject({
      error: { code: "tool_error", message: "No such file." },
    });
    expect(codeOf(await resultOf(() => Promise.reject(new ProtocolError(-32602, "Bad path."))))).toBe("tool_error");
    const crashed = await resultOf(() => Promise.reject(new Error("s3cret")));
    expect([codeOf(crashed), JSON.stringify(crashed).includes("s3cret")]).toEqual(["outcome_unknown", false]);
    expect(codeOf(await resultOf(() => ({ content: [{ type: "image" }] }) as CallToolResult))).toBe("outcome_unknown");
    const outputSchema = { type: "object", required: ["n"] };
    expect(codeOf(await resultOf(() => ({ content: [], structuredContent: {} }), { outputSchema }))).toBe(
      "invalid_output",
    );
  });

  it("pass progress on, and a cancellation back", async () => {
    let seen: AbortSignal | undefined;
    const { box } = await one(async (_, { mcpReq }) => {
      seen = mcpReq.signal;
      await mcpReq.notify({
        method: "notifications/progress",
        params: { progressToken: mcpReq._meta?.progressToken, progress: 1, total: 2 },
      });
      return new Promise(() => {});
    });
    const leaving = new AbortController();
    const reports: unknown[] = [];
    const onEvent = (event: ToolEvent) => event.type === "call_progress" && reports.push(event.data) && leaving.abort();
    expect(codeOf(await box.execute(WORK, { signal: leaving.signal, onEvent }))).toBe("outcome_unknown");
    expect(reports).toEqual([{ progress: 1, total: 2 }]);
    await vi.waitUntil(() => seen?.aborted, 10_000);
  });

  it("keep to a timeout", async () => {
    expect(
      codeOf(await resultOf(() => new Promise(() => {}), {}, { timeout: 20, override: () => ({ effect: "read" }) })),
    ).toBe("timeout");
  });

  it("give outcome_unknown when the connection is lost during a write, and not when there was none", async () => {
    const { box, client, dropConnections } = await one(
      () => new Promise(() => dropConnections()),
      {},
      { timeout: Infinity },
    );
    expect(codeOf(await box.execute(WORK))).toBe("outcome_unknown");
    await client.close();
    expect(await box.execute(WORK)).toMatchObject({
      error: { code: "tool_error", message: expect.stringContaining("did not run") },
    });
  });

  it("give outcome_unknown without waiting when the answer's stream breaks", async () => {
    const inject = { progress: runtime.progress };
    const hang = tool({
      name: "work",
      description: "Hangs.",
      inject,
      execute: (_, { progress }) => new Promise(() => progress(1)),
    });
    const serving = await serveHttp(toolbox([hang]));
    const box = toolbox(await mcpTools(await connectTo(serving.url, revision), { timeout: Infinity }));
    expect(
      codeOf(await box.execute(WORK, { onEvent: ({ type }) => type === "call_progress" && serving.close() })),
    ).toBe("outcome_unknown");
  });

  it("keep a Toolhaft server's word on whether a write may have happened", async () => {
    const failing = (name: string, error: Error) =>
      tool({ name, description: "Fails.", execute: () => Promise.reject(error) });
    const box = toolbox(
      await mcpTools(
        await overMcp(toolbox([failing("work", new Error()), failing("sure", new ToolError("No."))]), revision),
      ),
    );
    expect((await box.executeAll([WORK, { ...WORK, name: "sure" }])).map(codeOf)).toEqual([
      "outcome_unknown",
      "tool_error",
    ]);
  });

  it("are handed over anew when the list changes, until the signal aborts", async () => {
    const tools = [listed("a")];
    const { client, announceChange } = await remote(revision, { list: () => ({ tools }) });
    const [stopped, onChange] = [vi.fn(), vi.fn()];
    const leaving = new AbortController();
    await mcpTools(client, { onChange: stopped, signal: leaving.signal });
    expect(namesOf(await mcpTools(client, { prefix: "x_", onChange }))).toEqual(["x_a"]);
    leaving.abort();
    tools.push(listed("b"));
    await announceChange();
    await vi.waitUntil(() => onChange.mock.lastCall, 10_000);
    expect(namesOf(onChange.mock.lastCall?.[0])).toEqual(["x_a", "x_b"]);
    expect(stopped).not.toHaveBeenCalled();
  });
});

describe("mcpTools", () => {
  it("says to connect first", async () => {
    await expect(mcpTools(clientFor("2025-11-25"))).rejects.toThrow("client.connect");
  });

  it("catches up on a change that it missed while its subscription was down", async () => {
    const tools = [listed("a")];
    const { client, dropConnections } = await remote("2026-07-28", { list: () => ({ tools }) });
    const changed = new Promise<readonly { name: string }[]>((onChange) => {
      void mcpTools(client, { onChange }).then(() => [dropConnections(), tools.push(listed("b"))]);
    });
    expect(namesOf(await changed)).toEqual(["a", "b"]);
  });

  it("mirrors marked fields into headers, and leaves out a tool that marks them wrongly", async () => {
    const marked = (name: string, type: string, header: string) =>
      listed(name, { inputSchema: { type: "object", properties: { region: { type, "x-mcp-header": header } } } });
    const { client } = await remote("2026-07-28", {
      list: () => ({
        tools: [
          marked("good", "string", "Region"),
          marked("list", "array", "Region"),
          marked("spaced", "string", "A B"),
        ],
      }),
      call: (_, { http }) => ({ content: text(String(http?.req?.headers.get("mcp-param-region"))) }),
    });
    const tools = await mcpTools(client, { onSkip: () => {} });
    expect(namesOf(tools)).toEqual(["good"]);
    expect(await tools[0]?.invoke({ region: "west" })).toBe("west");
  });
});
