import { statSync } from "node:fs";
import { resolve } from "node:path";
import { SetupError } from "../../protocol/errors.js";
import { retrying } from "../sql/retry.js";
import { explain, inTransaction, isBusy, type SqliteDatabase } from "./database.js";
import { type Target, whenUnlocked } from "./set-up.js";

/** An open database, as the store and the audit trail use it. */
export type Connection = {
  readonly target: Target;
  /** Runs an operation, again while the file is locked, and explains its failure. */
  readonly attempt: <T>(operation: () => T) => Promise<T>;
  readonly close: () => void;
};

/** Opens a database and makes something on it. If that fails, a file that was opened here is closed again. */
export function connectTo<Made>(
  source: string | SqliteDatabase,
  retryFor: number,
  make: (connection: Connection) => Made,
): Made {
  const target = open(source);
  const { database, label, shared } = target;
  let isClosed = false;
  function close(): void {
    if (!isClosed && !shared) database.close();
    isClosed = true;
  }

  // A lock is waited out between tries, not inside SQLite, so that the process goes on renewing and serving meanwhile.
  function attempt<T>(operation: () => T): Promise<T> {
    const guarded = (): T => {
      if (isClosed) throw new SetupError(`${label} was closed. Close a store only after its last call has ended.`);
      refuseTransaction(target);
      return operation();
    };
    try {
      // Already settled, so that the caller sets no timer to wait for it.
      return Promise.resolve(guarded());
    } catch (error) {
      const retried = mayPass(error) ? retrying(guarded, mayPass, retryFor) : Promise.reject(error);
      return retried.catch((cause: unknown) => Promise.reject(explain(label, cause)));
    }
  }

  try {
    refuseTransaction(target);
    return whenUnlocked(() => make({ target, attempt, close }), retryFor);
  } catch (error) {
    close();
    throw explain(label, error, SetupError);
  }
}

class OpenTransaction extends SetupError {}

function mayPass(error: unknown): boolean {
  return isBusy(error) || error instanceof OpenTransaction;
}

/** A claim made inside the host's transaction could be rolled back after its write had happened. */
export function refuseTransaction({ database, label, shared }: Target): void {
  if (!shared || !inTransaction(database)) return;
  throw new OpenTransaction(`${label} cannot commit inside your open transaction. Give it a connection of its own.`);
}

function open(source: string | SqliteDatabase): Target {
  if (typeof source === "string" && source !== "") return openFile(source);
  if (typeof source === "string" || typeof source?.prepare !== "function") {
    throw new SetupError("sqliteStore needs a file's path, or an open database from node:sqlite or better-sqlite3.");
  }
  const { name, location } = source as { name?: string; location?: () => string | null };
  return { database: source, label: labelOf(name ?? location?.call(source) ?? ":memory:"), shared: true };
}

function openFile(path: string): Target {
  const file = path === ":memory:" ? path : resolve(path);
  const label = labelOf(file);
  const sqlite = process.getBuiltinModule("node:sqlite") as typeof import("node:sqlite") | undefined;
  if (!sqlite) {
    throw new SetupError(
      `${label} needs node:sqlite, which came with Node 22.13; this is ${process.version}. Upgrade Node, or run ` +
        `"npm install better-sqlite3" and pass an open database: sqliteStore(new Database(path)).`,
    );
  }
  try {
    // SQLite takes a file of one byte for an empty one, and would write over it.
    if (statSync(file, { throwIfNoEntry: false })?.size === 1) throw new Error("file is not a database");
    return { database: new sqlite.DatabaseSync(file), label, shared: false };
  } catch (error) {
    throw explain(label, error, SetupError);
  }
}

function labelOf(file: string): string {
  return `The SQLite store "${file}"`;
}
