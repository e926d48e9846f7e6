import { expandContext, readResult, searchTools } from "toolhaft";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { found, objectOf, review, TEXT, toolWith } from "./review.js";

describe("a well-written tool", () => {
  it("gets no finding among the built-in tools", async () => {
    expect(await review([expandContext(), readResult(), searchTools()])).toEqual([]);
  });

  it("gets no finding for bounds, defaults, maps, tuples, unions and formats", async () => {
    const input = z.object({
      amount: z.number().positive().describe("In dollars."),
      code: z.string().min(3).regex(/^\w+$/).default("abc").describe("The coupon."),
      count: z.int().nullable().describe("How many."),
      labels: z.record(z.string(), z.string()).describe("Shown on the parcel."),
      sizes: z.record(z.enum(["width", "height"]), z.number()).describe("In centimetres."),
      place: z.tuple([z.number(), z.number()]).describe("Latitude and longitude."),
      speed: z.enum(["standard", "express"]).optional(),
      receiptTo: z.email(),
      payment: z.discriminatedUnion("kind", [
        z.object({ kind: z.literal("card"), last4: z.string().describe("The card's last digits.") }),
        z.object({ kind: z.literal("cash") }),
      ]),
    });
    expect(await found({ input })).toEqual([]);
  });
});

describe("descriptions", () => {
  it.each([
    "TODO",
    "TODO: write this",
    "Does stuff.",
    "A tool.",
    "lookup_order",
    "Finds the order",
    "...",
    "GET /orders",
  ])("calls %j vague", async (description) => expect(await found({ description })).toEqual(["vague-description"]));

  it.each(["Get an order by its number.", "Todo items of one order.", "按编号查询订单"])(
    "accepts %j",
    async (description) => expect(await found({ description })).toEqual([]),
  );

  it("warns of a tool that takes thousands of tokens", async () => {
    expect(await found({ description: "Get the status of one order. ".repeat(400) })).toEqual(["large-tool"]);
  });
});

describe("parameters", () => {
  const bare = { type: "string" };

  it("points at each undescribed parameter, through references and lists", async () => {
    const input = objectOf(
      { "a/b": { ...bare, title: "A B" }, lines: { type: "array", items: { $ref: "#/$defs/Line" } } },
      { $defs: { Line: objectOf({ sku: bare, note: TEXT }), Unused: objectOf({ other: bare }) } },
    );
    expect(await found({ input }, { providers: [] })).toEqual([
      "undescribed-parameter /properties/a~1b",
      "undescribed-parameter /$defs/Line/properties/sku",
    ]);
  });

  it("gives one finding for the fields of an object", async () => {
    const findings = await review([toolWith({ input: objectOf({ address: objectOf({ line: bare, zone: bare }) }) })]);
    expect(findings).toMatchObject([
      { path: "/properties/address", message: 'In "address", the fields "line" and "zone" have no description.' },
    ]);
  });

  it.each(["Args:\n  code: as on the receipt", "Pass the receipt's `code`.", "code (str) is on the receipt"])(
    "takes %j as describing the parameter",
    async (description) => expect(await found({ description, input: objectOf({ code: bare }) })).toEqual([]),
  );

  it("takes a description from what a reference points at, but not a placeholder", async () => {
    const properties = { code: { $ref: "#/$defs/Code" }, note: { ...bare, description: "TODO" } };
    const input = objectOf(properties, { $defs: { Code: TEXT } });
    expect(await found({ input })).toEqual(["undescribed-parameter /properties/note"]);
  });
});

describe("similar tools", () => {
  const rulesOf = async (...pair: [string, string][]): Promise<string[]> =>
    (await review(pair.map(([name, description]) => toolWith({ name, description })))).map(({ rule }) => rule);

  it.each([
    [
      "search_orders",
      "Search the customer's orders by keyword.",
      "find_purchases",
      "Finds a customer's orders by keywords",
    ],
    ["get_user", "Get a user's profile by id.", "fetch_user", "Fetch the full profile of a user by id."],
    ["create_batch", "Create many records at once.", "read_batch", "Create many records at once."],
    ["search", "Search the web for current news.", "search_v2", "Search the web for current news articles."],
  ])("cannot tell %s (%s) from %s", async (name, description, otherName, otherDescription) => {
    expect(await rulesOf([name, description], [otherName, otherDescription])).toEqual(["similar-tools"]);
  });

  it.each([
    ["light_on", "Turn the hall light on.", "light_off", "Turn the hall light off."],
    ["c_to_f", "Convert Celsius to Fahrenheit.", "f_to_c", "Convert Fahrenheit to Celsius."],
    ["upload", "Copy a file to the server.", "download", "Copy a file from the server."],
    ["get_node", "Get the size of a node in the graph.", "get_nodes", "Get the sizes of nodes in the graph."],
  ])("tells %s (%s) from %s", async (name, description, otherName, otherDescription) => {
    expect(await rulesOf([name, description], [otherName, otherDescription])).toEqual([]);
  });

  it("tells long descriptions apart by their ends", async () => {
    const start = "查询订单".repeat(100_000);
    expect(await rulesOf(["one", `${start}一`], ["two", `${start}二`])).toEqual(["large-tool", "large-tool"]);
  });

  it("gives a thousand copies a finding each, not one for each pair", async () => {
    const copies = Array.from({ length: 1000 }, (_, index) => toolWith({ name: `copy_${index}`, deferred: true }));
    expect(await review(copies, { providers: [] })).toHaveLength(999);
  });
});

describe("examples and defaults", () => {
  it("refuses an example that only a repair would save, and one that breaks a refinement", async () => {
    const input = z
      .object({ count: z.number().describe("How many.") })
      .refine(async ({ count }) => count !== 13, "unlucky");
    const findings = await review([toolWith({ input, examples: [{ count: 1 }, { count: "2" }, { count: 13 }] })]);
    expect(findings).toMatchObject([
      { rule: "bad-example", severity: "error", message: expect.stringMatching(/^Example 2 .*\/count/) as string },
      { rule: "bad-example", message: expect.stringMatching(/^Example 3 .*unlucky/) as string },
    ]);
  });

  it("holds the examples and defaults inside a schema to it", async () => {
    const properties = {
      size: { $ref: "#/$defs/Size", examples: ["small", "huge"] },
      limit: { ...TEXT, default: 10 },
      note: { ...TEXT, default: null },
    };
    expect(await found({ input: objectOf(properties, { $defs: { Size: { enum: ["small"] } } }) })).toEqual([
      "bad-example /properties/size/examples/1",
      "bad-default /properties/limit/default",
    ]);
  });
});
