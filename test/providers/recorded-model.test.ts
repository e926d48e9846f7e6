import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { agent, type Delta, type Model, type RunResult, SetupError, tool, toolbox } from "toolhaft";
import { recordedModel, scriptedModel } from "toolhaft/testing";
import { beforeEach, expect, test } from "vitest";

let file: string;

beforeEach(() => {
  const folder = mkdtempSync(join(tmpdir(), "toolhaft-recording-"));
  file = join(folder, "new folder", "stock.json");
  return () => rmSync(folder, { recursive: true });
});

// The agent gives a call without an id a random one, which must not count as a change.
const real = (): Model => scriptedModel([{ calls: [{ id: "", name: "stock" }] }, "Seven."]);

function run(
  model: Model,
  { description = "Count mugs.", count = "7", instructions = "Be brief." } = {},
): Promise<RunResult> {
  const tools = toolbox([tool({ name: "stock", description, execute: () => count })]);
  return agent({ model, tools, instructions }).run("How many mugs?");
}

test("records once, and then replays without asking the model", async () => {
  expect(await run(recordedModel(pathToFileURL(file), real()))).toMatchObject({ status: "done", text: "Seven." });
  const unasked = scriptedModel([]);
  for (const model of [recordedModel(file), recordedModel(file, unasked)]) {
    expect(await run(model)).toMatchObject({ status: "done", text: "Seven.", results: [{ artifact: "7" }] });
    expect(model.name).toBe("scripted");
  }
  expect(unasked.requests).toEqual([]);
  expect(readFileSync(file, "utf8").match(/How many mugs|Count mugs|Be brief/g)).toHaveLength(3);
});

test.each([
  [{ instructions: "Be kind." }, /Request 1 .* at system:\n {2}recorded: "Be brief."\n {2}now: +"Be kind."/],
  [{ description: "Count cups." }, /at tools\[0\]\.description:\n.*"Count mugs."\n.*"Count cups."/],
  [{ count: "8" }, /Request 2 .* at messages\[2\]\.results\[0\]\.content\[0\]\.text:\n.*"7"\n.*"8"/],
])("a request with %j fails and shows the difference", async (change, message) => {
  await run(recordedModel(file, real()));
  const { status, error } = await run(recordedModel(file, real()), change);
  expect(status).toBe("failed");
  expect((error as Error).message).toMatch(message);
});

test("a difference deep in a long text is shown where it is", async () => {
  const long = (word: string): { instructions: string } => ({
    instructions: `${"a ".repeat(5000)}${word}${" z".repeat(5000)}`,
  });
  await run(recordedModel(file, real()), long("before"));
  const { message } = (await run(recordedModel(file), long("after"))).error as Error;
  expect(message).toMatch(/a before z[^]*a after z/);
  expect(message.length).toBeLessThan(800);
});

test("requests may come in another order, are streamed, and are each answered once", async () => {
  const deltas: Delta[] = [];
  const ask = (model: Model, system: string): Promise<unknown> =>
    model.generate({ system, messages: [], tools: [], onDelta: (delta) => deltas.push(delta) });
  const recorder = recordedModel(file, scriptedModel(["A", "B"]));
  for (const system of ["a", "b"]) await ask(recorder, system);
  const model = recordedModel(file);
  expect([await ask(model, "b"), await ask(model, "a")]).toMatchObject([{ text: "B" }, { text: "A" }]);
  expect(deltas.map(({ text }) => text)).toEqual(["A", "B", "B", "A"]);
  await expect(ask(model, "a")).rejects.toThrow("holds only 2");
});

test("a recording that an editor saved with a byte order mark and CRLF still replays", async () => {
  await run(recordedModel(file, real()));
  writeFileSync(file, `\uFEFF${readFileSync(file, "utf8").replaceAll("\n", "\r\n")}`);
  expect((await run(recordedModel(file))).text).toBe("Seven.");
});

test.each(["", "<<<<<<< HEAD", "{}", '{"format":1,"exchanges":[{}]}'])(
  "a file holding %j is refused and kept",
  async (text) => {
    await run(recordedModel(file, real()));
    writeFileSync(file, text);
    expect(() => recordedModel(file, real())).toThrow("is not a recording");
    expect(readFileSync(file, "utf8")).toBe(text);
  },
);

test("with no file and no model it says how to record, and a failed request leaves no file", async () => {
  expect((await run(recordedModel(file, scriptedModel([new Error("No key.")])))).status).toBe("failed");
  expect(() => recordedModel(file)).toThrow(SetupError);
  expect(() => recordedModel(file)).toThrow("recordedModel(file, model)");
});
