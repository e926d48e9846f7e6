import { expect, test } from "vitest";
import { z } from "zod";
import { closed, send } from "./send.js";

test.each<[string, string]>([
  ["integer", "12.000"],
  ["number", "1.250"],
  ["number", "-999.999"],
  ["integer", "0.99999999999999999"],
  ["integer", "1e-400"],
  ["number", "123456789012345678.5"],
  ["number", "0.12345678901234567891"],
])("for a JSON Schema %s, the quoted %s is refused", async (type, text) => {
  for (const schema of [closed({ a: type }), z.object({ a: type === "integer" ? z.int() : z.number() })])
    expect(await send(schema, { a: text })).toMatchObject({
      code: "invalid_arguments",
      message: expect.stringMatching(/quotes|exactly/) as string,
    });
});

test("a number that would be rounded is refused inside a quoted list too", async () => {
  expect((await send(z.object({ a: z.array(z.int()) }), { a: "[0.99999999999999999]" })).code).toBe(
    "invalid_arguments",
  );
});

test.each(["12.00", "0.125", "1234.500", "1.2500", "0.1", "0.30000000000000004", "1e3", "0.0"])(
  "the quoted %s has one reading",
  async (text) => {
    expect((await send(closed({ a: "number" }), { a: text })).ran).toEqual({ a: Number(text) });
  },
);

test.each([
  ["1M", "1m"],
  ["MW", "mW"],
  ["10Mb/1", "10MB/1"],
  ["Δ", "δ"],
])("%s is not taken for the enum value %s", async (sent, member) => {
  const { code, message } = await send(closed({ a: { enum: [member, "other"] } }), { a: sent });
  expect([code, message]).toEqual(["invalid_arguments", expect.stringContaining(`"${member}"`)]);
});

test("an enum value of three letters is still taken in another case", async () => {
  expect((await send(closed({ a: { enum: ["USD"] } }), { a: "usd" })).ran).toEqual({ a: "USD" });
});
