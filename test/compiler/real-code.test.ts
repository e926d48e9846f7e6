import { toolbox } from "toolhaft";
import { expect, test } from "vitest";
import { COMMAND, compiled, node, PASSED, project, STRICTEST, TSC } from "./project.js";

const LIBRARY = {
  "node_modules/maps/package.json": '{ "name": "maps", "types": "index.d.ts" }',
  "node_modules/maps/index.d.ts": `export type Properties = { [name: string]: any } | null;
    export type Anything = any;
    export interface Feature<P = Properties> { id: string; properties: P; extra?: any; tags?: Record<string, any[]>; style?: object }`,
};
const MAPS = 'import type { Anything, Feature } from "maps";';

test("@remarks and @example reach the model, from a function, a member or an alias", async () => {
  const { find } = await compiled(`
    /** A postal code. */
    type Code = string;
    /**
     * Find shops.
     * @tool
     * @remarks Only those that {@link isOpen are open}.
     * @param near Where to look.
     * @example
     * search({
     *   code: "{@0150}" })
     */
    function search(near: {
      /** @example "0150" */
      code: Code;
      /**
       * How far.
       * @remarks In metres.
       */
      radius?: number;
    }) {}
    export const find = tool(search);`);
  expect(find?.spec.description).toBe(
    'Find shops.\n\nOnly those that are open.\n\nExample:\nsearch({\n  code: "{@0150}" })',
  );
  expect(find?.spec.inputSchema.properties).toEqual({
    code: { type: "string", description: 'A postal code.\n\nExample: "0150"' },
    radius: { type: "number", description: "How far.\n\nIn metres." },
  });
});

test.for(["Feature", "Partial<Feature>", "Mine", "Feature | null"])(
  "a library's any in %s takes any JSON",
  async (type) => {
    const { save } = await compiled(
      `${MAPS} interface Mine extends Feature {}
    /** Save. @tool */
    function keep(feature: ${type}, note: Anything) { return [feature, note]; }
    export const save = tool(keep);`,
      LIBRARY,
    );
    const feature = { id: "a", properties: { b: [null] }, extra: 1, tags: { c: [{}] }, style: { d: 1 } };
    expect(await save?.invoke({ feature, note: true })).toEqual([feature, true]);
    await expect(save?.invoke({ feature: { ...feature, id: {} }, note: true })).rejects.toThrow("id");
  },
);

test.for([
  "Feature<any>",
  "Feature<{ own: any }>",
  "Feature & { own: any }",
  "Record<string, any>",
  "Partial<{ own: any }>",
])("the user's own any in %s is still refused", async (type) => {
  const source = `${MAPS} \n/** Save. @tool */\nfunction keep(feature: ${type}, id: string) {}`;
  await expect(compiled(source, LIBRARY)).rejects.toThrow("has the type any");
});

const OPTIONS = `
  type Options = { limit?: number; signal?: AbortSignal | null; onPage?: (page: number) => void; onEnd?(): void };
  /**
   * Search.
   * @tool
   * @param options.onPage Hears of each page.
   */
  export function search(query: string, options: Options) { return [query, options]; }
  /** Fetch. @tool */
  export function get(page: { url: string }, { signal }: { signal?: AbortSignal } = {}) { return [page, signal]; }
  /** Ping. @tool */
  export function ping(host: string, options: { signal: AbortSignal | undefined }) { return [host, options]; }`;

test("an optional callback or signal is left out, as is an object that holds nothing else", async () => {
  const tools = await compiled(`${OPTIONS} export const [a, b, c] = [tool(search), tool(get), tool(ping)];`);
  expect(await tools.a?.invoke({ query: "q", options: { limit: 1 } })).toEqual(["q", { limit: 1 }]);
  expect(await tools.b?.invoke({ url: "u" })).toEqual([{ url: "u" }, undefined]);
  expect(await tools.c?.invoke({ host: "h" })).toEqual(["h", {}]);
  expect(JSON.stringify([tools.a, tools.b, tools.c].map((each) => each?.spec.inputSchema))).not.toMatch(/signal|"on/);
  const call = { id: "1", name: "search", arguments: { query: "q", options: { onPage: "x" } } };
  expect(await toolbox([tools.a!]).execute(call)).toMatchObject({ error: { code: "invalid_arguments" } });
});

test.for(["{ onPage: () => void }", "{ ids?: Set<string> }", "{ onPage?: () => void; [key: string]: unknown }"])(
  "%s is still refused",
  async (type) => {
    await expect(compiled(`\n/** Do. @tool */\nfunction act(options: ${type}) {}`)).rejects.toThrow(
      "JSON cannot carry",
    );
  },
);

test("toolhaft check tells of both, in the source and in a generated module that compiles", async () => {
  const folder = project({
    ...LIBRARY,
    "tools.ts": `${MAPS} ${OPTIONS}\n/** Save. @tool */\nexport function save(feature: Feature) { return feature; }`,
  });
  await node(folder, [COMMAND, "generate", "tools.ts"]);
  expect(await node(folder, [TSC, ...STRICTEST, "tools.generated.ts"])).toEqual(PASSED);
  for (const file of ["tools.ts", "tools.generated.ts"]) {
    const { stdout } = await node(folder, [COMMAND, "check", file, "--json"]);
    const { findings } = JSON.parse(stdout) as { findings: { rule: string; tool: string; message: string }[] };
    expect(findings.map(({ rule, tool, message }) => `${tool} ${rule} ${message.split('"')[1]}`)).toEqual(
      expect.arrayContaining([
        "search left-out-member options.signal",
        "search left-out-member options.onEnd",
        "get left-out-member options.signal",
        "save unchecked-value feature.properties[key]",
      ]),
    );
  }
});

test.for(["\r", "\r\n"])("a file whose lines end in %j gives the same tools and the same line numbers", async (end) => {
  const source = `
    // A line comment.
    /**
     * Pay someone.
     * Twice over.
     * @tool pay_out
     * @approval
     * @param order.amount In cents. {@minimum 1}
     */
    function pay(order: {
      amount: number; /** Not about the payee. */
      payee: string;
    }) {}
    export const one = tool(pay);`;
  const [plain, other] = [await compiled(source), await compiled(source.replaceAll("\n", end))];
  expect(other.one?.spec).toEqual(plain.one?.spec);
  await expect(compiled(source.replace("approval", "aproval").replaceAll("\n", end))).rejects.toThrow("tools.ts:7:");
});
