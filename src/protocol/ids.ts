const DIGITS = 32;
const HEX = "0123456789abcdef";
// Asking for random bytes costs several calls' worth of time, however few they are.
let unused = "";

/** 128 random bits in hex, for ids that must not be guessed. */
export function secretId(): string {
  unused ||= new TextDecoder().decode(
    crypto.getRandomValues(new Uint8Array(2048)).map((byte) => HEX.charCodeAt(byte & 15)),
  );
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
