import { SetupError, tool, toolbox, type ToolboxOptions } from "toolhaft";
import { expect, test, vi } from "vitest";

type Embed = NonNullable<ToolboxOptions["embed"]>;

const entry = (name: string, description: string) => tool({ name, description, execute: () => name });
const tools = [
  entry("forecast", "Tells the weather."),
  entry("refund", "Repays an order."),
  entry("x17", "Resets it."),
];
const many = Array.from({ length: 200 }, (_, position) => entry(`tool_${position}`, "Repays."));

const TOPICS = [/weather|umbrella/, /repays|money/i];
const byTopic: Embed = async (texts) => texts.map((text) => TOPICS.map((topic) => (topic.test(text) ? 7 : 0)));
const textsOf = (calls: [string[]][]): string[] => calls.flatMap(([texts]) => texts);

test("finds by meaning what shares no word, and by word what has no meaning", async () => {
  const box = toolbox(tools, { embed: byTopic });
  expect(await box.search("money back")).toMatchObject([{ name: "refund" }]);
  expect(await box.search("reset")).toMatchObject([{ name: "x17" }]);
});

test("embeds each tool once, in batches, for concurrent searches and derived toolboxes", async () => {
  const embed = vi.fn(byTopic);
  const box = toolbox(many, { embed });
  await Promise.all([box, box, box.filter(({ name }) => name !== "tool_0")].map((each) => each.search("money")));
  await box.search("money");
  expect(textsOf(embed.mock.calls).filter((text) => text !== "money")).toHaveLength(many.length);
  expect(Math.max(...embed.mock.calls.map(([texts]) => texts.length))).toBe(64);
});

test("after a failure, embeds only what is missing", async () => {
  const embed = vi.fn(byTopic).mockImplementationOnce(byTopic).mockRejectedValueOnce(new Error("rate limit"));
  const box = toolbox(many, { embed });
  await expect(box.search("money")).rejects.toThrow("rate limit");
  embed.mockClear();
  expect(await box.search("money", { limit: 3 })).toHaveLength(3);
  expect(textsOf(embed.mock.calls)).toHaveLength(many.length - 64 + 1);
});

test("sends no empty query, and only whole characters from the start of a huge one", async () => {
  const embed = vi.fn(byTopic);
  const box = toolbox(tools, { embed });
  expect(await box.search("  ")).toEqual([]);
  expect(embed).not.toHaveBeenCalled();
  await box.search(`a${"🙂".repeat(1_000_000)}`);
  const query = textsOf(embed.mock.calls).at(-1)!;
  expect([query.length, query.isWellFormed()]).toEqual([2_000, true]);
});

test.each<[string, Embed]>([
  ["too few vectors", async () => [[1, 0]]],
  ["empty vectors", async (texts) => texts.map(() => [])],
  ["numbers that are not finite", async (texts) => texts.map(() => [Number.NaN])],
  ["vectors of two lengths", async (texts) => texts.map(() => texts.map(() => 1))],
])("names an embed function that returns %s", async (_what, embed) => {
  const search = toolbox(tools, { embed }).search("money");
  await expect(search).rejects.toThrow(SetupError);
  await expect(search).rejects.toThrow('"embed"');
});
