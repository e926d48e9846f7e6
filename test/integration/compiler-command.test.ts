import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { folderWith, toolhaft } from "../support/command.js";
import { bundled, MARKERS, node, PASSED, project, STRICTEST, TSC, write } from "../compiler/project.js";

const ORDERS = {
  "types.ts": "export interface Filter { status: string }",
  "orders.ts": `import type { Filter } from "./types.js";
    /** Find orders. @tool find_orders */
    export const find = (filter: Filter) => filter;`,
};

const SERVICES = `${MARKERS}
  export { find } from "./orders.js";
  class Shelf {
    #books = ["Emma"];
    /** List. @tool list_books */ list(since: Date, user: Injected<string, "user">) {
      return [this.#books, since.getUTCFullYear(), user];
    }
  }
  export const shelf = new Shelf();
  export default { /** List. @tool list_films */ list: () => ["Up"], /** Drop. @tool */ delete: () => "gone" };`;

test("the command reads functions, methods and re-exports directly, in a folder with nothing installed", async () => {
  const cwd = folderWith({ ...ORDERS, "tools.ts": SERVICES, "context.json": '{ "user": "ann" }' });
  const options = { cwd, env: { TOOLHAFT_CACHE_DIR: join(cwd, "cache") } };
  const listed = await toolhaft(["list", "tools.ts", "--json"], options);
  expect(JSON.parse(listed.stdout)).toMatchObject(
    ["find_orders", "list_books", "list_films", "delete"].map((name) => ({ name })),
  );
  const input = '{ "since": "2020-06-01T00:00:00Z" }';
  const called = await toolhaft(
    ["call", "tools.ts", "list_books", input, "--context", "context.json", "--json"],
    options,
  );
  expect(JSON.parse(called.stdout)).toMatchObject({ status: "ok", artifact: [["Emma"], 2020, "ann"] });
});

test("--check notices a change to an imported type, and a failed run leaves the module as it was", async () => {
  const cwd = project(ORDERS);
  const generate = (...words: string[]) =>
    toolhaft(["generate", "orders.ts", "--out", "made/tools.ts", ...words], { cwd });
  const written = (): string => readFileSync(join(cwd, "made/tools.ts"), "utf8");
  expect((await generate()).status).toBe(0);
  const first = written();
  expect((await generate("--check")).status).toBe(0);

  write(cwd, { "types.ts": "export interface Filter { status: number }" });
  const [checked, compiled] = await Promise.all([generate("--check"), node(cwd, [TSC, ...STRICTEST, "made/tools.ts"])]);
  expect(checked).toMatchObject({ status: 1, stderr: expect.stringContaining("is out of date") });
  expect(compiled.stdout).toMatch(/^made\/tools\.ts.*TS2345/);

  write(cwd, { "types.ts": "export interface Filter { status: bigint }" });
  expect(await generate()).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('orders.ts:3: Parameter "filter.status"'),
  });
  expect(written()).toBe(first);
});

test("generate overwrites no file of the user's, and names a function that is not exported", async () => {
  const cwd = project({ ...ORDERS, "hidden.ts": "/** Do. @tool */ function secret() {}" });
  const [overwriting, hidden] = await Promise.all([
    toolhaft(["generate", "orders.ts", "--out", "types.ts"], { cwd }),
    toolhaft(["generate", "hidden.ts"], { cwd }),
  ]);
  expect(overwriting.status).toBe(2);
  expect(readFileSync(join(cwd, "types.ts"), "utf8")).toBe(ORDERS["types.ts"]);
  expect(hidden.stderr).toContain('hidden.ts:1: Function "secret" has @tool but is not exported');
});

test("odd names and hostile comments stay text in the generated module", async () => {
  const pieces = fc.constantFrom('"', "'", "${", "}", "\\", "\u2028", "*\\/", "</script>", ");throw 1;//", "$&", "é");
  const texts = fc
    .sample(fc.array(pieces, { maxLength: 8 }), { seed: 4, numRuns: 20 })
    .map((parts) => `A${parts.join("")}Z`);
  const functions = texts.map((text, index) => {
    const quoted = JSON.stringify(text);
    return `/** ${text} @tool */
      export const f${index} = (options: { /** ${text} */ ${quoted}: ${quoted} }) => options;`;
  });
  const cwd = project({
    ...ORDERS,
    "tools.ts": `${SERVICES}\n${functions.join("\n")}
      /** Do. @tool */ export const tool = (source: string, toString?: string, __proto__?: string) =>
        [source, toString, __proto__];
      export class Counter { base = 1; /** Do. @tool */ add(by: number) { return this.base + by; } }`,
  });
  expect((await toolhaft(["generate", "tools.ts"], { cwd })).stderr).toBe("");
  expect(await node(cwd, [TSC, ...STRICTEST, "tools.generated.ts"])).toEqual(PASSED);

  const tools = await bundled(cwd, "tools.generated.ts");
  for (const [index, text] of texts.entries()) {
    const properties = { [text]: { const: text, description: text } };
    expect(tools[`f${index}`]?.spec).toMatchObject({ description: text, inputSchema: { properties } });
  }
  expect(await tools.tool?.invoke({ source: "a" })).toEqual(["a", undefined, undefined]);
  expect(await tools.tool?.invoke(JSON.parse('{ "source": "a", "__proto__": "b" }'))).toEqual(["a", undefined, "b"]);
  expect([tools.shelfList?.name, tools.defaultList?.name, await tools.delete?.invoke({})]).toEqual([
    "list_books",
    "list_films",
    "gone",
  ]);
  const { add } = tools as unknown as { add: (instance: object) => (typeof tools)[string] };
  expect(await add({ add: (by: number) => by * 3 }).invoke({ by: 2 })).toBe(6);
});
