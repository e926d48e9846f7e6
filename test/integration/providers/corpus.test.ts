import { isDeepStrictEqual } from "node:util";
import { toStrictJsonSchema } from "openai/lib/transform";
import { type JsonSchema, SetupError, tool, toolbox, type ToolSpec } from "toolhaft";
import { Check } from "typebox/schema";
import { describe, expect, test } from "vitest";
import { DIALECTS, filledIn, FORMATS, rulesFor, type SentTool, specOf, wireOf } from "../../providers/formats.js";
import { LONG, sampleOf } from "../../support/long.js";
import { schemaFaults } from "../../support/provider-server-schemas.js";
import { readCorpus } from "../../support/shared-data.js";

type Row = {
  id: string;
  tools: { name: string; description: string; parameters: JsonSchema }[];
  calls: { name: string; arguments: object }[];
};

function usable(schema: JsonSchema, name?: string): ToolSpec[] {
  try {
    return [specOf(schema, name)];
  } catch (error) {
    if (error instanceof SetupError) return [];
    throw error;
  }
}

describe("real MCP schemas", () => {
  const listed = sampleOf(readCorpus<{ name: string; inputSchema: JsonSchema }>("mcp-tools.jsonl"));
  const specs = listed.flatMap((row) => usable(row.inputSchema, row.name));

  test.each(DIALECTS)("all keep the rules of %s", (rules, format, options) => {
    const sent = specs.map((spec) => wireOf(format, [spec], options).tools[0] as SentTool);
    expect(sent.length).toBe(listed.length);
    expect(
      sent.flatMap((each) => schemaFaults(each.schema, rulesFor(rules, each)).map((fault) => `${each.name}: ${fault}`)),
    ).toEqual([]);
    if (!options.strict) return;
    const strict = sent.filter((each) => each.strict);
    console.log(`${rules}: ${strict.length} of ${sent.length} MCP tools`);
    expect(strict.length / sent.length).toBeGreaterThan(0.85);
    if (rules === "openai-strict")
      for (const { schema } of strict) expect(toStrictJsonSchema(schema as object)).toEqual(schema);
  });
});

describe("the JSON Schema test suite", () => {
  type Group = { file: string; description: string; schema: JsonSchema; tests: { data: unknown; valid: boolean }[] };
  const groups = sampleOf(readCorpus<Group>("json-schema-suite.jsonl"));
  // The dialects infer a type from `properties` or `items`, and read `$dynamicRef` as `$ref`.
  const isLeftOut = (schema: JsonSchema): boolean =>
    JSON.stringify(schema).includes("$dynamicRef") ||
    // Our second opinion asserts formats that these groups take as notes.
    schema.format !== undefined ||
    (!schema.type && ["properties", "items", "prefixItems"].some((keyword) => schema[keyword]));

  test.each(DIALECTS.filter(([, , { strict }]) => !strict))(
    "no valid value is lost in %s",
    async (rules, format, options) => {
      const lost: string[] = [];
      let checked = 0;
      for (const { file, description, schema, tests } of groups.filter((group) => !isLeftOut(group.schema))) {
        // With an identifier of its own, the schema's references still hold inside a property.
        const value = typeof schema === "boolean" ? schema : { $id: "urn:test:value", ...schema };
        for (const spec of usable({ type: "object", properties: { value }, required: ["value"] })) {
          const sent = wireOf(format, [spec], options).tools[0] as SentTool;
          lost.push(...schemaFaults(sent.schema, rules).map((fault) => `${file}, ${description}: ${fault}`));
          const box = toolbox(
            [tool({ name: "probe", description: "Probes.", input: spec.inputSchema, execute: () => "" })],
            { repair: false },
          );
          for (const { data } of tests) {
            if ((await box.execute({ id: "c", name: "probe", arguments: { value: data } })).status !== "ok") continue;
            checked++;
            if (!Check(sent.schema, { value: data })) lost.push(`${file}, ${description}: ${JSON.stringify(data)}`);
          }
        }
      }
      expect(lost).toEqual([]);
      expect(checked).toBeGreaterThan(LONG ? 400 : 20);
    },
  );
});

describe.each([false, "auto"] as const)("BFCL with strict %s", (strict) => {
  test.each(FORMATS)("every call reaches its function unchanged through %s", async (format) => {
    const counts = { calls: 0, tools: 0, notStrict: 0 };
    const undeclared: string[] = [];
    const changed: string[] = [];
    const reasons: Record<string, number> = {};
    for (const { id, box, calls } of rows) {
      const specs = box.specs();
      const wire = wireOf(format, specs, { strict });
      counts.tools += specs.length;
      counts.notStrict += wire.tools.filter((each) => !each.strict).length;
      for (const { message } of wire.notes) {
        if (message.startsWith("Not strict:")) reasons[message] = (reasons[message] ?? 0) + 1;
      }
      const written = calls.map((call) => {
        const sent = wire.tools[specs.findIndex(({ name }) => name === call.name)] as SentTool;
        const aliases = Object.keys(sent.schema.properties ?? {});
        const own = Object.keys(specs.find(({ name }) => name === call.name)?.inputSchema.properties ?? {});
        const named = Object.fromEntries(
          Object.entries(call.arguments).map(([key, value]) => [aliases[own.indexOf(key)] ?? key, value]),
        );
        const value = sent.strict && format !== "anthropic" ? filledIn(named, sent.schema) : named;
        if (!Check(sent.schema, value)) undeclared.push(id);
        return { name: sent.name, arguments: value as object };
      });
      const results = await box.executeAll(wire.calls({ calls: written }));
      counts.calls += results.length;
      const arrived = results.map((result) => ({
        name: result.name,
        arguments: result.status === "ok" && result.artifact,
      }));
      if (!isDeepStrictEqual(arrived, calls)) changed.push(id);
      expect(wire.results(results)).toHaveLength(format === "chat" || format === "responses" ? calls.length : 1);
    }
    if (strict) console.log(format, counts, reasons, "undeclared keys:", undeclared);
    expect(changed).toEqual([]);
    expect(counts.calls).toBeGreaterThanOrEqual(LONG ? 3198 : 250);
    expect(undeclared.length).toBeLessThanOrEqual(strict && format !== "gemini" ? 3 : 0);
  });
});

// Repair is off, so that only the wire can be what undoes a rewrite.
const rows = sampleOf(readCorpus<Row>("bfcl-calls.jsonl")).map(({ id, tools, calls }) => {
  const built = tools.map(({ name, description, parameters }) =>
    tool({ name, description, input: parameters, effect: "read", execute: (input: unknown) => input }),
  );
  return { id, calls, box: toolbox(built, { repair: false }) };
});
