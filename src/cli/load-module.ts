import { realpath } from "node:fs/promises";
import { createRequire, register } from "node:module";
import { relative } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { MessageChannel, type MessagePort, receiveMessageOnPort } from "node:worker_threads";
import { createJiti } from "jiti";
import { UsageError } from "./exit.js";
import { manifest, PACKAGE_ROOT } from "./manifest.js";
import { FunctionFaults, markingLoader, typeFiles } from "./marking-loader.js";
import { readText } from "./read-file.js";
import { isUsersFile } from "./reload-hook.js";
import { messageOf } from "./text.js";

export type Exports = Record<string, unknown>;

const { cache } = createRequire(import.meta.url);

/** Loads a user's `.ts` or `.js` module, once. A failure is a `UsageError` that names the file. */
export async function loadModule(file: string): Promise<Exports> {
  if (file === "-") throw new UsageError("A module cannot come from standard input. Give its path.");
  await readText(file);
  const path = await realpath(file);
  try {
    const exports = await markingLoader(path, { alias: aliasesFor(path), tsconfigPaths: true }).import<Exports>(path);
    // Node gives all the exports of a module that was compiled to CommonJS as its default.
    const whole = exports.default as Exports | undefined;
    return whole?.["__esModule"] === true ? whole : exports;
  } catch (cause) {
    if (cause instanceof FunctionFaults) throw cause;
    throw new UsageError(`Cannot load ${file}: ${explain(cause)}`, { cause });
  }
}

/** Where the user's folder has not installed the package, its name means the copy that is running. */
function aliasesFor(path: string): Record<string, string> {
  if (createJiti(path).esmResolve("toolhaft", { try: true })) return {};
  return Object.fromEntries(
    Object.entries(manifest.exports).map(([subpath, target]) => [
      `toolhaft${subpath.slice(1)}`,
      fileURLToPath(new URL(typeof target === "string" ? target : target.default, PACKAGE_ROOT)),
    ]),
  );
}

/** The message, and the one line of the stack that is the user's. */
function explain(thrown: unknown): string {
  const message = messageOf(thrown)
    .replace(/\nRequire stack:.*/s, "")
    .replace(/\s*\n\s*/g, " ")
    .trim();
  if (message.startsWith("ParseError"))
    return message.replace(
      / (\/.*|\w:.*)(:\d+:\d+)$/,
      (_all, path: string, line: string) => ` (${relative(".", path)}${line})`,
    );
  const missing = /^Cannot find (?:module|package) '((?:@[\w.-]+\/)?\w[\w.-]*)[/']/.exec(message)?.[1];
  if (missing) return `${message}. Run "npm install ${missing}" in its project.`;
  const frames =
    (thrown instanceof Error && thrown.stack?.matchAll(/^ +at (?:.*\(|async )?(.+):(\d+):\d+\)?$/gm)) || [];
  for (const [, place = "", line] of frames) {
    if (place.startsWith("node:")) continue;
    const url = place.startsWith("file:") ? place : pathToFileURL(place).href;
    if (isUsersFile(url)) return `${message} (${relative(".", fileURLToPath(url))}:${line})`;
  }
  return message;
}

// jiti keeps what it compiled in the CommonJS cache, and leaves plain ES modules to Node, which can forget none.
let reloading: { port: MessagePort; round: Int32Array; files: Set<string> } | undefined;

function compiledFiles(): string[] {
  return Object.keys(cache).filter((path) => isUsersFile(pathToFileURL(path).href));
}

/** The user's own files that have been loaded, for a watcher. It knows of all only after `forgetModules`. */
export function loadedFiles(): string[] {
  if (!reloading) return [...new Set([...compiledFiles(), ...typeFiles])];
  const { port, files } = reloading;
  for (let next; (next = receiveMessageOnPort(port));) files.add(fileURLToPath(next.message as string));
  return [...new Set([...compiledFiles(), ...typeFiles, ...files])];
}

/** Makes the next load read the user's own files again. Packages stay loaded. */
export function forgetModules(): void {
  for (const path of compiledFiles()) delete cache[path];
  if (!reloading) {
    const { port1, port2 } = new MessageChannel();
    reloading = { port: port1, round: new Int32Array(new SharedArrayBuffer(4)), files: new Set() };
    register("../cli/reload-hook.js", import.meta.url, {
      data: { port: port2, round: reloading.round },
      transferList: [port2],
    });
  }
  Atomics.add(reloading.round, 0, 1);
}
