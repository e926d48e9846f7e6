// What the usual call pays beyond parsing and validating. Failing here only sends a call to the careful reader.

// Past these, a library that finds faults can take exponential time over nested unions, or fill the heap with issues.
export const MANY_LEVELS = 8;
export const MANY_MEMBERS = 150_000;

/** How many keys JSON text holds, or -1 if it has more levels or members than given. */
export function countKeys(text: string, levels: number, members: number): number {
  let keys = 0;
  let depth = 0;
  let commas = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === 34) {
      // Most strings are short. For a long one, the native search is far quicker than this loop.
      const patience = at + 32;
      for (let inner; ++at < text.length && (inner = text.charCodeAt(at)) !== 34;) {
        if (inner === 92) at++;
        else if (at > patience) at = closingQuote(text, at) - 1;
      }
    } else if (code === 58) keys++;
    else if (code === 44) commas++;
    // Setting bit 32 turns square brackets into braces.
    else if ((code | 32) === 125) depth--;
    else if ((code | 32) === 123 && ++depth > levels) return -1;
  }
  return commas > members ? -1 : keys;
}

function closingQuote(text: string, from: number): number {
  for (let quote = from; (quote = text.indexOf('"', quote + 1)) > 0;) {
    let backslashes = 0;
    while (text.charCodeAt(quote - backslashes - 1) === 92) backslashes++;
    if (backslashes % 2 === 0) return quote;
  }
  return text.length;
}

/** Never less than the number of keys in JSON text, and equal to it unless a string holds a colon. */
export function countColons(text: string): number {
  let colons = 0;
  for (let at = text.indexOf(":"); at >= 0; at = text.indexOf(":", at + 1)) colons++;
  return colons;
}

/** `keys` becomes NaN at a number that may have been rounded, or past the given number of levels. */
export type Tally = { keys: number };

/** Copies JSON, so that neither a library nor the function can alter the original, and counts its keys on the way. */
export function copyCounting<Value>(value: Value, tally: Tally, levels = Infinity): Value {
  if (typeof value !== "object" || value === null) {
    if (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER) tally.keys = Number.NaN;
    return value;
  }
  if (levels < 1) tally.keys = Number.NaN;
  if (Array.isArray(value)) return copyItems(value, tally, levels - 1) as Value;
  // Spreading makes `__proto__` an own key, so that assigning to it below sets no prototype.
  const copy = { ...value };
  for (const key in copy) {
    const member = copy[key];
    tally.keys++;
    if (typeof member === "object") copy[key] = copyCounting(member, tally, levels - 1);
    else if (typeof member === "number" && Math.abs(member) > Number.MAX_SAFE_INTEGER) tally.keys = Number.NaN;
  }
  return copy;
}

function copyItems(items: readonly unknown[], tally: Tally, levels: number): unknown[] {
  return items.map((item) => copyCounting(item, tally, levels));
}

/** Whether everything in `sent` is in `output` too, unchanged and in its place. */
export function survives(sent: unknown, output: unknown): boolean {
  if (typeof sent !== "object" || sent === null) return sent === output;
  if (typeof output !== "object" || output === null) return false;
  if (Array.isArray(sent)) {
    for (let index = 0; index < sent.length; index++)
      if (!survives(sent[index], (output as unknown[])[index])) return false;
    return true;
  }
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
