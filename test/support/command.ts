import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";

export const ROOT = fileURLToPath(new URL("../../", import.meta.url));
export const BIN = join(ROOT, "dist/cli/bin.js");

export type CommandOptions = { cwd?: string; input?: string | Buffer; env?: NodeJS.ProcessEnv; node?: string };
export type Ended = { status: number | null; stdout: string; stderr: string };

/** Starts the built command, and stops it when the test ends. */
export function startCommand(words: readonly string[], options: CommandOptions = {}): ChildProcessWithoutNullStreams {
  const { cwd = ROOT, env, node = process.execPath } = options;
  const child = spawn(node, [BIN, ...words], { cwd, env: { ...process.env, FORCE_COLOR: undefined, ...env } });
  onTestFinished(() => void child.kill());
  return child;
}

export async function ended(child: ChildProcessWithoutNullStreams): Promise<Ended> {
  const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  return { status: child.exitCode, stdout, stderr };
}

/** Runs the built command to its end. */
export function toolhaft(words: readonly string[], options: CommandOptions = {}): Promise<Ended> {
  const child = startCommand(words, options);
  child.stdin.end(options.input);
  return ended(child);
}

/** A folder outside the checkout that holds these files, and goes when the test ends. Nothing is installed in it. */
export function folderWith(files: Record<string, string | Buffer> = {}): string {
  const folder = mkdtempSync(join(tmpdir(), "toolhaft-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}
