import { execFile } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll } from "vitest";
import { folderWith, ROOT } from "./command.js";

/** Runs a program, and gives what it printed. If it fails, so does this, with all of its output. */
export async function output(cwd: string, program: string, words: readonly string[], env = {}): Promise<string> {
  const options = { cwd, env: { ...process.env, FORCE_COLOR: undefined, NODE_ENV: undefined, ...env } };
  const { stdout } = await promisify(execFile)(program, words, options).catch((failure: Error & { stdout: string }) => {
    throw new Error(`${failure.message}\n${failure.stdout}`);
  });
  return stdout;
}

const packs = mkdtempSync(join(tmpdir(), "toolhaft-pack-"));
afterAll(() => rmSync(packs, { recursive: true }));
let packing: Promise<string> | undefined;

/** The path of the built package, as `npm pack` makes it. */
export function packed(): Promise<string> {
  packing ??= output(ROOT, "npm", ["pack", "--ignore-scripts", "--silent", "--pack-destination", packs]);
  return packing.then((printed) => join(packs, printed.trim().split("\n").at(-1) as string));
}

/** A package at the version that this checkout has, as `npm install` takes it. */
export function asInstalled(name: string): string {
  const manifest = readFileSync(join(ROOT, "node_modules", name, "package.json"), "utf8");
  return `${name}@${(JSON.parse(manifest) as { version: string }).version}`;
}

export async function install(folder: string, packages: readonly string[]): Promise<void> {
  await output(folder, "npm", [
    "install",
    "--no-audit",
    "--no-fund",
    "--prefer-offline",
    "--ignore-scripts",
    ...packages,
  ]);
}

/** A user's project with these files, in which only the packed package and these others are installed. */
export async function packedProject(files: Record<string, string>, packages: readonly string[] = []): Promise<string> {
  const folder = folderWith({ "package.json": '{ "private": true }', ...files });
  await install(folder, [await packed(), ...packages]);
  return folder;
}
