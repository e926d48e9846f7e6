import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";

export type RedisServer = {
  url: string;
  port: number;
  /** Where a server with `persist` keeps its log of every write. */
  folder: string;
  /** Kills the server, as a crash would. */
  halt(): Promise<void>;
  /** Brings a halted server back on the same port. With `empty`, it has lost what it had stored. */
  start(options?: { empty?: boolean }): Promise<void>;
  restart(options?: { empty?: boolean }): Promise<void>;
  /** Stops the server for good and deletes its data. */
  stop(): Promise<void>;
};

/** Starts a throwaway `redis-server` on a free port of the loopback address. */
export async function startRedis({ persist = false } = {}): Promise<RedisServer> {
  const folder = mkdtempSync(join(tmpdir(), "toolhaft-redis-"));
  const port = await freePort();
  const settings = ["--bind", "127.0.0.1", "--port", String(port), "--dir", folder, "--save", ""];
  if (persist) settings.push("--appendonly", "yes", "--auto-aof-rewrite-percentage", "0");
  let server: ChildProcess | undefined;

  const start: RedisServer["start"] = async ({ empty = false } = {}) => {
    if (empty) rmSync(join(folder, "appendonlydir"), { recursive: true, force: true });
    const started = (server = spawn("redis-server", settings, { stdio: ["ignore", "pipe", "inherit"] }));
    let log = "";
    await new Promise<void>((resolve, reject) => {
      started.on("error", (cause) =>
        reject(new Error("Redis is not installed. Run: apt-get install redis-server", { cause })),
      );
      started.on("exit", () => reject(new Error(`Redis did not start:\n${log}`)));
      started.stdout.on("data", (chunk: Buffer) => (log += chunk.toString()).includes("Ready to accept") && resolve());
    });
  };
  const halt = async (): Promise<void> => {
    const running = server;
    server = undefined;
    if (running?.kill("SIGKILL")) await once(running, "exit");
  };
  const destroy = (): void => {
    process.off("exit", destroy);
    server?.kill("SIGKILL");
    rmSync(folder, { recursive: true, force: true });
  };
  process.on("exit", destroy);

  await start();
  const restart: RedisServer["restart"] = (options) => halt().then(() => start(options));
  return { url: `redis://127.0.0.1:${port}`, port, folder, halt, start, restart, stop: () => halt().then(destroy) };
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await new Promise((resolve) => server.close(resolve));
  return port;
}
