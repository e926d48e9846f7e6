/** What a toolbox's `limits` can change. */
export type Limits = {
  /** The size of one call's arguments, as UTF-8 JSON. The default is 4 MiB. */
  argumentBytes: number;
  /** Levels of lists and objects in one call's arguments. The default is 64. */
  argumentDepth: number;
  /** Characters of one result that the model sees. The default is 30,000. */
  outputChars: number;
  /** Calls of one toolbox that run at once. The default is 64. */
  concurrency: number;
  /** How deep nested calls may go. The default is 8. */
  siblingDepth: number;
};

export const DEFAULT_LIMITS: Readonly<Limits> = {
  argumentBytes: 4 * 1024 * 1024,
  argumentDepth: 64,
  outputChars: 30_000,
  concurrency: 64,
  siblingDepth: 8,
};
