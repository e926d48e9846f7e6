import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { folderWith, startCommand } from "../../support/command.js";
import { until } from "./harness.js";

export const SHOP = join(import.meta.dirname, "shop.ts");
export const SHOP_CONTEXT = join(import.meta.dirname, "shop-context.ts");

export type WorkerProcess = { child: ChildProcessWithoutNullStreams; log(): string };
export type Shop = {
  /** Runs `toolhaft worker`, and waits until it is ready. */
  startWorker(options?: { env?: NodeJS.ProcessEnv; node?: string }): Promise<WorkerProcess>;
  /** The number of each call whose function was entered, once for each time. */
  starts(): number[];
};

export function shopOn(...flags: string[]): Shop {
  const file = join(folderWith({ starts: "" }), "starts");
  return {
    async startWorker({ env, node } = {}) {
      const child = startCommand(["worker", SHOP, "--context", SHOP_CONTEXT, ...flags], {
        env: { STARTS: file, ...env },
        node,
      });
      onTestFinished(() => void child.kill("SIGKILL"));
      let log = "";
      child.stderr.on("data", (chunk: Buffer) => (log += chunk.toString()));
      await until(() => log.includes("Worker ready") || child.exitCode !== null);
      if (child.exitCode !== null) throw new Error(`The worker ended:\n${log}`);
      return { child, log: () => log };
    },
    starts: () => readFileSync(file, "utf8").split("\n").filter(Boolean).map(Number),
  };
}
