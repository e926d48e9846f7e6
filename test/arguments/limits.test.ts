import { toStandardJsonSchema } from "@valibot/to-json-schema";
import * as v from "valibot";
import { describe, expect, test } from "vitest";
import { SHIPMENTS } from "./libraries.js";
import { closed, send, sender } from "./send.js";

const anything = { type: "object" };
const nested = (levels: number, leaf: unknown = 1, more = {}): object => ({
  next: levels > 1 ? nested(levels - 1, leaf, more) : leaf,
  ...more,
});

describe.each([JSON.stringify, (value: unknown): unknown => value])(
  "the limits, for text and then for objects",
  (form) => {
    test("size is counted in UTF-8 bytes, to the byte", async () => {
      const value = { text: "é€😀\n", n: [1.25e-7] };
      const bytes = Buffer.byteLength(JSON.stringify(value));
      expect((await send(anything, form(value), { limits: { argumentBytes: bytes } })).ran).toEqual(value);
      expect((await send(anything, form(value), { limits: { argumentBytes: bytes - 1 } })).message).toContain(
        `limit of ${bytes - 1} bytes`,
      );
    });

    test("depth is counted to the level", async () => {
      expect((await send(anything, form(nested(64)))).ran).toEqual(nested(64));
      expect((await send(anything, form(nested(65)))).message).toContain("limit of 64 levels");
    });

    test("a quoted value gets no depth of its own", async () => {
      const quoted = (levels: number): ReturnType<typeof send> =>
        send(closed({ next: anything }), form({ next: JSON.stringify(nested(levels)) }), {
          limits: { argumentDepth: 4 },
        });
      expect((await quoted(3)).ran).toEqual(nested(4));
      expect((await quoted(4)).code).toBe("invalid_arguments");
    });
  },
);

test("no setting lets nesting overflow the stack", async () => {
  expect((await send(anything, `{"a":${"[".repeat(100_000)}`, { limits: { argumentDepth: 1e6 } })).message).toContain(
    "levels",
  );
});

describe("a host's object", () => {
  test("is refused if it is circular, or shares its way to a huge size", async () => {
    const circle: Record<string, unknown> = {};
    circle.self = circle;
    let shared: object = { text: "x".repeat(1000) };
    for (let level = 0; level < 50; level++) shared = { left: shared, right: shared };
    expect((await send(anything, circle)).message).toContain("levels");
    expect((await send(anything, shared)).message).toContain("bytes");
  });

  test.each([Number.NaN, 1n, new Map([[1, 2]]), () => 1, undefined, new Date(Number.NaN)])(
    "is refused where it holds %s",
    async (value) => {
      expect((await send(anything, { list: [value] })).issues).toEqual({ "/list/0": "expected a JSON value" });
    },
  );

  test("is read as it would be written, into a copy", async () => {
    const sent = { at: new Date(0), gone: undefined, inner: { n: 1 } };
    const { ran } = await send(closed({ at: "string", inner: anything }), sent);
    expect(ran).toStrictEqual({ at: "1970-01-01T00:00:00.000Z", inner: { n: 1 } });
    expect((ran as typeof sent).inner).not.toBe(sent.inner);
  });
});

test.each(SHIPMENTS)(
  "under $library, many faults give a short message and a late one is still found",
  async ({ input, jsonSchema }) => {
    const ship = (parcels: unknown[]): ReturnType<typeof send> =>
      send(input, JSON.stringify({ id: "7", speed: "slow", parcels }), { jsonSchema });
    const { message, issues } = await ship(Array(500).fill({ grams: "x".repeat(200), ["k".repeat(200)]: 1 }));
    expect(message?.length).toBeLessThan(4000);
    expect(message).toContain("More faults are not listed.");
    expect(issues).toHaveProperty(["/parcels/0/grams"]);
    expect(
      Object.keys((await ship([...Array(500).fill({ grams: "1" }), { grams: 1, colour: 1 }])).issues ?? {}),
    ).toEqual(["/parcels/500/colour"]);
  },
);

test("repairs whose paths would be far larger than the arguments are refused", async () => {
  const lists = { type: "object", additionalProperties: { type: "array", items: { type: "integer" } } };
  expect((await send(lists, { ["k".repeat(100_000)]: Array(1000).fill("1") })).message).toContain("too many values");
});

describe("unions nested 60 deep, which would take 2^60 steps to try one by one", () => {
  const step = (op: string): object => closed({ next: { $ref: "#/$defs/step" }, op: { const: op } });
  const plain = sender({
    $ref: "#/$defs/step",
    $defs: { step: { anyOf: [step("and"), step("or"), closed({ n: { type: "integer", multipleOf: 2 } })] } },
  });
  const chain = (n: unknown): object => nested(60, { n }, { op: "or" });

  test("are read, repaired and explained under JSON Schema", async () => {
    expect((await plain(chain(2))).ran).toEqual(chain(2));
    expect((await plain(chain("2"))).ran).toEqual(chain(2));
    expect((await plain(chain("x"))).issues).toHaveProperty([`${"/next".repeat(60)}/n`]);
    expect((await plain(chain(3))).code).toBe("invalid_arguments");
  });

  test("are refused before a library tries them", async () => {
    const next: v.GenericSchema = v.lazy(() => steps);
    const steps = v.union([
      v.object({ next, op: v.literal("and") }),
      v.object({ next, op: v.literal("or") }),
      v.object({ n: v.number() }),
    ]);
    expect((await send(toStandardJsonSchema(steps), chain("x"))).issues).toHaveProperty([`${"/next".repeat(60)}/n`]);
  });
});
