import { fork } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { onTestFinished } from "vitest";
import type { Commands, WorkerSettings } from "./worker.js";

export type Worker = {
  pid: number;
  /** Rejects with the signal's name if the process dies first. */
  ask: <Name extends keyof Commands>(
    name: Name,
    ...parameters: Parameters<Commands[Name]>
  ) => ReturnType<Commands[Name]>;
};

/** Starts worker.ts in a process of its own, until the test ends. */
export async function startWorker(settings: WorkerSettings): Promise<Worker> {
  const child = fork(new URL("worker.ts", import.meta.url), [JSON.stringify(settings)], {
    execArgv: ["--no-warnings"],
  });
  const exit = once(child, "exit");
  const death = exit.then(([code, signal]) => Promise.reject(new Error(String(signal ?? code))));
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await exit;
  });
  await Promise.race([once(child, "message"), death]);

  type Reply = { id: number; value?: unknown; error?: string };
  const waiting: ((reply: Reply) => void)[] = [];
  child.on("message", (reply: Reply) => waiting[reply.id]!(reply));
  async function ask(name: string, ...parameters: unknown[]): Promise<unknown> {
    const reply = new Promise<Reply>((resolve) => child.send({ id: waiting.push(resolve) - 1, name, parameters }));
    const { value, error } = await Promise.race([reply, death]);
    if (error) throw new Error(error);
    return value;
  }
  return { pid: child.pid!, ask: ask as Worker["ask"] };
}

/** The orders whose refunds have started, once for each start, sorted. */
export function startsIn(ledger: string): string[] {
  return existsSync(ledger) ? readFileSync(ledger, "utf8").trimEnd().split("\n").sort() : [];
}

/** Like `Promise.all` over a map, with a few under way at a time. */
export async function inLanes<Item, Value>(items: Item[], work: (item: Item) => Promise<Value>): Promise<Value[]> {
  const values: Value[] = [];
  const queue = items.entries();
  const lane = async (): Promise<void> => {
    for (const [position, item] of queue) values[position] = await work(item);
  };
  await Promise.all(Array.from({ length: 8 }, lane));
  return values;
}
