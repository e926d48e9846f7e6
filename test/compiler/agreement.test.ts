import { Ajv2020 } from "ajv/dist/2020.js";
import { beforeAll, expect, test } from "vitest";
import { bundled, COMMAND, type LooseTool, node, project, type Ran, STRICTEST, TSC } from "./project.js";
import { DECLARATIONS, IMPORTED_TYPES, SIGNATURES } from "./signatures.js";

// The second parameter keeps an object from being flattened, so that every type is met in the same place.
const functions = SIGNATURES.map(
  ([type], index) => `/** Echo. @tool */ export const f${index} = (value: ${type}, _?: 0) => value;`,
);
const samples = SIGNATURES.flatMap(([, good, bad], index) => [...good, ...bad].map((value) => ({ index, value })));
const calls = samples.map(({ index, value }) => `source.f${index}(${JSON.stringify(value)});`);

let inPlace: Record<string, LooseTool>;
let generated: Record<string, LooseTool>;
let checked: Ran;

beforeAll(async () => {
  const folder = project({
    "types.ts": IMPORTED_TYPES,
    "functions.ts": [DECLARATIONS, ...functions].join("\n"),
    "samples.ts": ['import * as source from "./functions.js";', ...calls].join("\n"),
    "tools.ts": `import { tool } from "toolhaft"; import * as source from "./functions.js";
      export default Object.fromEntries(Object.entries(source).map(([name, fn]) => [name, tool(fn)]));`,
  });
  expect((await node(folder, [COMMAND, "generate", "functions.ts"])).stderr).toBe("");
  checked = await node(folder, [TSC, ...STRICTEST, "samples.ts", "functions.generated.ts"]);
  inPlace = (await bundled<{ default: typeof inPlace }>(folder)).default;
  generated = await bundled(folder, "functions.generated.ts");
});

test.each(SIGNATURES.map(([type, good, bad], index) => ({ type, good, bad, index })))(
  "the schema and tsc agree on $type",
  async ({ good, bad, index }) => {
    const expected = [...good.map(() => true), ...bad.map(() => false)];
    const own = samples
      .map((sample, position) => ({ ...sample, line: position + 2 }))
      .filter((sample) => sample.index === index);
    const { spec } = inPlace[`f${index}`] as LooseTool;
    const validate = new Ajv2020({ strict: false, validateSchema: false }).compile(spec.inputSchema);

    expect(own.map(({ line }) => !checked.stdout.includes(`samples.ts(${line},`))).toEqual(expected);
    expect(own.map(({ value }) => validate({ value }))).toEqual(expected);
    expect(generated[`f${index}`]?.spec).toEqual(spec);
    for (const value of good) {
      expect(await inPlace[`f${index}`]?.invoke({ value })).toEqual(value);
      expect(await generated[`f${index}`]?.invoke({ value })).toEqual(value);
    }
  },
);

test("the module generated for all of them compiles, with declarations", () => {
  expect(checked.stdout.split("\n").filter((line) => /^\w/.test(line) && !line.startsWith("samples.ts"))).toEqual([]);
});
