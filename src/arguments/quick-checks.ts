// What the usual call pays beyond parsing and validating. A check that fails here only sends the call to the careful reader.

/** How many keys JSON text holds, or -1 if it nests deeper than `deepest`. */
export function countKeys(text: string, deepest: number): number {
  let keys = 0;
  let depth = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === 34) {
      for (let inner; ++at < text.length && (inner = text.charCodeAt(at)) !== 34; ) if (inner === 92) at++;
    } else if (code === 58) keys++;
    // Setting bit 32 turns square brackets into braces.
    else if ((code | 32) === 125) depth--;
    else if ((code | 32) === 123 && ++depth > deepest) return -1;
  }
  return keys;
}

/** `keys` becomes NaN at a number that may have been rounded. */
export type Tally = { keys: number };

/** Copies JSON, so that neither a library nor the function can alter the original, and counts its keys on the way. */
export function copyCounting<Value>(value: Value, tally: Tally): Value {
  if (typeof value !== "object" || value === null) {
    if (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER) tally.keys = Number.NaN;
    return value;
  }
  if (Array.isArray(value)) return value.map((item: unknown) => copyCounting(item, tally)) as Value;
  // Spreading makes `__proto__` an own key, so that assigning to it below sets no prototype.
  const copy = { ...value };
  for (const key in copy) {
    const member = copy[key];
    tally.keys++;
    if (typeof member === "object") copy[key] = copyCounting(member, tally);
    else if (typeof member === "number") copyCounting(member, tally);
  }
  return copy;
}

/** Whether everything in `sent` is in `output` too, unchanged and in its place. */
export function survives(sent: unknown, output: unknown): boolean {
  if (typeof sent !== "object" || sent === null) return sent === output;
  if (typeof output !== "object" || output === null) return false;
  if (Array.isArray(sent)) return sent.every((item, index) => survives(item, (output as unknown[])[index]));
  for (const key in sent) {
    const member = (sent as Record<string, unknown>)[key];
    const kept = (output as Record<string, unknown>)[key];
    if (member !== kept && !(Object.hasOwn(output, key) && survives(member, kept))) return false;
  }
  return true;
}

/** Zod and Valibot keep an undeclared key only where the schema expressly allows it. Other libraries keep any. */
export function stripsUnknownKeys(vendor: string | undefined): boolean {
  return vendor === "zod" || vendor === "valibot" || vendor === "toolhaft";
}
