import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";

function compile(file: string): string {
  const flags = "--ignoreConfig --noEmit --strict --skipLibCheck --module nodenext --target es2023 --types node".split(
    " ",
  );
  const { stdout, status } = spawnSync("npx", ["tsc", ...flags, file], { encoding: "utf8" });
  return status === 0 ? "" : `exit ${status}: ${stdout}`;
}

it("makes a missing or mistyped context value a compile error", () => {
  expect(compile(join(import.meta.dirname, "context.ts"))).toBe("");
});

it("still does so in a toolbox of 1,000 tools", () => {
  // Inside the package, so that "toolhaft" resolves.
  const folder = mkdtempSync(join(import.meta.dirname, ".scratch-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const numbers = Array.from({ length: 1000 }, (_, number) => number);
  const values = numbers.slice(0, 50).map((number) => `v${number}: { n: ${number} }`);
  const execute = (context: string[]): string =>
    `void box.execute({ id: "", name: "", arguments: "" }, { context: { user: "", ${context.join()} } });`;
  const source = [
    'import { fromContext, tool, toolbox } from "toolhaft";',
    'import { z } from "zod";',
    "const user = fromContext<string>();",
    ...values.map((_, n) => `const v${n} = fromContext<{ n: ${n} }>();`),
    ...numbers.map(
      (n) =>
        `const t${n} = tool({ name: "", description: "", input: z.object({ a${n}: z.string() }), inject: { user, v${n % 50} }, execute: ({ a${n} }) => a${n} });`,
    ),
    `const box = toolbox([${numbers.map((n) => `t${n}`).join()}]);`,
    execute(values),
    "// @ts-expect-error",
    execute(values.slice(1)),
    "// @ts-expect-error",
    execute(values.with(49, "v49: { n: 0 }")),
  ];
  writeFileSync(join(folder, "thousand.ts"), source.join("\n"));
  expect(compile(join(folder, "thousand.ts"))).toBe("");
});

it("types steps, client tools and the methods for pauses", () => {
  expect(compile(join(import.meta.dirname, "pauses.ts"))).toBe("");
});
