import { dirname, resolve } from "node:path";
import { openApiTools } from "../adapters/openapi/index.js";
import { SetupError } from "../protocol/errors.js";
import { toolbox, type Toolbox } from "../core.js";
import { UsageError } from "./exit.js";
import { type DocumentOptions, isDocument } from "./options.js";
import { note } from "./output.js";
import { readText } from "./read-file.js";
import { paintNote, printableLine } from "./text.js";

export type DocumentListeners = {
  /** Hears of each operation that cannot become a tool. The default is a warning on standard error. */
  onSkip?: (skipped: { name: string; reason: string }) => void;
  /** Hears the path of each file that the document refers to. */
  onFile?: (path: string) => void;
};

/** The tools of an OpenAPI document. Everyone who uses them acts with the same credentials. */
export async function loadDocument(
  file: string,
  { baseUrl = "", headerEnv, queryEnv, onSkip = warn, onFile }: DocumentOptions & DocumentListeners,
): Promise<Toolbox<object>> {
  const text = await readText(file);
  const headers = fromEnvironment("--header-env", headerEnv);
  const query = fromEnvironment("--query-env", queryEnv);
  async function load(ref: string): Promise<string> {
    if (URL.canParse(ref)) throw new UsageError("The command fetches nothing. Save that file, and refer to the copy.");
    if (!isDocument(ref)) throw new UsageError("The command reads only .json, .yaml and .yml files.");
    const path = resolve(dirname(file), decodeURIComponent(ref));
    onFile?.(path);
    return readText(path);
  }
  try {
    const tools = await openApiTools(text, { baseUrl, headers, query, load, onSkip });
    return toolbox(tools, { actor: "shared" }) as Toolbox<object>;
  } catch (thrown) {
    throw thrown instanceof SetupError ? new UsageError(thrown.message.replace("the OpenAPI document", file)) : thrown;
  }
}

/**
 * Reads NAME=VARIABLE pairs. They name variables, not secrets, because other users can read a command line. No error
 * quotes a pair, in case it holds a secret.
 */
function fromEnvironment(option: string, pairs: readonly string[] = []): Record<string, string> {
  return Object.fromEntries(
    pairs.map((pair) => {
      const [, name, variable] = /^([^\s=:]+)=([A-Za-z_]\w*)$/.exec(pair) ?? [];
      if (!name || !variable)
        throw new UsageError(`${option} takes NAME=VARIABLE: the name of an environment variable, not its value.`);
      const value = process.env[variable]?.trim();
      if (!value) throw new UsageError(`The environment variable that ${option} names for "${name}" is not set.`);
      return [name, value];
    }),
  );
}

function warn({ name, reason }: { name: string; reason: string }): void {
  note(`${paintNote("yellow", "warning:")} ${printableLine(`${name} is left out. ${reason}`)}`);
}
