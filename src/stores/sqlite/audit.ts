import { checkOptions } from "../../protocol/check-options.js";
import { AUDIT_INDEXES, type AuditTrail, auditTrailOn } from "../sql/audit.js";
import { DEFAULT_RETRY_FOR, RETRY_FOR, type StoreOptions } from "../sql/options.js";
import type { SqliteDatabase } from "./database.js";
import { connectTo } from "./open.js";
import { makeDurable, refuseForeign } from "./set-up.js";

// AUTOINCREMENT, so that no position is used again after the latest entries are forgotten.
const CREATE = `
  CREATE TABLE IF NOT EXISTS toolhaft_audit (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    at INTEGER NOT NULL,
    actor TEXT NOT NULL,
    name TEXT NOT NULL,
    entry TEXT NOT NULL
  );
  ${AUDIT_INDEXES}`;

/** An audit trail in a SQLite file, which may be the store's own. Pass a path or an open database. */
export function sqliteAudit(
  source: string | SqliteDatabase,
  options: Pick<StoreOptions, "retryFor"> = {},
): AuditTrail & { close(): void } {
  checkOptions("sqliteAudit", options, { retryFor: RETRY_FOR });
  return connectTo(source, options.retryFor ?? DEFAULT_RETRY_FOR, ({ target, attempt, close }) => {
    const { database } = target;
    refuseForeign(target);
    makeDurable(database);
    database.exec(CREATE);
    const trail = auditTrailOn((sql, values) =>
      attempt(() =>
        sql.startsWith("SELECT") ? database.prepare(sql).all(...values) : [database.prepare(sql).run(...values)],
      ),
    );
    return Object.assign(trail, { close });
  });
}
