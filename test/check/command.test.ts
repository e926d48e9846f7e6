import { describe, expect, it } from "vitest";
import type { Report } from "../../src/cli/check/report.js";
import { type Ended, folderWith, toolhaft } from "../support/command.js";

function moduleOf(fields: object): string {
  const definition = { name: "lookup", description: "Get the status of one order.", ...fields };
  return `import { tool } from "toolhaft";
    export const one = tool({ ...${JSON.stringify(definition)}, execute() {} });`;
}

function check(source: string, ...words: string[]): Promise<Ended> {
  return toolhaft(["check", "tools.ts", ...words], { cwd: folderWith({ "tools.ts": source }) });
}

const UNDESCRIBED = moduleOf({ input: { type: "object", properties: { code: { type: "string", minLength: 1 } } } });

describe("toolhaft check", { timeout: 30_000 }, () => {
  it("passes the example with no context, and estimates its tokens", async () => {
    const { status, stdout } = await toolhaft(["check", "examples/support/tools.ts", "--strict", "--json"]);
    const { findings, tokens } = JSON.parse(stdout) as Report;
    expect([status, findings, tokens.tools.length]).toEqual([0, [], 4]);
    expect(tokens.total).toBe(tokens.tools.reduce((sum, tool) => sum + tool.tokens, 0));
    expect(tokens.total).toBeGreaterThan(200);
  });

  it("fails for a warning only with --strict, and not once its rule is off for that tool", async () => {
    const [plain, other, own] = await Promise.all([
      check(UNDESCRIBED),
      check(UNDESCRIBED, "--strict", "--off", "undescribed-parameter:other"),
      check(UNDESCRIBED, "--strict", "--off", "large-tool,undescribed-parameter:lookup"),
    ]);
    expect([plain.status, other.status, own.status]).toEqual([0, 1, 0]);
    expect(plain.stdout).toContain('lookup\n  warning undescribed-parameter at /properties/code\n    "code" has no');
    expect(plain.stdout).toContain("0 errors, 1 warning in 1 tool.\nAdd --on moved-keyword for 1 note");
  });

  it.each([
    ["no guard", "{}", "{}", ["unguarded-write"]],
    ["an approval", "{ approval: true }", "{}", []],
    ["a rule", "{}", "{ policy: [() => {}] }", []],
  ])("judges a write with %s beside an untrusted tool", async (_what, fields, options, rules) => {
    const source = `import { tool, toolbox } from "toolhaft";
      const read = tool({ name: "read_mail", description: "Get the newest message in the inbox.", effect: "read", untrusted: true, execute() {} });
      const wipe = tool({ name: "wipe_disk", description: "Delete every file on the main disk.", ...${fields}, execute() {} });
      export default toolbox([read, wipe], ${options});`;
    expect((JSON.parse((await check(source, "--json")).stdout) as Report).findings.map(({ rule }) => rule)).toEqual(
      rules,
    );
  });

  it("makes a finding of a schema that stops the module, which cannot be switched off", async () => {
    const source = moduleOf({ input: { type: "object", properties: { code: { type: "dict" } } } });
    const { status, stdout } = await check(source, "--json", "--off", "broken-schema");
    expect(status).toBe(1);
    expect((JSON.parse(stdout) as Report).findings).toEqual([
      {
        rule: "broken-schema",
        severity: "error",
        tool: "lookup",
        path: "/properties/code/type",
        message: "The input schema is invalid here. The module stops loading at tools.ts:2.",
        fix: 'Change "dict" to one of string, number, integer, boolean, object, array, null.',
      },
    ]);
  });

  it("gives status 2 for an unknown rule, and runs nothing for two files", async () => {
    const [rule, files] = await Promise.all([check("", "--off", "nonsense"), check("", "other.ts")]);
    expect([rule.status, files.status]).toEqual([2, 2]);
    expect(rule.stderr).toContain("Choose from invalid-tool,");
    expect(files.stderr).toContain("Give one module or URL.");
  });

  it("spells out what a terminal would obey or hide", async () => {
    const properties = { "a\x1b[2J\n": { type: "string" } };
    const { stdout } = await check(moduleOf({ name: "x\x1b]0;y\x07\n\u200b", input: { type: "object", properties } }));
    expect(stdout).toContain("x\\u001b]0;y\\u0007\\n\\u200b\n");
    expect(stdout).not.toMatch(/[^\P{Cc}\n]|\p{Cf}/u);
  });
});
