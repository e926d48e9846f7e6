import fc from "fast-check";
import { fromContext, SetupError, tool, toolbox } from "toolhaft";
import { expect, test } from "vitest";

const entry = (name: string, description: string, input: Record<string, unknown> = { type: "object" }) =>
  tool({ name, description, input, execute: () => name });

const box = toolbox([
  entry("getHTTPStatus", "Probes a site."),
  entry("listURLs", "Crawls a site."),
  entry("GitHub.fork", "Copies a project."),
  entry("refund_order", "Returns money to a customer."),
  entry("lights_on", "Switches a lamp."),
  entry("lights_off", "Switches a lamp."),
  entry("delete_invoice", "For good."),
  entry("create_invoice", "For a sale."),
  entry("auth", "Login to an account."),
  entry("about", "This is it."),
  entry("menu", "Prices at the café."),
  entry("tianqi", "查询城市的天气预报"),
  entry("yoyaku", "レストランを予約します"),
  entry("eumak", "음악을 재생합니다"),
  entry("plaeng", "แปลภาษาอังกฤษ"),
  entry("pochta", "Отправить Письмо"),
  entry("ship", "Sends a parcel.", {
    type: "object",
    properties: { stops: { type: "array", items: { $ref: "#/$defs/stop" } }, speed: { enum: ["overnight", 2] } },
    $defs: { stop: { type: "object", properties: { postcode: { type: "string", description: "Of the depot." } } } },
  }),
  tool({ name: "ledger", description: "Sums.", tags: ["bookkeeping"], deferred: true, execute: () => "" }),
]);
const names = async (query: string, limit = 5): Promise<string[]> =>
  (await box.search(query, { limit })).map(({ name }) => name);

test.each([
  ["a word of a camel-case name", "http", "getHTTPStatus"],
  ["an acronym in the plural", "url", "listURLs"],
  ["a name written as one word", "github", "GitHub.fork"],
  ["a word written as two", "log in", "auth"],
  ["another form of a word", "refunding", "refund_order"],
  ["a particle", "lights off", "lights_off"],
  ["a common synonym", "remove invoices", "delete_invoice"],
  ["the start of a word", "cust", "refund_order"],
  ["the long form of an abbreviation", "authenticate", "auth"],
  ["a typing mistake", "parcal", "ship"],
  ["a word without its accent", "CAFE", "menu"],
  ["full-width letters", "ｒｅｆｕｎｄ", "refund_order"],
  ["an exact name, even one that is a stop word", "about", "about"],
  ["Chinese", "明天北京天气怎么样", "tianqi"],
  ["Japanese", "今夜の予約をしたい", "yoyaku"],
  ["Korean with another particle", "음악이 듣고 싶어", "eumak"],
  ["Thai", "ช่วยแปลให้หน่อย", "plaeng"],
  ["Cyrillic in another case", "письмо", "pochta"],
  ["a nested parameter's name", "postcode", "ship"],
  ["a nested parameter's description", "depot", "ship"],
  ["a listed value", "overnight", "ship"],
  ["a tag of a deferred tool", "bookkeeping", "ledger"],
])("finds a tool by %s", async (_how, query, name) => {
  expect((await names(query))[0]).toBe(name);
});

test.each(["", " \n", "?!", "the of and", "zebra", "__proto__ constructor"])("finds nothing for %j", async (query) => {
  expect(await names(query)).toEqual([]);
});

test("reads only the start of a huge query", async () => {
  expect(await names(`refund ${"x".repeat(20_000_000)} parcel`)).toEqual(["refund_order"]);
});

test("keeps the toolbox's order among equal matches", async () => {
  expect(await names("lamp")).toEqual(["lights_on", "lights_off"]);
});

test.each([-1, 1.5, Number.NaN])("refuses the limit %d", async (limit) => {
  await expect(names("lamp", limit)).rejects.toThrow(SetupError);
});

test("fills the limit from the tools that this caller may use", async () => {
  const reports = Array.from({ length: 40 }, (_, position) =>
    tool({
      name: `report_${position}`,
      description: "A report.",
      inject: { rank: fromContext<number>() },
      enabled: ({ rank }) => position >= rank,
      execute: () => "",
    }),
  );
  const found = await toolbox(reports).search("report_3", { context: { rank: 37 }, limit: 2 });
  expect(found.map(({ name }) => name)).toEqual(["report_37", "report_38"]);
});

test("a smaller limit gives the start of a larger one's answer, for any text", async () => {
  const word = fc.oneof(fc.constantFrom("site", "lamp", "invoice", "order", "get"), fc.string({ unit: "binary" }));
  const property = fc.asyncProperty(fc.array(word), fc.nat(6), async (words, limit) => {
    const all = await names(words.join(" "), Infinity);
    expect(new Set(all).size).toBe(all.length);
    expect(await names(words.join(" "), limit)).toEqual(all.slice(0, limit));
  });
  await fc.assert(property, { seed: 6, numRuns: 300 });
});
