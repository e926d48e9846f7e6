import { readFileSync } from "node:fs";
import { join } from "node:path";
import { withToolhaft } from "toolhaft/next";
import { expect, test } from "vitest";
import { COMMAND, node, PASSED, project, TSC } from "./project.js";

type Rule = { loaders: string[]; condition: { all: [unknown, { content: RegExp }] } };
type Config = { turbopack: { rules: Record<string, Rule[]> }; webpack(config: object): object };

const GREET = "/** Greet someone. @tool */\nexport function greet(name: Name) { return name; }";
const FILES = { "greet.ts": `import type { Name } from "./name";\n${GREET}`, "name.ts": "export type Name = string;" };

test("withToolhaft adds a loader that marks functions and watches their types, and keeps the rest", async () => {
  const own = { basePath: "/a", turbopack: { root: "/", rules: { "*.svg": [] } }, webpack: (given: object) => [given] };
  const config = withToolhaft(own) as unknown as Config;
  expect(config).toMatchObject({ basePath: "/a", turbopack: own.turbopack });
  const { loaders, condition } = Object.values(config.turbopack.rules).flat()[0] as Rule;
  expect([GREET, "export const a = 1;"].map((source) => condition.all[1].content.test(source))).toEqual([true, false]);
  expect(config.webpack({ module: { rules: [] } })).toMatchObject([{ module: { rules: [{ loader: loaders[0] }] } }]);

  const folder = project(FILES);
  const watched: string[] = [];
  const { default: loader } = (await import(loaders[0] as string)) as { default: (source: string) => void };
  const code = await new Promise((resolve) => {
    const callback = (_error: null, marked: string): void => resolve(marked);
    const addDependency = (file: string): unknown => watched.push(file);
    loader.call({ resourcePath: join(folder, "greet.ts"), addDependency, callback }, FILES["greet.ts"]);
  });
  expect(code).toContain("__toolhaftMark(0, greet)");
  expect(watched).toEqual([join(folder, "name.ts")]);
  expect(() => withToolhaft(() => own)).toThrow("call withToolhaft() inside it");
});

test.for([
  [{ moduleResolution: "bundler", noEmit: true }, "./name", "./greet"],
  [{ moduleResolution: "bundler", noEmit: true }, "./name.js", "./greet.js"],
  [{ moduleResolution: "bundler", outDir: "out" }, "./name", "./greet.js"],
  [{ module: "nodenext", noEmit: true }, "./name.js", "./greet.js"],
] as const)("under %j, beside an import of %s, a generated module imports %s", async ([options, own, expected]) => {
  const folder = project({
    ...FILES,
    "greet.ts": FILES["greet.ts"].replace("./name", own),
    "tsconfig.json": JSON.stringify({ compilerOptions: options }),
  });
  await node(folder, [COMMAND, "generate", "greet.ts"]);
  expect(readFileSync(join(folder, "greet.generated.ts"), "utf8")).toContain(`source from "${expected}";`);
});

test("without strict mode, provide() still binds its values and missing context is still an error", async () => {
  const folder = project({
    "app.ts": `import { agent, fromContext, type Injected, type Model, tool, toolbox } from "toolhaft";
      /** Greet. @tool */
      function greet(db: Injected<{ url: string }, "db">, user: Injected<string, "user">, name: string) { return name; }
      const inject = { db: fromContext<{ url: string }>(), user: fromContext<string>(), tag: fromContext<string>().optional() };
      const read = tool({ name: "read", description: "Reads.", inject, execute: (_, { db }) => db.url });
      const [call, db] = [{ id: "1", name: "greet", arguments: {} }, { url: "" }];
      const box = toolbox([tool(greet), read], { actor: ({ user }) => user });
      void box.provide({ db }).execute(call, { context: { user: "ann" } });
      void box.provide({ db, user: "ann" }).execute(call);
      void toolbox([box.provide({ db }).provide({ user: "ann" })]).execute(call);
      void read.invoke({}, { context: { db, user: "ann" } });
      void agent({ model: {} as Model, tools: box.provide({ db, user: "ann" }) }).run("Hello");
      // @ts-expect-error The user is missing.
      void box.provide({ db }).execute(call);
      // @ts-expect-error The value may be absent.
      void box.provide({ db } as { db: typeof db; user?: string }).execute(call);`,
  });
  const options = "--noEmit --strict false --module nodenext --target es2022 --skipLibCheck".split(" ");
  expect(await node(folder, [TSC, ...options, "app.ts"])).toEqual(PASSED);
});
