// What the SQLite and PostgreSQL audit trails share. Their table stands apart from the store's, and is never cleared.
import { ANY, checkOptions, TEXT, wholeNumber } from "../../protocol/check-options.js";
import { SetupError } from "../../protocol/errors.js";
import type { AuditEntry } from "../../protocol/policy.js";
import type { Parameter } from "./labels.js";

export type AuditQuery = {
  actor?: string;
  /** A tool's name. */
  name?: string;
  /** A `Date`, or milliseconds since the epoch. */
  since?: Date | number;
  /** The default is 100. */
  limit?: number;
  /** The last id of the page before. */
  after?: string;
};

/** A sink for a toolbox's `audit` that can also be read. An entry that is delivered twice is kept once. */
export type AuditTrail = {
  (entry: AuditEntry): Promise<void>;
  /** A page of entries, oldest first. */
  entries(query?: AuditQuery): Promise<AuditEntry[]>;
  /** Deletes one actor's entries. A toolbox's `forget` leaves them, since you may have to keep them longer. */
  forget(actor: string): Promise<void>;
};

export const AUDIT_INDEXES = `
  CREATE INDEX IF NOT EXISTS toolhaft_audit_by_actor ON toolhaft_audit (actor, position);
  CREATE INDEX IF NOT EXISTS toolhaft_audit_by_name ON toolhaft_audit (name, position);
  CREATE INDEX IF NOT EXISTS toolhaft_audit_by_time ON toolhaft_audit (at);`;

const RULES = { actor: TEXT, name: TEXT, since: ANY, limit: wholeNumber(1), after: TEXT };

/** Runs a statement whose placeholders are all "?", and gives its rows. */
export type AuditRunner = (sql: string, values: Parameter[]) => Promise<unknown[]>;

// As JSON, because a model can put a NUL in a tool's name, and neither database keeps one as text.
const quoted = (text: string): string => JSON.stringify(text);

/** `insertEnd` ends the statement that adds an entry. */
export function auditTrailOn(run: AuditRunner, insertEnd = ""): AuditTrail {
  async function keep(entry: AuditEntry): Promise<void> {
    const { id, at, actor, name } = entry;
    const insert = `INSERT INTO toolhaft_audit (id, at, actor, name, entry) VALUES (?, ?, ?, ?, ?) ON CONFLICT (id) DO NOTHING ${insertEnd}`;
    await run(insert, [id, at, quoted(actor), quoted(name), JSON.stringify(entry)]);
  }

  async function positionOf(id: string): Promise<number> {
    const [row] = (await run("SELECT position FROM toolhaft_audit WHERE id = ?", [id])) as { position: unknown }[];
    if (!row)
      throw new SetupError(
        `There is no audit entry ${JSON.stringify(id)}. Give "after" the last id of the page before.`,
      );
    return Number(row.position);
  }

  async function entries(query: AuditQuery = {}): Promise<AuditEntry[]> {
    checkOptions("entries()", query, RULES);
    const { actor, name, since, limit = 100, after } = query;
    if (
      since !== undefined &&
      !((since instanceof Date || typeof since === "number") && Number.isFinite(Number(since)))
    ) {
      throw new SetupError('entries() has an invalid "since". Give a Date, or milliseconds since the epoch.');
    }
    const conditions = new Map<string, Parameter>([
      ["position > ?", after === undefined ? 0 : await positionOf(after)],
    ]);
    if (actor !== undefined) conditions.set("actor = ?", quoted(actor));
    if (name !== undefined) conditions.set("name = ?", quoted(name));
    if (since !== undefined) conditions.set("at >= ?", Math.ceil(Number(since)));
    const sql = `SELECT entry FROM toolhaft_audit WHERE ${[...conditions.keys()].join(" AND ")} ORDER BY position LIMIT ?`;
    const rows = (await run(sql, [...conditions.values(), Math.min(limit, Number.MAX_SAFE_INTEGER)])) as {
      entry: string;
    }[];
    return rows.map(({ entry }) => JSON.parse(entry) as AuditEntry);
  }

  async function forget(actor: string): Promise<void> {
    if (typeof actor !== "string") throw new SetupError("forget() takes an actor's string.");
    await run("DELETE FROM toolhaft_audit WHERE actor = ?", [quoted(actor)]);
  }

  return Object.assign(keep, { entries, forget });
}
