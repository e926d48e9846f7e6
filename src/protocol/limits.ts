export type Limits = {
  /** The size of one call's arguments, as UTF-8 JSON. */
  argumentBytes: number;
  argumentDepth: number;
  /** The text of one result that the model sees. */
  outputChars: number;
  /** Calls of one toolbox that run at once. */
  concurrency: number;
  siblingDepth: number;
};

export const DEFAULT_LIMITS: Readonly<Limits> = {
  argumentBytes: 4 * 1024 * 1024,
  argumentDepth: 64,
  outputChars: 30_000,
  concurrency: 64,
  siblingDepth: 8,
};
