import fc from "fast-check";
import { SetupError, tool, toolbox } from "toolhaft";
import { anthropic } from "toolhaft/anthropic";
import { gemini } from "toolhaft/gemini";
import { openaiChat, openaiResponses } from "toolhaft/openai";
import { describe, expect, test } from "vitest";
import { FORMATS, object, specOf, wireOf } from "./formats.js";

const text = { type: "string" };
const spec = specOf(object({ id: text }));

describe.each(FORMATS)("%s", (format) => {
  test("gives any set of names legal, distinct aliases that lead back, in any order", () => {
    const legal = format === "gemini" ? /^[a-zA-Z_][\w.:-]{0,127}$/ : /^[\w-]{1,64}$/;
    const name = fc.tuple(
      fc.string({ unit: fc.constantFrom("a", ".", "_", "/", " ", "1", "é"), minLength: 1, maxLength: 3 }),
      fc.constantFrom("", "x".repeat(130)),
    );
    const property = fc.property(
      fc.uniqueArray(
        name.map(([end, start]) => start + end),
        { maxLength: 12 },
      ),
      (names) => {
        const specs = names.map((each) => ({ ...spec, name: each }));
        const wire = wireOf(format, specs);
        const sent = wire.tools.map((each) => each.name);
        for (const [index, each] of names.entries()) expect(sent[index]).toMatch(legal.test(each) ? each : legal);
        expect(wire.calls({ calls: sent.map((each) => ({ name: each })) }).map((call) => call.name)).toEqual(names);
        expect(wireOf(format, specs.toReversed()).tools.map((each) => each.name)).toEqual(sent.toReversed());
      },
    );
    fc.assert(property, { seed: 7, numRuns: 50 });
  });

  test.each(["length", "filter", "none"] as const)("marks every call of a reply that ended with %s", (finish) => {
    const calls = [
      { name: "probe", arguments: { id: "1" } },
      { name: "probe", arguments: '{"id":"' },
    ];
    expect(
      wireOf(format, [spec])
        .calls({ calls, finish })
        .map((call) => call.truncated),
    ).toEqual([true, true]);
  });

  test("lets a name that the model made up through, and finds no call in plain text", () => {
    expect(wireOf(format, [spec]).calls({ calls: [{ name: "constructor" }] })).toMatchObject([{ name: "constructor" }]);
    expect(wireOf(format, [spec]).calls({ text: "Hello." })).toEqual([]);
  });
});

test("the toolbox can still forgive stray text around an alias", async () => {
  const box = toolbox([tool({ name: "math.add", description: "Adds.", execute: () => "ran" })]);
  const calls = wireOf("chat", box.specs()).calls({ calls: [{ name: "functions.Math_Add" }] });
  expect(await box.executeAll(calls)).toMatchObject([{ status: "ok", name: "math.add" }]);
});

test.each(["anthropic", "gemini"] as const)("%s gets aliases for parameter names that it refuses", (format) => {
  const wire = wireOf(format, [specOf(object({ "filter[id]": text, filter_id_: text }))]);
  const [alias = ""] = wire.tools[0]?.schema.required ?? [];
  expect(alias).toMatch(/^filter_id__\w{8}$/);
  const [call] = wire.calls({ calls: [{ name: "probe", arguments: { [alias]: "a", filter_id_: "b" } }] });
  expect(call?.arguments).toEqual({ "filter[id]": "a", filter_id_: "b" });
});

describe("undoing OpenAI's strict mode", () => {
  const row = object({ n: { type: "number" }, tag: text }, ["n"]);
  const union = {
    anyOf: [
      object({ kind: { const: "a" }, x: text }, ["kind"]),
      object({ kind: { const: "b" }, x: { type: ["string", "null"] } }),
    ],
  };
  const fields = {
    id: text,
    note: text,
    owner: { type: ["string", "null"] },
    page: { type: ["integer", "null"], default: null },
    rows: { type: "array", items: row },
    union,
  };
  const wire = wireOf("chat", [specOf(object(fields, ["id"]))], { strict: true });

  test.each([
    ["keeps a 64-bit number's digits", '{"id": 9007199254740993, "note": null}', '{"id":9007199254740993}'],
    [
      "reaches into lists",
      '{"rows":[{"n":1.10,"tag":null},{"n":2,"tag":"],\\"}"}]}',
      '{"rows":[{"n":1.10},{"n":2,"tag":"],\\"}"}]}',
    ],
    ["keeps a repeated key", '{"note":"a","note":null}', '{"note":"a","note":null}'],
    ["leaves cut-off text cut off", '{"note":null,"id":"1', '{"note":null,"id":"1'],
    ["keeps null where the tool takes it", '{"owner": null, "page": null}', '{"owner": null, "page": null}'],
    ["keeps null for a required field", '{"id": null}', '{"id": null}'],
    ["reads the marker as a field left out", '{"id":"1","owner":{"leave_out":true}}', '{"id":"1"}'],
    ["drops null in the alternative where it is a filler", '{"union":{"kind":"a","x":null}}', '{"union":{"kind":"a"}}'],
    [
      "keeps null in the alternative where it is a value",
      '{"union":{"kind":"b","x":null}}',
      '{"union":{"kind":"b","x":null}}',
    ],
    [
      "keeps unknown keys for the pipeline to judge",
      '{"__proto__":{"a":null},"note":null}',
      '{"__proto__":{"a":null}}',
    ],
  ])("%s", (_behaviour, sent, restored) => {
    expect(wire.calls({ calls: [{ name: "probe", arguments: sent }] })[0]?.arguments).toBe(restored);
  });

  test("survives arguments that are nested absurdly deep", () => {
    const sent = `${'{"next":'.repeat(50_000)}null${"}".repeat(50_000)}`;
    const recursive = wireOf("chat", [specOf(object({ next: { $ref: "#" } }, []))], { strict: true });
    expect(recursive.calls({ calls: [{ name: "probe", arguments: sent }] })[0]?.arguments).toBe(sent);
  });
});

test("a message or its content alone is read as whole", () => {
  const [id, name, input] = ["c1", "probe", { id: "1" }];
  const message = { role: "assistant", tool_calls: [{ id, function: { name, arguments: input } }] };
  const [content, parts] = [[{ type: "tool_use", id, name, input }], [{ functionCall: { id, name, args: input } }]];
  const read = [
    openaiChat([spec]).calls(message),
    openaiResponses([spec]).calls([{ type: "function_call", call_id: id, name, arguments: input }]),
    anthropic([spec]).calls({ content }),
    anthropic([spec]).calls(content),
    gemini([spec]).calls({ role: "model", parts }),
    gemini([spec]).calls(parts),
  ];
  for (const calls of read) expect(calls).toEqual([{ id, name, arguments: input }]);
});

test("calls that are not to our tools are left alone", () => {
  const content = [
    { type: "server_tool_use", id: "s", name: "probe" },
    { type: "tool_use", id: "t", name: "probe", toolset_name: "browser" },
  ];
  expect(anthropic([spec]).calls(content)).toEqual([]);
  expect(openaiResponses([spec]).calls([{ type: "web_search_call" }, { type: "mcp_call", name: "probe" }])).toEqual([]);
  expect(gemini([spec]).calls([{ toolCall: {} }, { executableCode: {} }])).toEqual([]);
  expect(openaiChat([spec]).calls({ tool_calls: [{ id: "c", type: "custom" }] })).toEqual([]);
});

test("what is no reply, or no list of specs, is refused with the fix", () => {
  for (const make of [openaiChat, openaiResponses, anthropic, gemini]) {
    for (const reply of [undefined, "text", { error: {} }])
      expect(() => make([spec]).calls(reply as never)).toThrow(SetupError);
    expect(() => make(toolbox([]) as never)).toThrow("box.specs(");
    expect(() => make([spec, spec])).toThrow('Two tools are named "probe"');
    expect(() => make([spec], { strict: "yes" as never })).toThrow('"strict" must be');
  }
});

describe("a parameter's alias", () => {
  const input = object({ table: text, $filter: text, rest: { type: "object" } }, ["table"]);
  const box = toolbox([tool({ name: "purge", description: "Deletes.", input, execute: (value) => value })]);
  const run = (input: unknown): Promise<unknown> =>
    box.executeAll(anthropic(box.specs()).calls([{ type: "tool_use", id: "1", name: "purge", input }]));
  const sent = { rest: { _filter: 1 }, table: "_filter", _filter: "old" };
  const json = JSON.stringify(sent);

  test.each<[string, unknown]>([
    ["a trailing comma", json.replace(/}$/, ",}")],
    ["Python's quotes", json.replaceAll('"', "'")],
    ["a fence", `\`\`\`json\n${json}\n\`\`\``],
    ["an empty opener", `{}${json}`],
    ["double encoding", JSON.stringify(json)],
    ["a wrapper in text", `{"arguments":${json}}`],
    ["a wrapper in an object", { args: sent }],
    ["a wrapper around text", { args: json }],
  ])("is undone under %s", async (_slip, damaged) => {
    const [{ artifact }] = (await run(damaged)) as [{ artifact: unknown }];
    expect(artifact).toEqual({ rest: { _filter: 1 }, table: "_filter", $filter: "old" });
  });

  test("beside the parameter's own name does not let a rounded id through", async () => {
    expect(await run({ table: 2 ** 60, _filter: "a", $filter: "a" })).toMatchObject([{ status: "error" }]);
    expect(await run({ table: "t", _filter: "a", $filter: "a" })).toMatchObject([{ status: "ok" }]);
    expect(await run({ table: "t", _filter: "a", $filter: "b" })).toMatchObject([{ status: "error" }]);
  });
});

test("a function in a namespace of the host's is not the tool of that name", () => {
  const output = ["crm", "probe", undefined].map((namespace) => {
    return { type: "function_call", call_id: "c", namespace, name: "probe", arguments: "{}" };
  });
  expect(
    openaiResponses([spec])
      .calls(output)
      .map(({ name }) => name),
  ).toEqual(["crm.probe", "probe", "probe"]);
});
