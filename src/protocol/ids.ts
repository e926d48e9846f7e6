const DIGITS = 32;
const HEX = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, "0"));
// Asking for random bytes costs several calls' worth of time, however few they are.
let unused = "";

/** 128 random bits in hex, for ids that must not be guessed. */
export function secretId(): string {
  unused ||= Array.from(crypto.getRandomValues(new Uint8Array(1024)), (byte) => HEX[byte]).join("");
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
