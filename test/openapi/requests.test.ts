import { describe, expect, it } from "vitest";
import { outcomeOf } from "../support/calls.js";
import { bodyOf, connect, documentOf, requestOf, schemaOf, type Seen } from "./api.js";

const VALUES = ["blue", ["blue", "black", "brown"], { R: 100, G: 200, B: 150 }];
const FORM = "application/x-www-form-urlencoded";
const BYTES = Buffer.from([0, 255, 13, 10, 128]);
const FILE = { type: "string", format: "binary" };

const formOf = ({ body, headers }: Seen): Promise<FormData> =>
  new Response(new Uint8Array(body), { headers: { "content-type": headers["content-type"] ?? "" } }).formData();

// The table of style examples in the specification (3.1.1): a string, an array and an object.
const STYLES: [place: string, style: string, explode: boolean, ...written: (string | undefined)[]][] = [
  ["path", "matrix", false, ";color=blue", ";color=blue,black,brown", ";color=R,100,G,200,B,150"],
  ["path", "matrix", true, ";color=blue", ";color=blue;color=black;color=brown", ";R=100;G=200;B=150"],
  ["path", "label", false, ".blue", ".blue,black,brown", ".R,100,G,200,B,150"],
  ["path", "label", true, ".blue", ".blue.black.brown", ".R=100.G=200.B=150"],
  ["path", "simple", false, "blue", "blue,black,brown", "R,100,G,200,B,150"],
  ["path", "simple", true, "blue", "blue,black,brown", "R=100,G=200,B=150"],
  ["header", "simple", false, "blue", "blue,black,brown", "R,100,G,200,B,150"],
  ["header", "simple", true, "blue", "blue,black,brown", "R=100,G=200,B=150"],
  ["query", "form", false, "color=blue", "color=blue,black,brown", "color=R,100,G,200,B,150"],
  ["query", "form", true, "color=blue", "color=blue&color=black&color=brown", "R=100&G=200&B=150"],
  ["query", "spaceDelimited", false, undefined, "color=blue%20black%20brown", "color=R%20100%20G%20200%20B%20150"],
  ["query", "pipeDelimited", false, undefined, "color=blue%7Cblack%7Cbrown", "color=R%7C100%7CG%7C200%7CB%7C150"],
  ["query", "deepObject", true, undefined, undefined, "color%5BR%5D=100&color%5BG%5D=200&color%5BB%5D=150"],
  ["cookie", "form", false, "color=blue", "color=blue,black,brown", "color=R,100,G,200,B,150"],
  ["cookie", "form", true, "color=blue", "color=blue; color=black; color=brown", "R=100; G=200; B=150"],
];

describe("a parameter", () => {
  it.each(STYLES)("in the %s, in style %s with explode %s", async (place, style, explode, ...written) => {
    const parameters = [{ name: "color", in: place, style, explode, schema: {} }];
    const document = documentOf(place === "path" ? "get /{color}" : "get /", { parameters });
    for (const [column, expected] of written.entries()) {
      if (expected === undefined) continue;
      const { url, headers } = await requestOf(document, { color: VALUES[column] });
      const sent = place === "header" ? headers.color : place === "cookie" ? headers.cookie : url;
      expect(sent).toBe({ path: "/v1/", query: "/v1/?" }[place]?.concat(expected) ?? expected);
    }
  });

  it.each([
    [{ schema: {} }, "", "q="],
    [{ schema: {} }, false, "q=false"],
    [{ schema: {} }, ["a", "b"], "q=a&q=b"],
    [{ schema: {}, explode: false }, ["a,b", "c"], "q=a%2Cb,c"],
    [{ schema: {}, allowReserved: true }, "a/b:c&d=e#f+", "q=a/b:c%26d%3De%23f%2B"],
    [{ content: { "application/json": { schema: {} } } }, { a: [1] }, "q=%7B%22a%22%3A%5B1%5D%7D"],
  ])("declared as %j writes %j as %s", async (declared, q, query) => {
    const document = documentOf("get /", { parameters: [{ name: "q", in: "query", ...declared }] });
    expect((await requestOf(document, { q })).url).toBe(`/v1/?${query}`);
  });

  it.each([
    [undefined, "q=1,2"],
    ["ssv", "q=1%202"],
    ["tsv", "q=1%092"],
    ["pipes", "q=1%7C2"],
    ["multi", "q=1&q=2"],
  ])("follows Swagger's collectionFormat %s, and ignores its host and base path", async (collectionFormat, query) => {
    const parameters = [{ name: "q", in: "query", type: "array", items: { type: "integer" }, collectionFormat }];
    const document = documentOf("get /a", { parameters }, { swagger: "2.0", basePath: "/old", host: "127.0.0.1:1" });
    expect((await requestOf(document, { q: [1, 2] })).url).toBe(`/v1/a?${query}`);
  });

  it("gets its place as a prefix if its name is repeated", async () => {
    const parameters = ["path id", "query id", "header body"].map((each) => each.split(" "));
    const document = documentOf("post /{id}", {
      parameters: parameters.map(([place, name]) => ({ name, in: place })),
      ...bodyOf({}),
    });
    const { url, headers, body } = await requestOf(document, {
      path_id: "1",
      query_id: "2",
      header_body: "3",
      body: 4,
    });
    expect([url, headers.body, String(body)]).toEqual(["/v1/1?id=2", "3", "4"]);
  });

  it("comes from the path item or the path itself, unless the operation declares it", async () => {
    const limit = (type: string): object => ({ name: "limit", in: "query", schema: { type } });
    const stray = { name: "gone", in: "path", required: true };
    const paths = {
      "/a/{id}?acl#List": { parameters: [limit("string"), stray], get: { parameters: [limit("integer")] } },
    };
    expect((await requestOf({ openapi: "3.1.0", paths }, { id: "x", limit: 2 })).url).toBe("/v1/a/x?acl&limit=2");
  });

  it("takes an id past 2^53 without rounding it", async () => {
    const parameters = [{ name: "id", in: "path", schema: { type: "integer", format: "int64" } }];
    const document = documentOf("get /{id}", { parameters });
    for (const input of ['{"id":9007199254740993}', { id: "9007199254740993" }])
      expect((await requestOf(document, input)).url).toBe("/v1/9007199254740993");
    expect((await requestOf(document, { id: "12" })).url).toBe("/v1/12");
    expect(outcomeOf(await (await connect(document)).call({ id: "abc" }))).toBe("invalid_arguments");
  });
});

describe("a body", () => {
  it("is JSON where there is a choice, under the document's own media type", async () => {
    const content = {
      "application/xml": { schema: { properties: {} } },
      [FORM]: {},
      "application/merge-patch+json": {},
    };
    const { headers, body } = await requestOf(documentOf("patch /", { requestBody: { content } }), {
      body: { a: null },
    });
    expect([headers["content-type"], String(body)]).toEqual(["application/merge-patch+json", '{"a":null}']);
  });

  it("is left out if it is optional and not given", async () => {
    const document = documentOf("post /", { requestBody: { content: { "application/json": {} } } });
    const { headers, body } = await requestOf(document, {});
    expect([headers["content-type"], body.length]).toEqual([undefined, 0]);
  });

  it("nests form fields in brackets, as Stripe does", async () => {
    const deep = { style: "deepObject", explode: true };
    const document = documentOf("post /", bodyOf({}, FORM, { items: deep, expand: deep, metadata: deep }));
    const items = [{ price_data: { currency: "usd", recurring: { interval: "day" } }, quantity: 2 }, { price: "a&b" }];
    const form = await formOf(await requestOf(document, { body: { items, expand: ["x"], metadata: "", note: "1+1" } }));
    expect([...form]).toEqual([
      ["items[0][price_data][currency]", "usd"],
      ["items[0][price_data][recurring][interval]", "day"],
      ["items[0][quantity]", "2"],
      ["items[1][price]", "a&b"],
      ["expand[0]", "x"],
      ["metadata", ""],
      ["note", "1+1"],
    ]);
  });

  it("writes a form field that names no style by its type", async () => {
    const sent = await requestOf(documentOf("post /", bodyOf({}, FORM)), { body: { tag: [1, 2], at: { x: 1 } } });
    expect(decodeURIComponent(String(sent.body))).toBe('tag=1&tag=2&at={"x":1}');
  });

  it("sends files, text and JSON as the parts of a multipart form", async () => {
    const properties = { photo: FILE, scans: { type: "array", items: FILE }, pdf: {}, about: { type: "object" } };
    const encoding = { photo: { contentType: "image/png, image/jpeg" }, pdf: { contentType: "application/pdf" } };
    const document = documentOf("post /", bodyOf({ properties }, "multipart/form-data", encoding));
    const data = BYTES.toString("base64");
    const body = { photo: data, scans: [data, data], pdf: data, about: { a: 1 }, 'x"\r\ny': "1\n2" };
    const sent = await requestOf(document, { body });
    const form = await formOf(sent);
    const files = [form.get("photo"), ...form.getAll("scans"), form.get("pdf")] as File[];
    expect(files.map(({ type }) => type.replace(/.*\//, ""))).toEqual(["png", "octet-stream", "octet-stream", "pdf"]);
    for (const file of files) expect(Buffer.from(await file.arrayBuffer())).toEqual(BYTES);
    expect([form.get("about"), form.get('x"\r\ny'), [...form].length]).toEqual(['{"a":1}', "1\n2", 6]);
    expect(String(sent.body)).toContain('name="about"\r\nContent-Type: application/json\r\n');
    expect(await schemaOf(document)).toHaveProperty("properties.body.properties.pdf.contentEncoding", "base64");
  });

  it("is made of Swagger's form parameters", async () => {
    const parameters = [
      { name: "file", in: "formData", type: "file", required: true },
      { name: "tags", in: "formData", type: "array", items: { type: "string" } },
    ];
    const document = documentOf("post /", { parameters }, { swagger: "2.0" });
    const form = await formOf(await requestOf(document, { body: { file: btoa("hi"), tags: ["a", "b"] } }));
    expect([await (form.get("file") as File).text(), form.get("tags")]).toEqual(["hi", "a,b"]);
  });

  it("is raw bytes from base64, and nothing is sent for other text", async () => {
    const { call, seen } = await connect(documentOf("put /", bodyOf(FILE, "image/png")));
    expect(outcomeOf(await call({ body: "not base64!" }))).toBe("invalid_arguments");
    await call({ body: BYTES.toString("base64") });
    expect(seen.map(({ headers, body }) => [headers["content-type"], body])).toEqual([["image/png", BYTES]]);
  });

  it("is text as it stands", async () => {
    const sent = await requestOf(documentOf("post /", bodyOf({ type: "string" }, "text/markdown")), { body: "# é" });
    expect([sent.headers["content-type"], String(sent.body)]).toEqual(["text/markdown", "# é"]);
  });
});
