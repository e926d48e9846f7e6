import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";

export const MODEL_NAME = "SmolLM2-135M-Instruct";

/** The folder that .ci/install-model filled. */
export function modelFolder(): string {
  const folder = process.env.TOOLHAFT_MODEL_DIR;
  if (folder && existsSync(join(folder, "model.gguf"))) return folder;
  throw new Error("There is no model. Run .ci/install-model FOLDER, and set TOOLHAFT_MODEL_DIR to that folder.");
}

async function freePort(): Promise<number> {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}

/** A real model behind llama.cpp's OpenAI-compatible server, on loopback. */
export async function llamaServer(): Promise<{ baseURL: string; close(): Promise<void> }> {
  const [folder, port] = [modelFolder(), await freePort()];
  const template = fileURLToPath(new URL("provider-server-llama.jinja", import.meta.url));
  const options = { model: join(folder, "model.gguf"), "chat-template-file": template, host: "127.0.0.1", port };
  // A second thread only slows it down while anything else is running.
  const flags = Object.entries({ ...options, threads: 1, parallel: 1, "ctx-size": 4096, "cache-ram": 0 });
  const child = spawn(
    join(folder, "llama/bin/llama-server"),
    flags.flatMap(([flag, value]) => [`--${flag}`, String(value)]),
    { stdio: ["ignore", "ignore", "pipe"] },
  );
  let log = "";
  child.stderr.on("data", (chunk) => (log = (log + String(chunk)).slice(-2000)));
  await once(child, "spawn");
  const closed = once(child, "close");
  const baseURL = `http://127.0.0.1:${port}/v1`;
  while (!(await fetch(`${baseURL}/health`).catch(() => undefined))?.ok) {
    if (child.exitCode !== null || child.signalCode !== null) throw new Error(`llama-server stopped:\n${log}`);
    await setTimeout(200);
  }
  return {
    baseURL,
    async close() {
      child.kill();
      await closed;
    },
  };
}
