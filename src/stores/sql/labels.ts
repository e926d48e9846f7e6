// The columns behind `find`. They are added beside format 1's tables without changing the version in toolhaft_format,
// so a process of the release before can still open the database. Such a process leaves a row's labels behind its
// revision, and `find` first brings those rows up to date.
import { labelsOfStored } from "../../journal/records.js";
import type { RecordLabels, RecordQuery, StoredRecord } from "../../protocol/store.js";

export type Parameter = string | number | null;

/** `labelled` is the revision that the other four were written for. */
export const LABEL_COLUMNS = ["labelled", "owner", "list", "position", "due_at"] as const;
export const UNLABELLED = "coalesce(labelled, '') <> revision";
export const RELABEL_BATCH = 500;

export const LABEL_INDEXES = `
  CREATE INDEX IF NOT EXISTS toolhaft_records_by_owner ON toolhaft_records (owner, position, key) WHERE owner IS NOT NULL;
  CREATE INDEX IF NOT EXISTS toolhaft_records_by_owner_list ON toolhaft_records (owner, list, position, key) WHERE list IS NOT NULL;
  CREATE INDEX IF NOT EXISTS toolhaft_records_by_list ON toolhaft_records (list, position, key) WHERE list IS NOT NULL;
  CREATE INDEX IF NOT EXISTS toolhaft_records_by_due ON toolhaft_records (due_at) WHERE due_at IS NOT NULL;
  CREATE INDEX IF NOT EXISTS toolhaft_records_unlabelled ON toolhaft_records (key) WHERE ${UNLABELLED};`;

/** The values of `LABEL_COLUMNS`. */
export function labelValues(revision: string, labels: RecordLabels | undefined): Parameter[] {
  const { owner = null, list = null, position = null, dueAt } = labels ?? {};
  return [revision, owner, list, position, dueAt === undefined ? null : Math.ceil(dueAt)];
}

/** Labels the rows that an earlier release wrote. `label` gets the values of `LABEL_COLUMNS`, then the key. */
export async function relabel(
  unlabelled: () => Promise<StoredRecord[]>,
  label: (rows: Parameter[][]) => Promise<unknown>,
): Promise<void> {
  for (let rows = await unlabelled(); rows.length > 0; rows = await unlabelled()) {
    await label(rows.map((row) => [...labelValues(row.revision, labelsOfStored(row)), row.key]));
    if (rows.length < RELABEL_BATCH) return;
  }
}

/** The statement for a query. `columns` must include `key`, and `mark` writes the nth placeholder, from 1. */
export function findStatement(columns: string, query: RecordQuery, mark: (n: number) => string): [string, Parameter[]] {
  const values: Parameter[] = [];
  const given = (value: Parameter): string => mark(values.push(value));
  const { owner, list, dueBy, dueAfter, after, limit } = query;
  // Few records are due, among any number that wait, so those are found first, by their own index.
  const due =
    dueBy === undefined
      ? ""
      : `WITH due AS MATERIALIZED (SELECT * FROM toolhaft_records WHERE due_at <= ${given(Math.floor(dueBy))}) `;
  const conditions = [
    "position IS NOT NULL",
    owner !== undefined && `owner = ${given(owner)}`,
    list !== undefined && `list = ${given(list)}`,
    // The sum keeps the database from choosing the index on due_at, which does not give this order.
    dueAfter !== undefined && `due_at + 0 > ${given(Math.floor(dueAfter))}`,
    after && `(position, key) > (${given(after.position)}, ${given(after.key)})`,
  ].filter(Boolean);
  const from = due ? "due" : "toolhaft_records";
  return [
    `${due}SELECT ${columns} FROM ${from} WHERE ${conditions.join(" AND ")} ORDER BY position, key LIMIT ${given(limit)}`,
    values,
  ];
}
