import fc from "fast-check";
import { SetupError, toolbox } from "toolhaft";
import { beforeAll, describe, expect, test } from "vitest";
import { bundled, COMMAND, type LooseTool, MARKERS, node, PASSED, project, STRICTEST, TSC } from "./project.js";

const FUNCTIONS = `${MARKERS}
interface User { id: string }
type CurrentUser = Injected<User, "user">;
type OrderId = string & { readonly brand: unique symbol };
enum Colour { Red = "red" }
type Entry = { kind: "due"; at: Date } | { kind: "note"; at: string };
interface Task { due: Date | null; steps?: Task[] }

/** Do. @tool */ export const anywhere = (a: string, user: CurrentUser, b = 2, id?: ToolCallId) => [a, user, b, id];
/** Do. @tool */ export const needsId = (id: ToolCallId) => id;
/** Do. @tool */ export const mayLackId = (id: ToolCallId | undefined) => id ?? "none";
/** Do. @tool */ export const loose = (
  a: Injected<any, "a">, b: Injected<unknown, "b">, c: Injected<boolean | null, "c">) =>
  [a, b, c];
/** Do. @tool */ export const optional = (
  a: Injected<User | undefined, "a">, b?: Injected<string, "b">, c: Injected<number, "c"> = 3) => [a, b, c];
/** Do. @tool */ export const clash = (
  call: Injected<string, "call">, all: ToolRuntime<{ count: number }>, run: string) =>
  [call, all.call.name, run, all.run?.state.count, Object.keys(all).length];
/** Do. @tool */ export const sameName = (user: string, caller: CurrentUser) => [user, caller.id];
/** Do. @tool */ export const inOptions = (options: { text: string; me: CurrentUser }) => options;
/** Do. @tool */ export const grouped = (options: { text: string }, { me }: { me: CurrentUser }) => [options, me];
/** Do. @tool */ export const mixed = (
  text: string, { limit = 5, ...rest }: { limit?: number; colour?: Colour } = {}) => [text, limit, rest];
/** Do. @tool */ export const whole = (options: { limit?: number } = { limit: 5 }) => options;
/** Do. @tool */ export const many = (first: OrderId, ...others: OrderId[]) => [first, others];
/** Do. @tool */ export const generic = <Item extends { id: string }>(item: Item) => item.id;
/** Do. @tool */ export const unset = (options: { note: string | undefined }) => options;
/** Do. @tool */ export const dates = (input: { at?: Date; either?: "now" | Date; entries?: Entry[];
  byName?: Record<string, Date>; pair?: [string, Date]; task?: Task }) => input;
/** Do. @tool */ export async function* steps(count: number) { yield "half"; return count * 2; }
/** Do. @tool */ export async function asks(item: string, flow: ToolSteps, all: ToolRuntime, steps?: Injected<number, "steps">) {
  const label = await flow.run("buy", () => crypto.randomUUID());
  return [item, await flow.ask<string>("day", { message: label }), label, "steps" in all, steps];
}
/** Do. @tool */ export const asksInOptions = ({ steps, text }: { steps: ToolSteps; text: string }) =>
  steps.ask("sure", { message: text });
/** Do. @tool @approval */ export const guarded = () => "ran";
/** Do. @tool @deferred */ export const hidden = () => "ran";
`;

const TYPE_TEST = `import { toolbox } from "toolhaft";
const user = { id: "1" };
export const doubled: Promise<number> = tools.steps.invoke({ count: 1 });
void tools.anywhere.invoke({ a: "" }, { context: { user } });
void tools.optional.invoke({});
void tools.loose.invoke({}, { context: { a: {}, b: 1, c: null } });
// @ts-expect-error
void tools.anywhere.invoke({ a: "" });
// @ts-expect-error
void tools.inOptions.invoke({ text: "" }, { context: { user: { id: 1 } } });
// @ts-expect-error
void tools.optional.invoke({}, { context: { b: 1 } });
// @ts-expect-error
void tools.loose.invoke({}, { context: { b: 1, c: null } });
// @ts-expect-error
void toolbox([tools.grouped, tools.clash]).execute({ id: "", name: "", arguments: "" }, { context: { user } });
`;

const NAMES = [...FUNCTIONS.matchAll(/export (?:const|async function\*?) (\w+)/g)].map(([, name]) => name);
const user = { id: "u1" };
let folder: string;

beforeAll(async () => {
  folder = project({
    "functions.ts": FUNCTIONS,
    "tools.ts": `import { tool } from "toolhaft"; import * as source from "./functions.js";
      ${NAMES.map((name) => `export const ${name} = tool(source.${name});`).join("\n")}`,
    "in-place.ts": `import * as tools from "./tools.js"; ${TYPE_TEST}
      import { tool } from "toolhaft"; import * as source from "./functions.js";
      source.anywhere("a", user, 1, "call_1");
      tool(source.inOptions, { approval: ({ text }, { user }) => text.length > user.id.length,
        toModel: ({ me }) => me.id });
      tool(source.asksInOptions, { approval: { when: ({ text }) => text > "", message: ({ text }) => text, from: "caller" } });
      // @ts-expect-error
      tool(source.asksInOptions, { approval: { when: ({ steps }) => steps === undefined } });
      tool(source.anywhere, { lock: ({ a }: { a: string }) => a });`,
    "generated.ts": `import * as tools from "./functions.generated.js"; ${TYPE_TEST}
      // @ts-expect-error
      void tools.steps.invoke({ count: "1" });`,
  });
  expect((await node(folder, [COMMAND, "generate", "functions.ts"])).stderr).toBe("");
});

test("tools carry their context needs and results in their types, and functions take plain values", async () => {
  const results = await Promise.all([
    node(folder, [
      TSC,
      ...STRICTEST,
      "--exactOptionalPropertyTypes",
      "--noUnusedLocals",
      "--noUnusedParameters",
      "generated.ts",
    ]),
    node(folder, [TSC, ...STRICTEST.filter((flag) => flag !== "--declaration"), "--noEmit", "in-place.ts"]),
  ]);
  expect(results).toEqual([PASSED, PASSED]);
});

describe.each(["tools.ts", "functions.generated.ts"])("from %s", (entry) => {
  let tools: Record<string, LooseTool>;
  beforeAll(async () => {
    tools = await bundled(folder, entry);
  });
  const get = (name: string): LooseTool => tools[name] as LooseTool;
  const call = (name: string, input: object = {}, context: object = {}): Promise<unknown> =>
    get(name).invoke(input, { context });

  test("injected values arrive in any position and are in no schema", async () => {
    const options = { context: { user }, runtime: { callId: "call_1" } };
    expect(await get("anywhere").invoke({ a: "x" }, options)).toEqual(["x", user, 2, "call_1"]);
    expect(await call("loose", {}, { a: 1, b: 2, c: false })).toEqual([1, 2, false]);
    const shown = (name: string): string[] => Object.keys(get(name).spec.inputSchema.properties as object);
    expect(["anywhere", "loose", "optional", "clash", "inOptions", "grouped"].map(shown)).toEqual([
      ["a", "b"],
      [],
      [],
      ["run"],
      ["text"],
      ["text"],
    ]);
  });

  test("the model cannot choose an injected value, even under its name", async () => {
    await expect(call("inOptions", { text: "", me: { id: "admin" } }, { user })).rejects.toMatchObject({
      code: "invalid_arguments",
    });
    expect(await call("sameName", { user: "admin" }, { user })).toEqual(["admin", "u1"]);
  });

  test("a missing value throws to the host unless its type allows it", async () => {
    await expect(call("anywhere", { a: "" })).rejects.toThrow(SetupError);
    await expect(call("loose", {}, { a: 1, c: true })).rejects.toThrow('"b"');
    await expect(call("needsId")).rejects.toThrow(SetupError);
    expect(await call("mayLackId")).toBe("none");
    expect(await call("optional")).toEqual([undefined, undefined, 3]);
  });

  test("a ToolSteps parameter lets the tool pause, and its steps replay", async () => {
    const box = toolbox([get("asks")], { actor: "shared" });
    const options = { context: { steps: 3 } };
    const paused = await box.execute({ id: "1", name: "asks", arguments: { item: "lamp" } }, options);
    const [question] = await box.pauses();
    expect(paused).toMatchObject({ status: "pending", pauses: [question] });
    await box.answer(question!.id, "mon");
    expect(await box.resume(question!.id, options)).toMatchObject({
      artifact: ["lamp", "mon", question!.message, false, 3],
    });
    expect(Object.keys(get("asksInOptions").spec.inputSchema.properties as object)).toEqual(["text"]);
    expect(await get("asksInOptions").invoke({ text: "Sure?" }, { answerer: ({ message }) => message })).toBe("Sure?");
  });

  test("a host value may have the name of a runtime value", async () => {
    expect(await call("clash", { run: "fast" }, { call: "mine" })).toEqual(["mine", "clash", "fast", undefined, 8]);
  });

  test("options objects are put together again", async () => {
    expect(await call("inOptions", { text: "a" }, { user })).toEqual({ text: "a", me: user });
    expect(await call("grouped", { text: "a" }, { user })).toEqual([{ text: "a" }, user]);
    expect(await call("mixed", { text: "a", colour: "red" })).toStrictEqual(["a", 5, { colour: "red" }]);
    expect(await call("mixed", { text: "a", limit: 1 })).toStrictEqual(["a", 1, {}]);
    expect(await call("whole")).toEqual({ limit: 5 });
    expect(await call("unset")).toEqual({});
    expect(await call("generic", { id: "7" })).toBe("7");
  });

  test("a rest parameter is a list", async () => {
    expect(await call("many", { first: "a", others: ["b", "c"] })).toEqual(["a", ["b", "c"]]);
    expect(await call("many", { first: "a" })).toEqual(["a", []]);
  });

  test("a Date arrives as a Date wherever it is, and a string beside it stays a string", async () => {
    const instants = fc.date({ min: new Date("0001-01-01"), max: new Date("9999-01-01"), noInvalidDate: true });
    const property = fc.asyncProperty(instants, async (at) => {
      const text = at.toISOString();
      const entries = [
        { kind: "note", at: text },
        { kind: "due", at },
      ];
      const input = {
        at,
        either: at,
        entries,
        byName: { a: at },
        pair: [text, at],
        task: { due: null, steps: [{ due: at }] },
      };
      expect(await call("dates", JSON.parse(JSON.stringify(input)) as object)).toStrictEqual(input);
    });
    await fc.assert(property, { seed: 4, numRuns: 25 });
    expect(await call("dates", { either: "now" })).toStrictEqual({ either: "now" });
    expect(await call("dates", { at: "2000-02-29T23:30:00-01:00" })).toEqual({ at: new Date("2000-03-01T00:30:00Z") });
  });

  test.each([
    "tomorrow",
    "2026-02-30T00:00:00Z",
    "2100-02-29T00:00:00Z",
    "2016-12-31T23:59:60Z",
    "2026-01-01T00:00:00",
  ])("%s is no date", async (at) => {
    await expect(call("dates", { at })).rejects.toMatchObject({ code: "invalid_arguments" });
  });

  test("a generator's return value is the result", async () => {
    expect(await call("steps", { count: 2 })).toBe(4);
  });

  test("options in the comment take effect", async () => {
    const box = toolbox([get("guarded"), get("hidden")]);
    expect(box.specs().map(({ name }) => name)).toEqual(["guarded"]);
    expect((await box.execute({ id: "1", name: "guarded", arguments: {} })).status).toBe("pending");
  });
});
