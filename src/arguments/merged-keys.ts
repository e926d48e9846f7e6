import { isRecord } from "../protocol/json.js";

/** What is left of a key after the usual normalisers: of numbers, case, spacing, separators and Unicode forms. */
function folded(key: unknown): string {
  const text = String(key).normalize("NFKC").trim();
  const isNumber = text !== "" && Number.isFinite(Number(text));
  return isNumber ? String(Number(text)) : text.toLowerCase().replace(/[\s_-]/g, "");
}

/** Those of a record's `keys` that a library respelt as another of them, so that one value overwrote the other. */
export function mergedKeys(keys: readonly string[], kept: unknown): string[] {
  if (keys.length < 2 || !isRecord(kept)) return [];
  const keptKeys = new Set(kept instanceof Map ? Array.from(kept.keys(), String) : Object.keys(kept));
  const missing = keys.filter((key) => !keptKeys.has(key));
  if (missing.length === 0) return [];
  const [before, after] = [countsOf(keys), countsOf(keptKeys)];
  // Where no spelling is left, a transform has made something else of the record.
  return missing.filter((key) => (after.get(folded(key)) ?? Infinity) < (before.get(folded(key)) as number));
}

function countsOf(keys: Iterable<string>): Map<string, number> {
  const counts = new Map<string, number>();
  for (const key of Array.from(keys, folded)) counts.set(key, (counts.get(key) ?? 0) + 1);
  return counts;
}
