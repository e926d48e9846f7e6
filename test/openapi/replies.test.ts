import { textOf, toolbox } from "toolhaft";
import { describe, expect, it } from "vitest";
import { artifactOf, callOf, outcomeOf, sleep } from "../support/calls.js";
import { overMcp } from "../support/mcp.js";
import { type Answer, bodyOf, connect, documentOf, json, load } from "./api.js";

const READ = documentOf("get /");
const WRITE = documentOf("post /");
const typed =
  (type: string, body: string | Buffer): Answer =>
  (response) =>
    response.writeHead(200, { "content-type": type }).end(body);
const first =
  (answer: Answer, then: Answer = json(200, [1])): Answer =>
  (response, request, count) =>
    (count === 1 ? answer : then)(response, request, count);
const hangUp: Answer = (response) => response.destroy();

describe("a reply", () => {
  it.each([
    ["application/problem+json", '\uFEFF{"a":1}', { a: 1 }],
    ["application/json", "not JSON", "not JSON"],
    ["text/csv; charset=iso-8859-1", Buffer.from([0xe9]), "é"],
    ["application/vnd.github.diff", "+a", "+a"],
    [
      "application/json",
      '[9007199254740993,-12345678901234567890,9007199254740991,0.12345678901234567,"\\", 9007199254740993",1e21]',
      ["9007199254740993", "-12345678901234567890", 9007199254740991, 0.12345678901234566, '", 9007199254740993', 1e21],
    ],
  ])("in %s is parsed (%#)", async (type, body, value) => {
    expect(artifactOf(await (await connect(READ, {}, typed(type, body))).call())).toEqual(value);
  });

  it.each([
    ["image/png", "image"],
    ["application/zip", "file"],
  ])("in %s is a content part", async (mediaType, type) => {
    const bytes = Buffer.from(Array.from({ length: 200_000 }, (_, index) => index % 256));
    const part = { type, mediaType, data: bytes.toString("base64") };
    const result = await (await connect(READ, {}, typed(mediaType, bytes))).call();
    expect(result).toMatchObject({ artifact: part, content: [part] });
  });

  it.each(["delete", "head"])("that is empty says that the %s succeeded", async (method) => {
    const result = await (await connect(documentOf(`${method} /`), {}, json(204, ""))).call();
    expect([artifactOf(result), textOf(result)]).toEqual([undefined, "The request succeeded, with an empty reply."]);
  });

  it("that breaks its documented schema is still given, over MCP too", async () => {
    const properties = { id: { type: "integer", readOnly: true }, password: { writeOnly: true } };
    const content = { "text/csv": {}, "application/json": { schema: { properties } } };
    const { call, tool, seen } = await connect(
      documentOf("get /", { responses: { 200: { content } } }),
      {},
      json(200, { id: "x" }),
    );
    expect(artifactOf(await call())).toEqual({ id: "x" });
    expect(seen[0]?.headers.accept).toBe("application/json");
    expect(tool.spec.extras?.openapi).toEqual({ method: "GET", path: "/" });
    expect(tool.spec.extras?.openapi?.responseSchema).toEqual({ properties: { id: { type: "integer" } } });
    const client = await overMcp(toolbox([tool]), "2025-11-25");
    await client.listTools();
    expect((await client.callTool({ name: "op" })).content).toEqual([{ type: "text", text: '{"id":"x"}' }]);
  });

  it("past the limit is not read to its end, and does not undo a write", async () => {
    const endless: Answer = (response) => response.write("x".repeat(2000));
    const read = await (await connect(READ, { maxResponseBytes: 1000 }, endless)).call();
    const write = await (await connect(WRITE, { maxResponseBytes: 1000 }, endless)).call();
    expect([read, write].map(outcomeOf)).toEqual(["tool_error", "ok"]);
    for (const result of [read, write]) expect(textOf(result)).toContain("limit of 1000 bytes");
  });

  it.each([READ, WRITE])("of 4xx is a tool_error with the server's words (%#)", async (document) => {
    const result = await (await connect(document, {}, json(422, { error: "No such order" }))).call();
    expect([outcomeOf(result), textOf(result)]).toEqual([
      "tool_error",
      'The server answered 422. {"error":"No such order"}',
    ]);
  });
});

describe("a read", () => {
  it("waits for Retry-After, and is sent again", async () => {
    const { call, seen } = await connect(READ, {}, first(json(429, {}, { "retry-after": "1" })));
    const start = performance.now();
    expect([artifactOf(await call()), seen.length]).toEqual([[1], 2]);
    expect(performance.now() - start).toBeGreaterThan(950);
  });

  it.each(["60", new Date(Date.now() + 3_600_000).toUTCString()])(
    "does not wait past its timeout (%#)",
    async (wait) => {
      const { call, seen } = await connect(READ, { timeout: 30_000 }, json(429, {}, { "retry-after": wait }));
      expect(textOf(await call())).toMatch(/^The server answered 429. It asks for a wait of \d+ seconds/);
      expect(seen).toHaveLength(1);
    },
  );

  it("gives up on a server that always asks it to wait, or redirects in a circle", async () => {
    const waiting = await connect(READ, {}, json(429, {}, { "retry-after": "0" }));
    const circling = await connect(READ, {}, json(302, {}, { location: "/" }));
    expect([await waiting.call(), await circling.call()].map(outcomeOf)).toEqual(["tool_error", "tool_error"]);
    expect([waiting.seen.length, circling.seen.length]).toEqual([4, 6]);
  });

  it("sends nothing more once it is cancelled", async () => {
    const cancel = new AbortController();
    const { tool, seen } = await connect(READ, {}, (...all) => {
      json(503, {}, { "retry-after": "0.3" })(...all);
      setTimeout(() => cancel.abort(), 50);
    });
    expect(outcomeOf(await toolbox([tool]).execute(callOf("op"), { signal: cancel.signal }))).toBe("aborted");
    await sleep(400);
    expect(seen).toHaveLength(1);
  });

  it.each([json(502, {}), hangUp])("fails in a way that retry runs again (%#)", async (failure) => {
    expect(outcomeOf(await (await connect(READ, {}, failure)).call())).toBe("unexpected_error");
    const { call } = await connect(READ, { override: () => ({ retry: { attempts: 2 } }) }, first(failure));
    expect(artifactOf(await call())).toEqual([1]);
  });
});

describe("a write", () => {
  const cutOff: Answer = (response) => response.write("{", () => response.destroy());

  it.each([
    ["a 502", json(502, {})],
    ["a 503 with Retry-After", json(503, {}, { "retry-after": "0" })],
    ["a lost connection", hangUp],
    ["a reply that was cut off", cutOff],
    ["a 302", json(302, {}, { location: "/" })],
  ])("is outcome_unknown after %s, and is never sent again", async (_what, answer) => {
    const { tool, seen } = await connect(WRITE, {}, first(answer));
    const box = toolbox([tool]);
    const results = [await box.execute(callOf("op"), { key: "k" }), await box.execute(callOf("op"), { key: "k" })];
    expect([...results.map(outcomeOf), seen.length]).toEqual(["outcome_unknown", "outcome_unknown", 1]);
    expect(textOf(results[0]!)).toContain("Do not repeat it");
  });

  it("is any method but GET and HEAD, or what override says", async () => {
    const paths = { "/": { get: {}, head: {}, options: {}, put: {}, delete: {} } };
    const { tools } = await load({ openapi: "3.1.0", paths });
    expect(tools.map(({ spec }) => spec.effect)).toEqual(["read", "read", "write", "write", "write"]);
    const { call, seen } = await connect(
      READ,
      { override: () => ({ effect: "write" }) },
      json(503, {}, { "retry-after": "0" }),
    );
    expect([outcomeOf(await call()), seen.length]).toEqual(["outcome_unknown", 1]);
  });

  it("did not run if the connection was refused", async () => {
    const refused = new TypeError("fetch failed", { cause: { code: "ECONNREFUSED" } });
    const { call } = await connect(WRITE, { fetch: () => Promise.reject(refused) });
    expect(await call()).toMatchObject({ error: { code: "tool_error", message: expect.stringContaining("not sent") } });
  });

  it("follows a 307 within the origin with its body", async () => {
    const { call, seen } = await connect(
      documentOf("post /", bodyOf({})),
      {},
      first(json(307, {}, { location: "/b" })),
    );
    expect(artifactOf(await call({ body: [5] }))).toEqual([1]);
    expect([seen[1]?.method, seen[1]?.url, String(seen[1]?.body)]).toEqual(["POST", "/b", "[5]"]);
  });

  it.each([
    [json(200, [1]), [1]],
    [json(404, {}), "The request succeeded. Its result is at /result, which could not be read."],
  ])("is done after a 303, whatever its result's page says (%#)", async (page, value) => {
    const { call, seen } = await connect(WRITE, {}, first(json(303, {}, { location: "/result" }), page));
    expect([artifactOf(await call()), seen.map(({ method }) => method)]).toEqual([value, ["POST", "GET"]]);
  });

  it("carries the call's own Idempotency-Key if the operation declares one", async () => {
    const parameters = [{ name: "Idempotency-Key", in: "header", required: true }];
    const { tool, seen } = await connect(documentOf("post /", { parameters }));
    for (const key of ["a", "a", "b"]) await toolbox([tool]).execute(callOf("op"), { key });
    const [one, same, other] = seen.map(({ headers }) => headers["idempotency-key"]);
    expect([one, same === one, other === one]).toEqual([expect.stringMatching(/^\w{16,}$/), true, false]);
  });

  it("is also a GET that `with` has made one", async () => {
    const { tool, seen } = await connect(READ, {}, json(503, {}, { "retry-after": "0" }));
    const result = await toolbox([tool.with({ name: "send", effect: "write" })]).execute(callOf("send"));
    expect([outcomeOf(result), seen.length]).toEqual(["outcome_unknown", 1]);
    expect(textOf(result)).toContain('"send" may have taken effect');
  });

  it.each([true, { from: "reviewer" as const }])("waits for the approval %j", async (approval) => {
    const { call, seen } = await connect(WRITE, { approval });
    expect([outcomeOf(await call()), seen]).toEqual(["pending", []]);
  });
});
