import type { Entry, Inventory } from "../../core.js";
import { SetupError } from "../../protocol/errors.js";

const KEEP_LOCAL = "Keep it in the caller's process, by leaving it out with box.filter()";

/** Refuses tools that count on something which no queue can carry. */
export function checkQueueable({ entries }: Inventory, lockPerWorker = false): void {
  for (const entry of entries.values()) {
    const { name } = entry.spec;
    if (requires(entry, "run"))
      throw new SetupError(`Tool "${name}" requires runtime.run, which a worker lacks. ${KEEP_LOCAL}.`);
    if (entry.tool.lock && !lockPerWorker) {
      throw new SetupError(
        `Tool "${name}" has a "lock", which holds within one process and not across workers. ` +
          `${KEEP_LOCAL}, or accept that with { lockPerWorker: true } (--lock-per-worker).`,
      );
    }
  }
}

/** Refuses a toolbox that lacks what its tools need on a worker. */
export function checkServable({ entries, store, bus }: Inventory): void {
  for (const entry of entries.values()) {
    const { name } = entry.spec;
    if (entry.tool.effect === "write" && !store.durable) {
      throw new SetupError(
        `Tool "${name}" is a write, and a memory store cannot tell other workers that it has started. ` +
          `Give the toolbox a shared store, such as { store: postgresStore(pool) }.`,
      );
    }
    if (requires(entry, "bus") && !bus) {
      throw new SetupError(`Tool "${name}" requires runtime.bus. Give the toolbox { bus: redisBus(connection) }.`);
    }
  }
}

function requires({ tool }: Entry, key: "run" | "bus"): boolean {
  return tool.injection.runtime.some(({ from, isRequired }) => from === key && isRequired);
}
