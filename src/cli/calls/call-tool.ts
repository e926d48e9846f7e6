import { secretId } from "../../protocol/ids.js";
import { loadTools } from "../load-tools.js";
import type { CallingOptions } from "../options.js";
import { printJson } from "../output.js";
import { readText } from "../read-file.js";
import { resultAsJson } from "./result-json.js";
import { Session } from "./session.js";

export async function callTool(file: string, name: string, json: string, options: CallingOptions): Promise<void> {
  const sent = json === "-" ? await readText(json) : json;
  const loaded = await loadTools(file, options);
  const session = new Session(file, loaded, options);
  const id = `call_${secretId().slice(0, 24)}`;
  // Under a key, a write that is lost midway leaves a record to settle.
  const key = session.isKept ? (options.key ?? id) : undefined;
  const results = await session.run(async (shared) => [
    await loaded.box.execute({ id, name, arguments: sent }, { ...shared, key }),
  ]);
  if (options.json) printJson(results.map(resultAsJson)[0]);
  session.advise(results);
}
