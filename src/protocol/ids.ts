const DIGITS = 32;
// Asking for random bytes costs several calls' worth of time, however few they are.
let unused = "";

/** 128 random bits in hex, for ids that must not be guessed. */
export function secretId(): string {
  unused ||= Array.from(crypto.getRandomValues(new Uint32Array(256)), (word) => word.toString(16).padStart(8, "0")).join("");
  const id = unused.slice(0, DIGITS);
  unused = unused.slice(DIGITS);
  return id;
}

// Drawn at first use, because Workers forbid randomness while a module loads.
let prefix: string | undefined;
let count = 0;

/** Unique across processes, and far cheaper than a random id. */
export function uniqueId(): string {
  prefix ??= `${secretId().slice(16)}-`;
  return prefix + ++count;
}
