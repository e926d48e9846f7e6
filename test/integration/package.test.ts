import { execFile } from "node:child_process";
import { delimiter, dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { folderWith, ROOT } from "../support/command.js";
import { LONG } from "../support/long.js";
import { packed } from "../support/packed.js";

const PROJECT = {
  "package.json": '{ "private": true, "type": "module" }',
  "tools.ts": `
    import { fromContext, tool } from "toolhaft";
    export const greet = tool({
      name: "greet",
      description: "Greet the user.",
      input: { type: "object", properties: { word: { type: "string" } }, required: ["word"] },
      inject: { user: fromContext<string>() },
      execute: ({ word }: { word: string }, { user }) => \`\${word}, \${user}.\`,
    });

    /**
     * Double a number.
     * @tool
     */
    export function double(number: number): number {
      return number * 2;
    }`,
  "context.json": '{ "user": "Ada" }',
  "reply.json": JSON.stringify({
    role: "assistant",
    tool_calls: [
      { id: "a", type: "function", function: { name: "greet", arguments: '{"word":"Hello"}' } },
      { id: "b", type: "function", function: { name: "double", arguments: '{"number":21}' } },
    ],
  }),
};

async function run(cwd: string, program: string, words: readonly string[], node = process.execPath): Promise<string> {
  const PATH = `${dirname(node)}${delimiter}${process.env.PATH}`;
  // `npm run --ignore-scripts` hands that setting down, and a git install would then skip its build.
  const env = { ...process.env, PATH, npm_config_ignore_scripts: "false" };
  return (await promisify(execFile)(program, words, { cwd, env })).stdout;
}

/** Installs with Node 20, the oldest that is supported, in a project that has none of the optional packages. */
async function expectToWork(source: string): Promise<void> {
  const oldest = process.env.NODE20 as string;
  expect(oldest, "NODE20 must be the path of a Node 20 binary").toBeTruthy();
  const project = folderWith(PROJECT);
  await run(project, "npm", ["install", "--no-audit", "--no-fund", "--prefer-offline", source], oldest);
  const toolhaft = (words: string, node?: string): Promise<string> =>
    run(project, join(project, "node_modules/.bin/toolhaft"), words.split(" "), node);

  for (const node of [oldest, process.execPath]) {
    expect(JSON.parse(await toolhaft("run tools.ts reply.json --context context.json --json", node))).toEqual([
      { role: "tool", tool_call_id: "a", content: "Hello, Ada." },
      { role: "tool", tool_call_id: "b", content: "42" },
    ]);
  }
  const chat = toolhaft("chat tools.ts --model openai:any --base-url http://127.0.0.1:1/v1");
  await expect(chat).rejects.toMatchObject({ code: 2, stderr: expect.stringContaining('Run "npm install openai"') });
}

test("installed from npm pack, the command runs a reply", async () => {
  await expectToWork(await packed());
});

test.runIf(LONG)("installed from a git URL, which builds the last commit, the command runs a reply", async () => {
  const clone = folderWith();
  await run(ROOT, "git", ["clone", "--quiet", ROOT, clone]);
  await expectToWork(`git+${pathToFileURL(clone).href}`);
});
