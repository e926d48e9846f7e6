// What a person types in answer to a question, at the terminal or as a word of a command.
import type { JsonSchema } from "../../protocol/json.js";

/** The first reading of the text that fits: as JSON, as it stands, or as a yes or a no. Gives nothing if none does. */
export async function readAnswer(text: string, fits: (value: unknown) => Promise<boolean>): Promise<unknown> {
  const readings = [asJson(text), text, /^y(es)?$/i.test(text) ? true : /^no?$/i.test(text) ? false : undefined];
  for (const value of readings) if (value !== undefined && (await fits(value))) return value;
  return undefined;
}

export function asJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Says what to type. */
export function expectedOf(schema: JsonSchema | undefined): string {
  const { $schema: _dialect, ...shown } = schema ?? {};
  const { enum: choices, type, description: _description, ...limits } = shown;
  if (Array.isArray(choices))
    return `one of ${choices.map((each) => (typeof each === "string" ? each : JSON.stringify(each))).join(", ")}`;
  const simple = new Map<unknown, string>([
    [undefined, "text or JSON"],
    ["string", "text"],
    ["number", "a number"],
    ["boolean", "y or n"],
  ]).get(type);
  return simple && Object.keys(limits).length === 0 ? simple : `a value that fits ${JSON.stringify(shown)}`;
}
