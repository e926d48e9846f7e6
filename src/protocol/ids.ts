/** 32 hex digits with 122 random bits, for ids that must not be guessed. */
export function secretId(): string {
  return crypto.randomUUID().replaceAll("-", "");
}

// Drawn at first use, because Workers forbid randomness while a module loads.
let prefix: string | undefined;
let count = 0;

/** Unique across processes, and far cheaper than a random id. */
export function uniqueId(): string {
  prefix ??= `${secretId().slice(16)}-`;
  return prefix + ++count;
}
