import { expect, test } from "vitest";
import { compiled, type LooseTool } from "./project.js";

async function specOf(source: string): Promise<LooseTool["spec"]> {
  return (await compiled<{ made: LooseTool }>(`\n${source}\nexport const made = tool(f);`)).made.spec;
}

async function propertiesOf(source: string): Promise<unknown> {
  return (await specOf(source)).inputSchema.properties;
}

test("the summary, the name, @param and defaults make the spec", async () => {
  const spec = await specOf(`
    /**
     * Search the caller's orders, as {@link other the other one} does.
     *
     * Mail help@example.com or ping @alice. \`@approval\` is only text here.
     * @tool search_orders
     * @effect read
     * @param query - Words to
     *   look for.
     * @param {number} [limit=10] How many. {@minimum 1} {@maximum 50} {@integer}
     * @returns Orders.
     */
    async function f(user: Injected<{ id: string }, "user">, id: ToolCallId, query: string, limit = 10) {}`);
  expect(spec).toEqual({
    name: "search_orders",
    description:
      "Search the caller's orders, as the other one does.\n\n" +
      "Mail help@example.com or ping @alice. `@approval` is only text here.",
    effect: "read",
    inputSchema: {
      type: "object",
      properties: {
        query: { type: "string", description: "Words to look for." },
        limit: { type: "integer", description: "How many.", minimum: 1, maximum: 50, default: 10 },
      },
      required: ["query"],
      additionalProperties: false,
    },
  });
});

test("constraints count with or without braces, and patterns keep theirs", async () => {
  const properties = await propertiesOf(String.raw`
    /** Do. @tool
     * @param a A. @minimum 1 @maximum 2
     * @param b B.
     * @maxLength 3
     * @param c {@pattern ^\d{3}\}$} C.
     * @param d {@minItems 1} {@uniqueItems} {@format email}
     * @param e {@exclusiveMinimum 0} {@multipleOf 5} */
    function f(a: number, b: string, c: string, d: string[], e: number | null) {}`);
  expect(properties).toEqual({
    a: { type: "number", description: "A.", minimum: 1, maximum: 2 },
    b: { type: "string", description: "B.", maxLength: 3 },
    c: { type: "string", description: "C.", pattern: String.raw`^\d{3}\}$` },
    d: {
      type: "array",
      minItems: 1,
      uniqueItems: true,
      items: { type: "string", format: "email", pattern: expect.any(String) },
    },
    e: { anyOf: [{ type: "number", exclusiveMinimum: 0, multipleOf: 5 }, { type: "null" }] },
  });
});

test.each([
  ["email", "a.b@example.com", "a.example.com"],
  ["uri", "https://example.com/a?b", "example.com"],
  ["uuid", "123e4567-e89b-12d3-a456-426614174000", "123e4567"],
  ["date", "2024-02-29", "2023-02-29"],
])("the format %s is enforced", async (format, good, bad) => {
  const { made } = await compiled(
    `\n/** Do. @tool\n@param a {@format ${format}} */ const f = (a: string) => a; export const made = tool(f);`,
  );
  expect(await made?.invoke({ a: good })).toBe(good);
  await expect(made?.invoke({ a: bad })).rejects.toMatchObject({ code: "invalid_arguments" });
});

test("an alias keeps its constraints wherever it is used, and a looser one does not undo them", async () => {
  const count = { type: "integer", minimum: 0 };
  const properties = await propertiesOf(`
    /** @integer
     * @minimum 0 */
    type Count = number;
    type Maybe<Type> = Type | null;
    interface Box<Item> { item: Item }
    interface Order { /** @maximum 9 */ size: number }
    /** Do. @tool
     * @param a {@minimum -5} */
    function f(a: Count, b: Count[], c: Maybe<Count>, d: Record<string, Count>, e: Box<Count>,
      g: [Count], h: Order["size"], j: Partial<Record<"a", Count>>, i?: Count & { brand: 1 }) {}`);
  expect(properties).toMatchObject({
    a: count,
    b: { items: count },
    c: { anyOf: [count, { type: "null" }] },
    d: { additionalProperties: count },
    e: { properties: { item: count } },
    g: { prefixItems: [count] },
    h: { maximum: 9 },
    i: count,
    j: { properties: { a: count } },
  });
});

test("members are described by their own comments, in one-line and mapped types too, and by dotted names", async () => {
  const properties = await propertiesOf(`
    interface Filter {
      /** From when. @format date */
      since: string;
      /** Old text. */
      rows: { id: string }[];
    }
    /** Do. @tool
     * @param options The options.
     * @param options.rows New text.
     * @param options.rows[].id An id. */
    function f(options: Partial<Filter> & { /** One line. */ flag: boolean }) {}`);
  expect(properties).toMatchObject({
    since: { description: "From when.", format: "date" },
    rows: { description: "New text.", items: { properties: { id: { description: "An id." } } } },
    flag: { description: "One line." },
  });
});

test.each([["@param city"], ["@param options.city"], ["@param whatever.city"]])(
  "%s describes a destructured member",
  async (tag) => {
    const properties = await propertiesOf(
      `/** Do. @tool\n * ${tag} Where. */
      const f = ({ city, days: span = 3 }: { city: string; days?: number }) => {};`,
    );
    expect(properties).toEqual({
      city: { type: "string", description: "Where." },
      days: { type: "number", default: 3 },
    });
  },
);

test("choices keep their written order, and an enum's comments explain its values", async () => {
  const properties = await propertiesOf(`
    enum Level { /** Can wait. */ Low = 2, High = 1 }
    type Size = "small" | "medium" | "large";
    /** Do. @tool */
    function f(size: Size | "huge" | undefined, /** How urgent. */ level = Level.Low) {}`);
  expect(properties).toEqual({
    size: { type: "string", enum: ["small", "medium", "large", "huge"] },
    level: { type: "number", enum: [2, 1], default: 2, description: "How urgent.\n2: Can wait." },
  });
});

test("only a default that is known before the call is shown", async () => {
  const properties = await propertiesOf(`
    const PAGE = 20; let changing = 1;
    /** Do. @tool */
    function f(a = PAGE, b = -1, c = ["x"], d = { on: true }, e = Date.now(),
      g = changing, h: string | null = null) {}`);
  const defaults = Object.values(properties as Record<string, { default?: unknown }>).map((schema) => schema.default);
  expect(defaults).toEqual([20, -1, ["x"], { on: true }, undefined, undefined, null]);
});

test("a comment that only mentions the tag makes no tool", async () => {
  const source =
    "\n/** A helper for the @tool functions. */\nfunction f(callback: () => void) {}\n" +
    "const text = `/** @tool */`; tool(f);";
  await expect(compiled(source)).rejects.toThrow("tool(f) has no schema");
});
