import { checkOptions } from "../../protocol/check-options.js";
import { AUDIT_INDEXES, type AuditTrail, auditTrailOn } from "../sql/audit.js";
import { DEFAULT_RETRY_FOR, RETRY_FOR } from "../sql/options.js";
import { retrying } from "../sql/retry.js";
import { adopt, DURABLY, explain, mayPass, onceDone, type PostgresPool, statementRunner } from "./connection.js";
import { createOnce, SCHEMA, Tables } from "./set-up.js";

const CREATE = `
  CREATE TABLE IF NOT EXISTS toolhaft_audit (
    position bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    id text NOT NULL UNIQUE,
    at bigint NOT NULL,
    actor text NOT NULL,
    name text NOT NULL,
    entry text NOT NULL
  );
  ${AUDIT_INDEXES}`;

/** An audit trail in PostgreSQL. It makes its table at first use. The pool stays yours to end. */
export function postgresAudit(pool: PostgresPool, options: { schema?: string; retryFor?: number } = {}): AuditTrail {
  checkOptions("postgresAudit", options, { schema: SCHEMA, retryFor: RETRY_FOR });
  adopt(pool);
  const tables = new Tables(options.schema);
  const ready = onceDone(() => createOnce(pool, tables, "toolhaft_audit", CREATE));
  const run = statementRunner(pool, (sql) => {
    let count = 0;
    return tables.in(sql).replaceAll("?", () => `$${++count}`);
  });
  return auditTrailOn(
    (sql, values) =>
      retrying(() => ready().then(() => run(sql, values)), mayPass, options.retryFor ?? DEFAULT_RETRY_FOR).catch(
        (error: unknown) => Promise.reject(explain(error)),
      ),
    DURABLY,
  );
}
