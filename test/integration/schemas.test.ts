import type { JsonSchema } from "toolhaft";
import { expect, test } from "vitest";
import { sender } from "../arguments/send.js";
import { sampleOf } from "../support/long.js";
import { readCorpus } from "../support/shared-data.js";

type Group = { description: string; schema: JsonSchema | boolean; tests: { data: unknown; valid: boolean }[] };

test("plain JSON Schema agrees with the JSON Schema Test Suite, and a valid value is never altered", async () => {
  const disagreements: string[] = [];
  let total = 0;
  for (const { description, schema, tests } of readCorpus<Group>("json-schema-suite.jsonl")) {
    // An identifier keeps the schema's references pointing at itself inside the wrapper.
    const value = typeof schema === "boolean" ? schema : { $id: "https://example.test/suite", ...schema };
    const input = { type: "object", properties: { value }, required: ["value"] };
    const [strict, lenient] = [sender(input, { repair: false }), sender(input)];
    for (const { data, valid } of tests) {
      total++;
      const text = JSON.stringify({ value: data });
      const { code } = await strict(text);
      if (code !== (valid ? undefined : "invalid_arguments")) disagreements.push(description);
      // The closing tag takes the value past the fast path, to where repairs are made.
      else if (valid)
        expect(await lenient(`${text}</tool_call>`), description).toEqual({
          ran: JSON.parse(text),
          repairs: ["closing_tag"],
        });
    }
  }
  expect(disagreements.length / total).toBeLessThan(0.01);
  expect([...new Set(disagreements)]).toEqual([
    // 2^53 is refused on purpose. Keywords beside `$ref` apply under draft 7 as they do in later drafts.
    "float and integers are equal up to 64-bit representation limits",
    "ref overrides any sibling keywords",
    "$ref prevents a sibling $id from changing the base uri",
  ]);
});

test("each real MCP schema becomes a tool that answers any arguments", async () => {
  const rows = readCorpus<{ name: string; inputSchema: JsonSchema }>("mcp-tools.jsonl");
  for (const { name, inputSchema } of sampleOf(rows)) {
    const probe = sender(inputSchema);
    for (const value of [undefined, null, "1", 1, [{}], { a: "x" }]) {
      const sent = Object.fromEntries(Object.keys(inputSchema.properties ?? {}).map((key) => [key, value]));
      expect([undefined, "invalid_arguments"], name).toContain((await probe(sent)).code);
    }
  }
  expect(rows).toHaveLength(2595);
});
