import fc from "fast-check";
import { fromContext, SetupError, toolbox } from "toolhaft";
import { describe, expect, it } from "vitest";
import { found, objectOf, review, TEXT, toolWith } from "./review.js";

describe("schemas", () => {
  it("finds a required name with no property, at any depth", async () => {
    const input = objectOf(
      { line: objectOf({ sku: TEXT }, { required: ["sku", "skew"] }) },
      { required: ["toString"] },
    );
    expect(await found({ input })).toEqual([
      "unknown-required /required/0",
      "unknown-required /properties/line/required/1",
    ]);
  });

  it("sees names that another branch, a reference or a pattern declares", async () => {
    const line = {
      allOf: [{ $ref: "#/$defs/Base" }],
      patternProperties: { "^x_": TEXT },
      anyOf: [{ required: ["sku"] }, { required: ["x_code"] }],
    };
    expect(await found({ input: objectOf({ line }, { $defs: { Base: objectOf({ sku: TEXT }) } }) })).toEqual([]);
  });

  it.each([{ minLength: 5, maxLength: 2 }, { enum: [] }, { enum: ["a", 1] }])(
    "finds that %j cannot be met",
    async (rest) => {
      expect(await found({ input: objectOf({ code: { ...TEXT, ...rest } }) })).toEqual([
        "impossible-value /properties/code",
      ]);
    },
  );

  it("finds keywords that nothing acts on, and passes extensions", async () => {
    const code = { ...TEXT, max_length: 5, required: true, "x-order": 1, deprecated: true, readOnly: false };
    expect(await found({ input: objectOf({ code }, { requried: ["code"], note: TEXT }) })).toEqual([
      "ignored-keyword /requried",
      "ignored-keyword /note",
      "ignored-keyword /properties/code/required",
      "ignored-keyword /properties/code/max_length",
    ]);
  });

  it("reviews any schema that tool() accepts without throwing", async () => {
    const keyword = fc.constantFrom(
      ..."type properties items anyOf allOf not required enum default examples description title $ref $defs".split(" "),
    );
    const leaf = fc.constantFrom<unknown>(
      null,
      true,
      false,
      1,
      "",
      "string",
      "object",
      "#",
      "#/$defs/type",
      [],
      ["type"],
    );
    const { node } = fc.letrec((tie) => ({
      node: fc.dictionary(
        keyword,
        fc.oneof({ maxDepth: 4 }, leaf, tie("node"), fc.array(tie("node"), { maxLength: 2 })),
        {
          maxKeys: 3,
        },
      ),
    }));
    const property = fc.asyncProperty(node, async (code) => {
      const input = objectOf({ code }, { $defs: { type: TEXT } });
      let made;
      try {
        made = toolWith({ input });
      } catch (thrown) {
        fc.pre(!(thrown instanceof SetupError));
        throw thrown;
      }
      for (const { message, fix } of await review([made], { everyRule: true })) {
        expect(`${message} ${fix}`).toMatch(/^\S.*\. \S.*\.$/);
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 200 });
  });
});

describe("providers", () => {
  const messagesOf = async (fields: object): Promise<string[]> =>
    (await review([toolWith(fields)])).map(({ rule, message }) => `${rule}: ${message}`);

  it("names the providers that refuse a name, and only those", async () => {
    expect(await messagesOf({ name: "orders.status" })).toEqual([
      'provider-loses: OpenAI and Anthropic: The name is refused as it is. The tool is sent as "orders_status".',
    ]);
    expect(await found({ name: "orders.status" }, { providers: ["gemini"] })).toEqual([]);
    expect(await found({ input: objectOf({ "order-id": TEXT }) })).toEqual(["provider-loses /properties/order-id"]);
  });

  it("finds a list with no items, a union at the root and a required recursion", async () => {
    expect(await found({ input: objectOf({ codes: { ...TEXT, type: "array" } }) })).toEqual([
      "provider-loses /properties/codes",
    ]);
    expect(await found({ input: { anyOf: [objectOf({ a: TEXT }), objectOf({ b: TEXT })] } })).toEqual([
      "provider-loses",
    ]);
    const Part = objectOf({ parts: { type: "array", items: { $ref: "#/$defs/Part" } } }, { required: ["parts"] });
    const input = objectOf({ part: { $ref: "#/$defs/Part" } }, { $defs: { Part } });
    expect(await found({ input })).toEqual(["provider-loses /$defs/Part/properties/parts"]);
  });

  it("fails a tool that cannot be sent, or not as strictly as it asks", async () => {
    expect(await messagesOf({ input: { type: "object", anyOf: [{ type: "string" }] } })).toEqual([
      "provider-refuses: OpenAI, Anthropic and Gemini: The tool cannot be sent: no object of arguments can fit it.",
    ]);
    const input = objectOf({ labels: { ...TEXT, type: "object" } });
    expect(await found({ input, extras: { openai: { strict: true } } })).toEqual([
      "provider-refuses /properties/labels",
    ]);
  });

  it("tells of strict mode and moved keywords only when asked", async () => {
    const input = objectOf({ labels: { ...TEXT, type: "object" }, code: { ...TEXT, minLength: 1, default: "a" } });
    expect(await found({ input })).toEqual([]);
    expect(await found({ input }, { everyRule: true })).toEqual([
      "not-strict /properties/labels",
      "moved-keyword /properties/code",
    ]);
  });

  it("counts the tools and cache marks of one request", async () => {
    const many = (length: number, fields: object): unknown[] =>
      Array.from({ length }, (_, index) =>
        toolWith({ name: `t${index}`, description: `Open door ${index}.`, ...fields }),
      );
    expect(await review(many(129, {}))).toMatchObject([{ rule: "too-many-tools", tool: "" }]);
    expect(await review(many(129, { deferred: true }))).toEqual([]);
    const extras = { anthropic: { cache_control: { type: "ephemeral" } } };
    expect(await review(many(5, { extras }))).toMatchObject([{ rule: "provider-loses", tool: "t0" }]);
  });
});

describe("actors", () => {
  const inject = { user: fromContext<string>() };

  it.each([{ approval: true }, { effect: "read", cache: { ttl: 1000 } }])("needs one for %j", async (fields) => {
    expect(await found({ ...fields, inject })).toEqual(["missing-actor"]);
    expect(await found(fields)).toEqual([]);
    const inner = toolbox([toolWith({ ...fields, inject })], { actor: "shared" });
    expect(await review([inner])).toEqual([]);
  });
});
