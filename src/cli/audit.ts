import { existsSync } from "node:fs";
import { importPeer } from "../adapters/peer.js";
import { sinksFor } from "../core.js";
import type { AuditEntry } from "../protocol/policy.js";
import { postgresAudit } from "../stores/postgres/index.js";
import { type AuditQuery, type AuditTrail, sqliteAudit } from "../stores/sqlite/index.js";
import { UsageError } from "./exit.js";
import { loadTools } from "./load-tools.js";
import { openSqlite } from "./open-store.js";
import { note, print, printJson } from "./output.js";
import { paint, printableLine } from "./text.js";

export type AuditOptions = AuditQuery & { schema?: string; json?: boolean };

export async function printAudit(source: string, { schema, json, limit = 100, ...query }: AuditOptions): Promise<void> {
  const entries = await (await openTrail(source, schema)).entries({ ...query, limit });
  if (json) return printJson(entries);
  print(entries.map(describe).join("\n") || "No entry matches.");
  if (entries.length === limit) note(`For any later entries, add --after ${printableLine(entries.at(-1)?.id ?? "")}`);
}

async function openTrail(source: string, schema: string | undefined): Promise<AuditTrail> {
  if (/^postgres(ql)?:\/\//.test(source)) {
    const { default: pg } = await importPeer("pg", "A postgres:// URL", () => import("pg"));
    return postgresAudit(new pg.Pool({ connectionString: source, connectionTimeoutMillis: 10_000 }), { schema });
  }
  if (schema !== undefined) throw new UsageError("--schema is for a postgres:// URL.");
  // A mistyped path would make an empty trail, and look as if nothing had happened.
  if (!existsSync(source)) throw new UsageError(`Cannot read ${source}: there is no such file.`);
  if (!/\.[cm]?[jt]sx?$/i.test(source)) return openSqlite(source, source, sqliteAudit);
  const { inside } = await loadTools(source, {});
  const trail = sinksFor(inside, "", true).find((sink): sink is AuditTrail => "entries" in sink);
  if (trail) return trail;
  throw new UsageError(
    `The toolbox in ${source} has no audit trail that can be read. Give it { audit: sqliteAudit(path) } or postgresAudit(pool).`,
  );
}

function describe({ at, type, actor, name, input, by, reason, code, runId }: AuditEntry): string {
  const details = [code, by && `by ${by}`, reason && JSON.stringify(reason), runId && `in run ${runId}`].filter(
    Boolean,
  );
  const what = `${name} ${JSON.stringify(input)} for ${actor}${details.length > 0 ? ` (${details.join(", ")})` : ""}`;
  return `${paint("dim", new Date(at).toISOString())} ${paint("bold", printableLine(type).padEnd(8))} ${printableLine(what)}`;
}
