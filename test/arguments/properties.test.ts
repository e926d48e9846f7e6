import { toStandardJsonSchema } from "@valibot/to-json-schema";
import fc from "fast-check";
import * as v from "valibot";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { SHIPMENTS } from "./libraries.js";
import { sender } from "./send.js";

const RUNS = { seed: 3, numRuns: 60 };
const text = fc.oneof(
  fc.string({ unit: "binary", maxLength: 6 }),
  fc.constantFrom("null", "None", "12", "3.10", "[1]", "a\\nb", "it's", '",}', "a\n\tb", "\\d+"),
);
const shipments = fc.record(
  {
    id: text,
    speed: fc.constantFrom("slow", "Express"),
    parcels: fc.array(
      fc.record(
        { grams: fc.maxSafeInteger(), fragile: fc.boolean() },
        { requiredKeys: ["grams"], noNullPrototype: true },
      ),
      { maxLength: 3 },
    ),
    note: fc.option(text),
    retries: fc.nat(),
  },
  { requiredKeys: ["id", "speed", "parcels"], noNullPrototype: true },
);

/** Writes a value with the slips that models make, wherever `slip` says so. */
function damaged(value: unknown, slip: () => boolean, key = ""): string {
  if (typeof value === "string") {
    if (key === "speed" && slip()) return JSON.stringify(value.toUpperCase());
    if (/^[1-9][\d.]*\d$/.test(value) && slip()) return value;
    const escaped = JSON.stringify(value).replace(/\\./g, (escape) => (escape === "\\n" && slip() ? "\n" : escape));
    return slip() ? `'${escaped.slice(1, -1).replaceAll("'", "\\'")}'` : escaped;
  }
  if (value === null) return slip() ? "None" : "null";
  let written = typeof value === "boolean" && slip() ? (value ? "True" : "False") : JSON.stringify(value);
  if (typeof value === "object") {
    const list = Array.isArray(value);
    const members = Object.entries(value).map(
      ([name, member]) => (list ? "" : `${damaged(name, slip)}:`) + damaged(member, slip, name),
    );
    if ("grams" in value && !("fragile" in value) && slip()) members.push('"fragile":null');
    const body = members.join() + (members.length > 0 && slip() ? "," : "");
    written = list ? `[${body}]` : `{${body}}`;
  }
  return slip() ? JSON.stringify(written) : written;
}

const surroundings = fc.constantFrom("@", "```json\n@\n```", '{"arguments":@}', "@</tool_call>");
const slips = fc.infiniteStream(fc.nat(3).map((roll) => roll === 0));

describe.each(SHIPMENTS)("under $library", ({ input, jsonSchema }) => {
  const ship = sender(input, { jsonSchema });

  test("valid input is unchanged", () =>
    fc.assert(
      fc.asyncProperty(shipments, async (value) => {
        expect(await ship(JSON.stringify(value))).toEqual({ ran: value, repairs: [] });
      }),
      RUNS,
    ));

  test("no proper prefix of a call runs", () =>
    fc.assert(
      fc.asyncProperty(shipments, async (value) => {
        const whole = JSON.stringify(value, null, 1);
        for (let end = 1; end < whole.length; end++)
          expect((await ship(whole.slice(0, end))).code).toBe("truncated_arguments");
      }),
      { ...RUNS, numRuns: 5 },
    ));

  test("a damaged value comes back equal, and then needs no more repair", () =>
    fc.assert(
      fc.asyncProperty(shipments, surroundings, slips, async (value, around, rolls) => {
        const { ran } = await ship(around.replace("@", () => damaged(value, () => rolls.next().value === true)));
        expect(ran).toEqual(value);
        expect(await ship(ran)).toEqual({ ran: value, repairs: [] });
      }),
      RUNS,
    ));

  test("no input throws or touches a prototype", () => {
    const key = fc.constantFrom("id", "parcels", "grams", "__proto__", "constructor", "prototype", "toString", "args");
    const anything = fc.anything({
      key,
      withBigInt: true,
      withDate: true,
      withMap: true,
      withNullPrototype: true,
      withSparseArray: true,
    });
    const before = Object.getOwnPropertyNames(Object.prototype);
    return fc.assert(
      fc.asyncProperty(fc.oneof(fc.string(), fc.json(), fc.dictionary(key, anything)), async (sent) => {
        expect((await ship(sent)).code).toMatch(/_arguments$/);
        expect(Object.getOwnPropertyNames(Object.prototype)).toEqual(before);
      }),
      RUNS,
    );
  });
});

type Twins = { zod: z.ZodType; valibot: v.GenericSchema };

const ZOD_OBJECTS = { plain: z.object, loose: z.looseObject, strict: z.strictObject };
const VALIBOT_OBJECTS: Record<keyof typeof ZOD_OBJECTS, (entries: v.ObjectEntries) => v.GenericSchema> = {
  plain: v.object,
  loose: v.looseObject,
  strict: v.strictObject,
};

function objectTwins(fields: Record<string, Twins>, mode: keyof typeof ZOD_OBJECTS): Twins {
  const entries = Object.entries(fields);
  return {
    zod: ZOD_OBJECTS[mode](Object.fromEntries(entries.map(([name, { zod }]) => [name, zod.optional()]))),
    valibot: VALIBOT_OBJECTS[mode](
      Object.fromEntries(entries.map(([name, { valibot }]) => [name, v.optional(valibot)])),
    ),
  };
}

test("under any mix of objects and unions, a call that runs has lost no key", async () => {
  const name = fc.constantFrom("a", "b");
  const { holder } = fc.letrec<{ member: Twins; holder: Twins; object: Twins }>((again) => ({
    member: fc.oneof({ maxDepth: 2 }, fc.constant({ zod: z.number(), valibot: v.number() }), again("holder")),
    object: fc
      .tuple(fc.dictionary(name, again("member")), fc.constantFrom("plain", "loose", "strict"))
      .map(([fields, mode]) => objectTwins(fields, mode)),
    holder: fc.array(again("object"), { minLength: 1, maxLength: 3 }).map((branches) => ({
      zod: z.union(branches.map(({ zod }) => zod)),
      valibot: v.union(branches.map(({ valibot }) => valibot)),
    })),
  }));
  const values = fc.dictionary(name, fc.oneof(fc.constant(1), fc.dictionary(name, fc.constant(1))));
  const outcomes = new Set<string | undefined>();
  await fc.assert(
    fc.asyncProperty(holder, fc.array(values, { minLength: 6 }), async ({ zod, valibot }, sent) => {
      for (const probe of [sender(zod), sender(toStandardJsonSchema(valibot))]) {
        for (const value of sent) {
          const { ran, code } = await probe(value);
          outcomes.add(code);
          if (code === undefined) expect(ran).toEqual(value);
        }
      }
    }),
    RUNS,
  );
  expect(outcomes).toEqual(new Set([undefined, "invalid_arguments"]));
});
