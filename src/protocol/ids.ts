/** 128 random bits in hex, for ids that must not be guessed. */
export function secretId(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

// Drawn at first use, because Workers forbid randomness while a module loads.
let prefix: string | undefined;
let count = 0;

/** Unique across processes, and far cheaper than a random id. */
export function uniqueId(): string {
  prefix ??= `${secretId().slice(16)}-`;
  return prefix + ++count;
}
