import fc from "fast-check";
import { type ContextOf, fromContext, textOf, toolbox } from "toolhaft";
import { openApiTools } from "toolhaft/openapi";
import { describe, expect, expectTypeOf, it } from "vitest";
import { artifactOf, callOf, outcomeOf } from "../support/calls.js";
import { type Answer, bodyOf, connect, documentOf, json, load, requestOf, schemaOf, server } from "./api.js";

const TOKEN = "s3cr3t/t0ken+value";
const CREDENTIALS = { headers: () => ({ authorization: `Bearer ${TOKEN}` }), query: () => ({ api_key: "query-key" }) };
const inEveryPlace = ["path p", "query q", "header h", "cookie c"].map((each) => each.split(" "));
const EVERY_PLACE = documentOf("get /a/{p}/b", {
  parameters: inEveryPlace.map(([place, name]) => ({ name, in: place })),
});
const redirect = (status: number, location: string): Answer => json(status, "", { location });

describe("a model's value", () => {
  it("arrives whole in its own place, whatever it holds", async () => {
    const { call, seen } = await connect(EVERY_PLACE);
    const piece = fc.constantFrom(..."/\\?#&=;%+, {}é😀\r\n".split(/(?:)/u), "..", "%2e", "$&", "{p}", "x");
    const text = fc.string({ unit: piece, minLength: 1 }).filter((value) => value !== "..");
    const property = fc.asyncProperty(text, text, text, async (p, q, c) => {
      expect(outcomeOf(await call({ p, q, c }))).toBe("ok");
      const { url, headers } = seen.at(-1)!;
      const { pathname, searchParams } = new URL(url, "http://127.0.0.1");
      expect(pathname.split("/").map(decodeURIComponent)).toEqual(["", "v1", "a", p, "b"]);
      expect([...searchParams]).toEqual([["q", q]]);
      expect(headers.cookie?.split(";").map(decodeURIComponent)).toEqual([`c=${c}`]);
    });
    await fc.assert(property, { seed: 19, numRuns: 150 });
  });

  it.each([{ p: "" }, { p: "." }, { p: ".." }, { h: "a\r\nx-admin: 1" }, { h: "a\0" }, { h: "\x7f" }, { other: "1" }])(
    "is invalid_arguments for %j",
    async (input) => {
      const { call, seen } = await connect(EVERY_PLACE);
      const result = await call({ p: "x", ...input });
      expect([outcomeOf(result), seen]).toEqual(["invalid_arguments", []]);
      expect(textOf(result)).toContain(`/${Object.keys(input).join()}`);
    },
  );

  it.each([
    ["/a/{p}", { style: "simple" }, [".."]],
    ["/a/{p}", { style: "simple" }, []],
    ["/a/{p}", { style: "label" }, { "": "", ".": "." }],
    ["/a/{p}", {}, "\ud800"],
  ])("cannot make another route of %s with %j and %j", async (path, style, p) => {
    const parameters = [{ name: "p", in: "path", schema: {}, ...style }];
    const { call, seen } = await connect(documentOf(`delete ${path}`, { parameters }));
    const outcome = outcomeOf(await call({ p }));
    expect(outcome).not.toBe("outcome_unknown");
    expect(seen.map(({ url }) => url)).toEqual(outcome === "ok" ? ["/v1/a/.,,.,."] : []);
  });

  it("cannot add a parameter through the keys of an object or a delimiter", async () => {
    const parameters = [
      { name: "org", in: "query" },
      { name: "limit", in: "query", schema: { type: "integer", maximum: 5 } },
      { name: "listed", in: "query", schema: { properties: { a: {} } } },
      { name: "free", in: "query", schema: { type: "object" } },
      { name: "deep", in: "query", style: "deepObject", schema: { type: "object" } },
      { name: "piped", in: "query", style: "pipeDelimited", schema: { type: "array" } },
    ];
    const options = { ...CREDENTIALS, bind: { org: () => "acme" } };
    const { call, seen } = await connect(documentOf("get /", { parameters }), options);
    const inputs = [{ listed: { b: 1 } }, { deep: { "a][b": 1 } }, { piped: ["a|b"] }];
    for (const input of [...inputs, ...["org", "ORG", "org[x]", "limit"].map((key) => ({ free: { [key]: 9 } }))])
      expect(outcomeOf(await call(input))).toMatch(/invalid_arguments|tool_error/);
    await call({ free: { color: "red", api_key: "mine" } });
    expect(seen.map(({ url }) => url)).toEqual(["/v1/?color=red&org=acme&api_key=query-key"]);
  });

  it("cannot replace the host's header, query or cookie", async () => {
    const parameters = ["header X-Team", "query team", "cookie team", "cookie theme"]
      .map((each) => each.split(" "))
      .map(([place, name]) => ({ name, in: place }));
    const options = { headers: () => ({ "x-team": "ours", Cookie: "team=ours" }), query: () => ({ team: "ours" }) };
    const input = { "X-Team": "x", query_team: "x", cookie_team: "x", theme: "dark" };
    const { url, headers } = await requestOf(documentOf("get /", { parameters }), input, options);
    expect([url, headers["x-team"], headers.cookie]).toEqual(["/v1/?team=ours", "ours", "theme=dark; team=ours"]);
  });

  it("cannot reach a nested name of the host's, or the path's own query", async () => {
    const parameters = [
      { name: "filter[org]", in: "query" },
      { name: "filter", in: "query", style: "deepObject", schema: { type: "object" } },
      { name: "free", in: "query", schema: { type: "object" } },
    ];
    const options = { bind: { "filter[org]": () => "a" }, query: () => ({ "filter[team]": "b" }) };
    const { call, seen } = await connect(documentOf("get /?action=list", { parameters }), options);
    expect(outcomeOf(await call({ free: { action: "delete" } }))).toBe("tool_error");
    await call({ filter: { org: "x", team: { not: "b" }, size: 1 } });
    expect(seen.map(({ url }) => decodeURI(url))).toEqual([
      "/v1/?action=list&filter[size]=1&filter[org]=a&filter[team]=b",
    ]);
  });

  it("is not asked for where the host or HTTP decides", async () => {
    const names = ["Authorization", "Host", "Content-Length", "X-Key", "X-Version", "Idempotency-Key", "X-Trace"];
    const components = { securitySchemes: { key: { type: "apiKey", in: "header", name: "x-key" } } };
    const document = documentOf(
      "post /",
      { parameters: names.map((name) => ({ name, in: "header" })) },
      { components },
    );
    const schema = await schemaOf(document, { headers: { "x-version": "2" } });
    expect(schema.properties).toEqual({ "X-Trace": { type: "string" } });
  });
});

describe("bind", () => {
  const branch = (name: string): object => ({ properties: { org: {}, [name]: {} }, required: ["org", name] });
  const document = documentOf("post /{org}/members", bodyOf({ oneOf: [branch("email"), branch("id")] }));

  it("fills a parameter and a body field from each caller's context, unseen by the model", async () => {
    const { url, seen } = await server();
    const tools = await openApiTools(document, {
      baseUrl: url,
      inject: { token: fromContext<string>(), tenant: fromContext<string>() },
      headers: async ({ token }) => ({ authorization: `Bearer ${token}` }),
      bind: { org: ({ tenant }) => tenant },
    });
    expectTypeOf<ContextOf<(typeof tools)[number]>>().toEqualTypeOf<{ token: string; tenant: string }>();
    expect(JSON.stringify(tools[0]?.spec.inputSchema)).not.toContain("org");
    const box = toolbox(tools);
    const call = async (tenant: string, body: object): Promise<string> =>
      outcomeOf(await box.execute(callOf("op", { body }), { context: { token: `of-${tenant}`, tenant } }));
    expect(await call("a", { id: 1, org: "b" })).toBe("invalid_arguments");
    expect(await call("a", { id: 1, Org: "b" })).toBe("tool_error");
    expect([await call("a", { id: 1 }), await call("b/c", { id: 2 })]).toEqual(["ok", "ok"]);
    expect(seen.map(({ url, headers, body }) => [url, headers.authorization, String(body)])).toEqual([
      ["/a/members", "Bearer of-a", '{"id":1,"org":"a"}'],
      ["/b%2Fc/members", "Bearer of-b/c", '{"id":2,"org":"b/c"}'],
    ]);
  });

  it.each([
    [12n, "/12/members", '{"id":1,"org":12}'],
    [2n ** 63n, "/9223372036854775808/members", '{"id":1,"org":"9223372036854775808"}'],
    [{ toJSON: () => "507f1f" }, "/507f1f/members", '{"id":1,"org":"507f1f"}'],
  ])("takes a database's own kind of id (%#)", async (org, path, sent) => {
    const { url, body } = await requestOf(document, { body: { id: 1 } }, { bind: { org: () => org } });
    expect([url, String(body)]).toEqual([`/v1${path}`, sent]);
  });

  it("throws for a name that matches nothing", async () => {
    await expect(load(document, { bind: { orgs: () => "a" } })).rejects.toThrow(/bind.orgs matches no.*are: org,/);
  });

  it.each([
    { bind: { org: () => undefined } },
    { bind: { org: () => ".." } },
    { bind: { org: () => ({ ids: [1n] }) } },
    { headers: () => Promise.reject(new Error(TOKEN)) },
    { headers: () => ({ authorization: `${TOKEN}\nx` }) },
  ])("sends nothing, and says so, if the host's own value fails (%#)", async (options) => {
    const { call, seen } = await connect(document, { bind: { org: () => "a" }, ...options });
    const result = await call({ body: { id: 1 } });
    expect([outcomeOf(result), seen]).toEqual(["tool_error", []]);
    expect(JSON.stringify(result)).not.toContain(TOKEN);
  });
});

describe("a credential", () => {
  it("follows a redirect within the origin", async () => {
    const answer: Answer = (...all) => (all[2] === 1 ? redirect(302, "/moved?a=1") : json(200, [1]))(...all);
    const { call, seen } = await connect(documentOf("get /"), CREDENTIALS, answer);
    expect(artifactOf(await call())).toEqual([1]);
    expect(seen[1]).toMatchObject({
      url: "/moved?a=1&api_key=query-key",
      headers: { authorization: `Bearer ${TOKEN}` },
    });
  });

  it.each([301, 302, 303, 307, 308])("does not follow a %d to another origin, though the read does", async (status) => {
    const other = await server(json(200, "[2]"));
    const options = { ...CREDENTIALS, headers: { "x-custom": TOKEN, cookie: "a=b" }, bind: { h: () => "tenant" } };
    const { call } = await connect(
      EVERY_PLACE,
      options,
      redirect(status, `${other.url}/f?sig=a%20b&api_key=query-key`),
    );
    expect(artifactOf(await call({ p: "x" }))).toEqual([2]);
    expect(other.seen.map(({ url }) => url)).toEqual(["/f?sig=a%20b"]);
    expect(Object.keys(other.seen[0]!.headers).filter((name) => /^(x-custom|cookie|h)$/.test(name))).toEqual([]);
  });

  it.each([String.raw`"one\n\/two"`, String.raw`"\u006fne\n/two"`, String.raw`"one\n\\/two"`])(
    "is hidden in the JSON %s",
    async (echo) => {
      const { call } = await connect(documentOf("get /"), { query: { token: "one\n/two" } }, json(200, `[${echo}]`));
      expect(artifactOf(await call())).toEqual(["[hidden]"]);
    },
  );

  it("stays off when the other origin redirects back", async () => {
    let home = "";
    const other = await server((...all) => redirect(302, `http://${home}/admin`)(...all));
    const { call, seen } = await connect(documentOf("get /"), CREDENTIALS, (response, request, count) => {
      home = request.headers.host ?? "";
      (count === 1 ? redirect(302, other.url) : json(200, {}))(response, request, count);
    });
    await call();
    expect([seen[1]?.url, seen[1]?.headers.authorization]).toEqual(["/admin", undefined]);
  });

  it("is not carried off in a redirect's address, or with a write's body", async () => {
    const other = await server();
    const leaky = redirect(302, `${other.url}/?t=${encodeURIComponent(TOKEN)}`);
    const read = await connect(documentOf("get /"), CREDENTIALS, leaky);
    const write = await connect(documentOf("post /", bodyOf({})), CREDENTIALS, redirect(307, other.url));
    expect([await read.call(), await write.call({ body: {} })].map(outcomeOf)).toEqual(["tool_error", "tool_error"]);
    expect(other.seen).toEqual([]);
  });

  it.each([
    [200, "application/json", JSON.stringify({ [TOKEN]: [`Bearer ${TOKEN}`], key: "query-key" })],
    [200, "application/json", `"${TOKEN.replace("/", "\\/").replace("s", "\\u0073")}"`],
    [200, "text/plain", `url?t=${encodeURIComponent(TOKEN)}`],
    [200, "text/plain", `url?t=${encodeURIComponent(TOKEN).replace("%2F", "%2f")}`],
    [200, "text/html", TOKEN.replace("/", "&#x2F;")],
    [200, "application/octet-stream", `\0${TOKEN}`],
    [401, "application/json", `{"error":"bad token ${TOKEN}"}`],
    [401, "text/plain", "x".repeat(3990) + TOKEN],
    [500, "application/json", `{"cut off ${TOKEN.replace("/", "\\/")}`],
  ])("is hidden when a %d in %s echoes it (%#)", async (status, type, text) => {
    const { call } = await connect(documentOf("get /"), CREDENTIALS, json(status, text, { "content-type": type }));
    const result = JSON.stringify(await call());
    expect(result).toContain("hidden");
    expect(result).not.toMatch(/3cr3t|t0ken|query-key/);
  });

  it("is hidden in its parts, while ordinary settings are not", async () => {
    const headers = {
      authorization: `Basic ${btoa("ada:hunter22")}`,
      cookie: "sid=abc123",
      "x-api-version": "2022-11-28",
    };
    const echo = json(200, ["ada", "hunter22", "abc123", "2022-11-28", "en", 123456]);
    const { call } = await connect(documentOf("get /"), { headers, query: { lang: "en", key: 123456 } }, echo);
    expect(artifactOf(await call())).toEqual(["ada", "[hidden]", "[hidden]", "2022-11-28", "en", "[hidden]"]);
  });
});
