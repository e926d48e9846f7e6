/** The limits of code mode. A script that passes one ends as `tool_error`. */
export type CodeLimits = {
  /** Milliseconds that a script may spend computing. Waiting for tools does not count. The default is 5,000. */
  cpuMs: number;
  /** The script's memory. The inputs of all its calls together may not be larger either. The default is 64 MB. */
  memoryBytes: number;
  /** The calls that a script may make. The default is 1,000. */
  calls: number;
  /** Characters of the JSON of the value that a script returns. The default is 1,000,000. */
  valueChars: number;
  /** Characters that a script may log. The default is 100,000. */
  logChars: number;
  /** If the tools' declarations are longer than this, the model finds them with `search_api`. The default is 16,000. */
  declarationChars: number;
};

export const DEFAULT_LIMITS: Readonly<CodeLimits> = {
  cpuMs: 5000,
  memoryBytes: 64 * 2 ** 20,
  calls: 1000,
  valueChars: 1_000_000,
  logChars: 100_000,
  declarationChars: 16_000,
};

export function tooSlow({ cpuMs }: CodeLimits): string {
  return `It computed for more than its limit of ${cpuMs} ms.`;
}
