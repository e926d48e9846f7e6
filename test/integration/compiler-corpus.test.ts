import { toolbox } from "toolhaft";
import { expect, test } from "vitest";
import { compiled, type LooseTool } from "../compiler/project.js";
import { LONG, sampleOf } from "../support/long.js";
import { readCorpus } from "../support/shared-data.js";

type Schema = {
  type?: string;
  description?: string;
  enum?: unknown[];
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
};
type Definition = { name: string; description: string; parameters: Schema };
type Row = { tools: Definition[]; calls: { name: string; arguments: Record<string, unknown> }[] };

const KEYWORDS = `class default function case in new for return private public package interface var const
  import export delete static with if do arguments`.split(/\s+/);

function typeOf(schema: Schema): string {
  if (schema.type === "array") return `Array<${typeOf(schema.items ?? {})}>`;
  if (schema.enum) return schema.enum.map((value) => JSON.stringify(value)).join(" | ");
  if (schema.type !== "object") return schema.type === "integer" ? "Integer" : (schema.type ?? "unknown");
  const members = Object.entries(schema.properties ?? {}).map(
    ([name, member]) =>
      `/** ${prose(member.description)} */
      ${JSON.stringify(name)}${schema.required?.includes(name) ? "" : "?"}: ${typeOf(member)};`,
  );
  return members.length > 0 ? `{\n${members.join("\n")}\n}` : "Record<string, unknown>";
}

function prose(text = ""): string {
  return text.replace(/\s+/g, " ").replaceAll("*/", "* /").trim();
}

/** Every other function takes positional parameters, where the names allow it. Each returns what it was given. */
function functionOf({ name, description, parameters }: Definition, index: number): string {
  const members = Object.entries(parameters.properties ?? {});
  const head = `/**\n * ${prose(description)}\n * @tool ${index}.${name}\n`;
  if (
    members.length > 0 &&
    (index % 2 === 0 || members.length === 1 || !members.every(([key, { type }]) => type && isParameterName(key)))
  ) {
    return `${head} */\nfunction f${index}(options: ${typeOf(parameters)}) { return options; }`;
  }
  const tags = members.map(([key, member]) => ` * @param ${key} ${prose(member.description)}\n`).join("");
  const declared = members.map(
    ([key, member]) => `${key}: ${typeOf(member)}${parameters.required?.includes(key) ? "" : " | undefined"}`,
  );
  return `${head}${tags} */
    function f${index}(${declared.join(", ")}) { return { ${members.map(([key]) => key).join(", ")} }; }`;
}

function isParameterName(name: string): boolean {
  return /^[a-z]\w*$/i.test(name) && !KEYWORDS.includes(name);
}

/** Whether a value has a key that its schema does not list, which an open object takes and a closed one does not. */
function hasUnlistedKey(value: unknown, schema: Schema = {}): boolean {
  if (Array.isArray(value)) return value.some((item) => hasUnlistedKey(item, schema.items));
  const { properties = {} } = schema;
  if (typeof value !== "object" || value === null || Object.keys(properties).length === 0) return false;
  return Object.entries(value).some(([key, member]) => !(key in properties) || hasUnlistedKey(member, properties[key]));
}

test("every called tool of the Berkeley corpus, written as a function, takes its recorded calls", async () => {
  const cases = sampleOf(readCorpus<Row>("bfcl-calls.jsonl")).flatMap(({ tools, calls }) =>
    calls.map((call) => ({ call, definition: JSON.stringify(tools.find(({ name }) => name === call.name)) })),
  );
  const texts = [...new Set(cases.map(({ definition }) => definition))];
  const definitions = texts.map((text) => JSON.parse(text) as Definition);
  const { tools } = await compiled<{ tools: LooseTool[] }>(`
    /** @integer */ type Integer = number;
    ${definitions.map(functionOf).join("\n")}
    export const tools = [${definitions.map((_, index) => `f${index}`).join(", ")}].map((fn) => tool(fn));`);
  expect(tools.length).toBeGreaterThan(LONG ? 1000 : 100);

  for (const [index, { description, parameters }] of definitions.entries()) {
    const { spec } = tools[index] as LooseTool;
    const { properties = {}, required = [] } = spec.inputSchema as Schema;
    const summary = (members: Record<string, Schema> = {}): unknown =>
      Object.entries(members).map(([key, member]) => [
        key,
        prose(member.description),
        member.enum || member.type !== "integer" || "const" in member ? "" : "integer",
      ]);
    expect(spec.description).toBe(prose(description));
    expect(summary(properties)).toEqual(summary(parameters.properties));
    expect(required.toSorted()).toEqual((parameters.required ?? []).filter((key) => key in properties).toSorted());
  }

  const box = toolbox(tools);
  let refused = 0;
  for (const { call, definition } of cases) {
    const index = texts.indexOf(definition);
    const result = await box.execute({
      id: "1",
      name: `${index}.${call.name}`,
      arguments: JSON.stringify(call.arguments),
    });
    if (hasUnlistedKey(call.arguments, definitions[index]?.parameters)) {
      refused++;
      expect(result).toMatchObject({ error: { code: "invalid_arguments" } });
    } else {
      expect(result, definition).toMatchObject({ status: "ok", repairs: [] });
      expect(result.status === "ok" && result.artifact).toEqual(call.arguments);
    }
  }
  console.log(
    `${tools.length} functions, ${cases.length} calls, ${refused} refused for a key that their schema does not list`,
  );
});
