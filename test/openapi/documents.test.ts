import { openApiTools } from "toolhaft/openapi";
import { describe, expect, it } from "vitest";
import { outcomeOf } from "../support/calls.js";
import { bodyOf, connect, documentOf, load, NOWHERE, schemaOf } from "./api.js";

const ref = (name: string): object => ({ $ref: `#/components/schemas/${name}` });
const withSchemas = (body: object, schemas: object = {}): object =>
  documentOf("post /", bodyOf(body), { components: { schemas } });

const YAML = `openapi: 3.0
info: { version: 1.10 }
x-shared: &query
  in: query
  required: yes
paths:
  /pets:
    get:
      operationId: 42
      description: |
        Two
        lines
      parameters:
        - <<: *query
          name: version
          schema: { type: string, enum: [1.10, 2, 007, 2022-11-28, no], default: 2022-11-28 }
        - <<: *query
          name: weight
          schema: { type: number, enum: [1.0, 2.50], maximum: 1e3, properties: { 1.0: {} } }
      responses:
        200: { content: { application/json: { schema: { type: array } } } }
`;

describe("a document's text", () => {
  it.each([
    ["as it is", YAML],
    ["with a byte order mark and CRLF", `\uFEFF${YAML.replaceAll("\n", "\r\n")}`],
    ["with a directive and markers", `%YAML 1.2\n---\n${YAML}...\n`],
  ])("is read %s", async (_how, text) => {
    const [tool] = (await load(text)).tools;
    expect(tool?.spec).toMatchObject({ name: "_42", description: "Two\nlines" });
    expect(tool?.spec.inputSchema.required).toEqual(["version", "weight"]);
    expect(tool?.spec.inputSchema.properties).toMatchObject({
      version: { enum: ["1.10", "2", "007", "2022-11-28", "no"], default: "2022-11-28" },
      weight: { enum: [1, 2.5], maximum: 1000 },
    });
    expect(tool?.spec.extras?.openapi?.responseSchema).toEqual({ type: "array" });
  });

  it("gives the same tools as its object, which is left unchanged", async () => {
    const document = withSchemas(ref("A"), { A: { allOf: [{ properties: { a: { ...ref("A"), nullable: true } } }] } });
    const text = JSON.stringify(document);
    expect(await schemaOf(document)).toEqual(await schemaOf(`\uFEFF${text}`));
    expect(JSON.stringify(document)).toBe(text);
  });

  const bomb = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}, *a${n}]`).join("\n");
  const cyclic = { openapi: "3.1.0", paths: {} };
  cyclic.paths = { "/a": cyclic };
  it.each([
    ["", "it is empty"],
    ["api.yaml", "not its path or address"],
    [Buffer.from(YAML), "must be an object, or JSON or YAML text"],
    ["paths: {}", 'no "openapi" or "swagger" field'],
    ["openapi: 4.0.0\npaths: {}", "its version is 4.0.0"],
    ["swagger: 2.0", 'no "paths"'],
    ["openapi: 3.1.0\npaths:\n\t/a: {}", "not valid YAML at line 3"],
    ["openapi: 3.1.0\npaths: {}\npaths: {}", "at line 3, column 1: duplicated"],
    ['{\n"openapi": "3.1.0",\n}', "not valid JSON at line 3"],
    ['{\n"openapi": "3.1.0",\n"paths": nope\n}', "not valid JSON at line 3"],
    [`${YAML}a0: &a0 x\n${bomb}`, "its aliases expand"],
    [cyclic, "contains itself, or is over 200 levels deep, under /paths/~1a/paths"],
  ])("is refused with the cause (%#)", async (document, cause) => {
    await expect(load(document)).rejects.toMatchObject({ name: "SetupError", message: expect.stringContaining(cause) });
  });

  it("is refused past the size limit", async () => {
    await expect(load(YAML.padEnd(64 * 2 ** 20 + 1))).rejects.toThrow("larger than the limit of 64 MiB");
  });
});

describe("the options", () => {
  it.each([
    [{}, 'needs "baseUrl"'],
    [{ baseUrl: "/v2" }, "whole address"],
    [{ baseUrl: "http://ada:secret@127.0.0.1" }, "cannot hold a password"],
    [{ baseUrl: NOWHERE, header: {} }, 'no option "header"'],
    [{ baseUrl: NOWHERE, headers: new Headers() }, 'invalid "headers"'],
    [{ baseUrl: NOWHERE, bind: { version: "1" } }, 'invalid "bind"'],
    [{ baseUrl: NOWHERE, override: () => ({ timeout: -1 }) }, 'invalid "timeout"'],
    [{ baseUrl: NOWHERE, override: () => ({ aproval: true }) }, 'Did you mean "approval"?'],
    [{ baseUrl: NOWHERE, override: () => ({ input: {} }) }, 'no option "input"'],
    [{ baseUrl: NOWHERE, override: async () => ({ approval: true }) }, "cannot be async"],
    [{ baseUrl: NOWHERE, include: async () => false }, '"include" is async'],
    [{ baseUrl: NOWHERE, approval: { from: "boss" } }, 'invalid "from"'],
  ])("are checked (%#)", async (options, message) => {
    await expect(openApiTools(YAML, options as never)).rejects.toThrow(message);
  });
});

describe("a name", () => {
  const ids = ["repos/get-content", "list-pets", "a.b", "a_b", "same", "same", "x".repeat(80), "créer", undefined];
  const entries = ids.map((operationId, n) => [`/${n}/{id}`, { get: { operationId, tags: [`t${n}`] } }] as const);
  const namesOf = async (paths: typeof entries, options = {}): Promise<string[]> =>
    (await load({ openapi: "3.1.0", paths: Object.fromEntries(paths) }, options)).tools.map(({ name }) => name);

  it("is legal and unique", async () => {
    const names = await namesOf(entries, { prefix: "gh_" });
    expect(names.map((name) => name.replace(/_[0-9a-f]{8}$/, "#"))).toEqual(
      [
        "repos_get_content",
        "list-pets",
        "a_b#",
        "a_b",
        "same#",
        "same#",
        `${"x".repeat(52)}#`,
        "creer",
        "get_8_id",
      ].map((name) => `gh_${name}`),
    );
    expect(new Set(names).size).toBe(ids.length);
  });

  it("depends on neither the order nor include", async () => {
    const names = await namesOf(entries);
    expect(await namesOf(entries.toReversed())).toEqual(names.toReversed());
    expect(await namesOf(entries, { include: ({ tags }: { tags: string[] }) => tags.includes("t5") })).toEqual([
      names[5],
    ]);
  });
});

describe("a schema", () => {
  const outcomesOf = async (document: object, ...bodies: unknown[]): Promise<string> => {
    const { call } = await connect(document);
    return (await Promise.all(bodies.map((body) => call({ body })))).map(outcomeOf).join(" ");
  };

  it("may be recursive", async () => {
    const Tree = {
      type: "object",
      properties: {
        size: { type: "integer" },
        left: ref("Tree"),
        right: { allOf: [ref("Tree"), { required: ["size"] }] },
      },
    };
    const bodies = [{ left: { right: { size: 1 } } }, { left: { left: { size: "big" } } }, { left: { right: {} } }];
    expect(await outcomesOf(withSchemas(ref("Tree"), { Tree }), ...bodies)).toBe(
      "ok invalid_arguments invalid_arguments",
    );
  });

  it("leaves out readOnly properties, wherever they are marked or required", async () => {
    const Base = {
      properties: { id: ref("Id"), at: { type: "string" }, readOnly: { type: "boolean" } },
      additionalProperties: false,
    };
    const body = {
      allOf: [ref("Base"), { properties: { at: { readOnly: true }, n: {} }, required: ["id", "at", "n"] }],
    };
    expect(await schemaOf(withSchemas(body, { Base, Id: { readOnly: true } }))).toHaveProperty("properties.body", {
      properties: { readOnly: { type: "boolean" }, n: {} },
      required: ["n"],
      additionalProperties: false,
    });
  });

  it("adds what stands beside a $ref to its target", async () => {
    const document = withSchemas({ ...ref("A"), required: ["b"] }, { A: { required: ["a"] } });
    expect(await schemaOf(document)).toHaveProperty("properties.body.required", ["a", "b"]);
  });

  it("may list its children, which inherit from it", async () => {
    const child = (name: string): object => ({ allOf: [ref("Pet"), { required: [name] }] });
    const Pet = { type: "object", required: ["kind"], oneOf: [ref("Cat"), ref("Dog")] };
    const document = withSchemas({ properties: { pet: ref("Pet") } }, { Pet, Cat: child("purr"), Dog: child("bark") });
    const pets = [{ kind: 1, purr: 1 }, { kind: 1, purr: 1, bark: 1 }, { kind: 1 }, { bark: 1 }];
    expect(await outcomesOf(document, ...pets.map((pet) => ({ pet })))).toBe(
      "ok ok invalid_arguments invalid_arguments",
    );
  });

  it("is plain JSON Schema, without what no validator could use", async () => {
    const properties = {
      a: { type: "string", nullable: true, pattern: "(?i)a++", example: 1, "x-go": 1, required: true },
      b: { type: "int", minimum: "1", exclusiveMinimum: true, maxLength: "many" },
      c: { type: "array", items: "string" },
    };
    expect(await schemaOf(withSchemas({ properties }))).toHaveProperty("properties.body.properties", {
      a: { type: ["string", "null"] },
      b: { minimum: 1, exclusiveMinimum: 1 },
      c: { type: "array", items: true },
    });
  });

  it("stays small where every schema leads to every other", async () => {
    const next = (n: number): object => ({ description: "x".repeat(1000), properties: { next: ref(`S${n + 1}`) } });
    const schemas = Object.fromEntries(Array.from({ length: 1000 }, (_, n) => [`S${n}`, n === 999 ? {} : next(n)]));
    expect(JSON.stringify(await schemaOf(withSchemas(ref("S0"), schemas))).length).toBeLessThan(110_000);
  });
});

describe("an operation", () => {
  const deep = Array.from({ length: 70 }).reduce<object>((items) => ({ items }), {});
  it.each([
    [withSchemas(ref("Gone")), /"#\/components\/schemas\/Gone" points at nothing/],
    [withSchemas(ref("A"), { A: ref("B"), B: ref("A") }), /leads back to itself/],
    [withSchemas(ref("A"), { A: { anyOf: [ref("B")] }, B: { anyOf: [ref("A")] } }), /leads back/],
    [withSchemas({ $ref: "pet.yaml" }), /another file, "pet.yaml". Pass load/],
    [
      JSON.stringify(withSchemas({ not: 0 })).replace(
        '{"not":0}',
        `${'{"allOf":['.repeat(50_000)}${"]}".repeat(50_000)}`,
      ),
      /nested too deeply/,
    ],
    [withSchemas(deep), /over 60 levels deep/],
    [documentOf("post /", bodyOf({ properties: {} }, "application/xml")), /structured application\/xml/],
    [documentOf("get /", bodyOf({})), /cannot send one with GET/],
    [documentOf("get /", { parameters: { name: "a", in: "query" } }), /"parameters" is not a list/],
    [documentOf("trace /"), /cannot send TRACE/],
    [documentOf("get /", { parameters: [{ name: "a", in: "body" }] }), /"a" is in "body"/],
  ])("is skipped with a reason (%#)", async (document, reason) => {
    expect(await load(document)).toEqual({ tools: [], skipped: [expect.stringMatching(reason)] });
  });

  it("may lie in other files, each named from the document and loaded once", async () => {
    const files: Record<string, string | object> = {
      "paths/pets.yaml":
        "post: { requestBody: { content: { application/json: { schema: { $ref: '../pet.json#/Pet' } } } } }",
      "pet.json": {
        Pet: { properties: { tag: { $ref: "#/Tag" }, friend: { $ref: "./pet.json#/Pet" } } },
        Tag: { enum: ["a"] },
      },
    };
    const asked: string[] = [];
    const paths = { "/pets": { $ref: "./paths/pets.yaml" }, "/lost": { $ref: "lost.yaml" } };
    const { tools, skipped } = await load(
      { openapi: "3.1.0", paths },
      { load: (name) => (asked.push(name), files[name] ?? Promise.reject(new Error("No such file."))) },
    );
    expect(asked.sort()).toEqual(["lost.yaml", "paths/pets.yaml", "pet.json"]);
    expect(tools[0]?.spec.inputSchema).toHaveProperty("$defs.Tag", { enum: ["a"] });
    expect(skipped).toEqual(['/lost: It refers to "lost.yaml", which did not load. No such file.']);
  });
});
