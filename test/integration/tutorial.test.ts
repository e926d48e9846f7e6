// Follows the README and the tutorial as a reader does: saves each file, runs each command, and compares what it prints.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { folderWith, ROOT } from "../support/command.js";
import { asInstalled, output, packed } from "../support/packed.js";
import { providerServer } from "../support/provider-server.js";

const BLOCK = /^```(?<language>\w+)(?: (?<use>file|last-line)=(?<name>\S+))?\n(?<text>.*?)^```$/gms;

type Block = { language: string; use?: "file" | "last-line"; name: string; text: string };
const blocksOf = (page: string): Block[] =>
  Array.from(readFileSync(join(ROOT, page), "utf8").matchAll(BLOCK), ({ groups }) => groups as Block);

async function runCommands(folder: string, commands: string): Promise<string> {
  const script = commands
    .replace("git+file:///path/to/clone", await packed())
    .replaceAll(/(?<= )(zod|openai|@types\/node)(?= )/g, asInstalled);
  return output(folder, "bash", ["-ec", script], { npm_config_prefer_offline: "true", npm_config_audit: "false" });
}

function checkTypes(folder: string, files: readonly string[]): Promise<string> {
  const options = "--noEmit --strict --module nodenext --allowImportingTsExtensions --skipLibCheck --types node";
  return output(folder, join(ROOT, "node_modules/.bin/tsc"), [...options.split(" "), ...files]);
}

/** Puts a line in place of the file's last, and asks for a refund, with a local server in place of the provider. */
async function expectModelToWork(folder: string, { name, text }: Block): Promise<void> {
  const call = { name: "refund", arguments: { orderId: "17", amount: 20 } };
  const server = await providerServer({ calls: [call] }, { text: "It is on its way." });
  onTestFinished(() => server.close());
  const line = text.replace("http://127.0.0.1:11434", server.url);
  writeFileSync(join(folder, name), readFileSync(join(folder, name), "utf8").replace(/.+\n$/, line));

  const env = { OPENAI_BASE_URL: `${server.url}/v1`, OPENAI_API_KEY: "none" };
  expect(await output(folder, process.execPath, ["ask.ts", "Refund me"], env)).toBe("It is on its way.\n");
  expect(JSON.stringify(server.requests[1])).toContain("Refunded $20 on order 17.");
  await checkTypes(folder, [name]);
}

it("the README's example runs from an empty folder, on this Node and on Node 20", async () => {
  const [, example, printed, commands] = blocksOf("README.md") as [Block, Block, Block, Block];
  const folder = folderWith({ "app.mts": example.text });
  const [install = "", run = ""] = commands.text.split("\n");
  await runCommands(folder, install);
  expect(await runCommands(folder, run)).toBe(printed.text);

  const [, forOlderNode = ""] = run.split(": node ");
  expect(await output(folder, process.env.NODE20 ?? process.execPath, forOlderNode.split(" "))).toBe(printed.text);
});

it("the tutorial works from an empty folder, with the packed package", async () => {
  const folder = folderWith();
  const unchecked: string[] = [];
  let printed = "";
  expect.assertions(9);

  for (const block of blocksOf("docs/start/tutorial.md")) {
    if (block.use === "file") {
      writeFileSync(join(folder, block.name), block.text);
      unchecked.push(block.name);
    } else if (block.use === "last-line") await expectModelToWork(folder, block);
    else if (block.language === "text") expect(printed).toBe(block.text);
    else {
      if (unchecked.length > 0) await checkTypes(folder, unchecked.splice(0));
      printed = await runCommands(folder, block.text);
    }
  }
});
