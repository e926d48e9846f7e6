// What the tools that are made from an MCP server and from an OpenAPI document have in common.
import { compiledOf, type CompiledTool, DEFINITION_FIELDS, type LooseDefinition, type Tool } from "../core.js";
import { checkOptionNames } from "../protocol/check-options.js";
import { SetupError } from "../protocol/errors.js";
import { isRecord } from "../protocol/json.js";
import { visibleJson } from "./mcp/visible.js";

const FROM_SOURCE = ["input", "jsonSchema", "output", "inject", "execute"];
const OVERRIDABLE = DEFINITION_FIELDS.filter((field) => !FROM_SOURCE.includes(field));

/** Checks what `override` gave for the tool `name`. An undefined option is dropped, so it cannot switch off an approval. */
export function overlayOf(name: string, given: unknown): Partial<LooseDefinition> {
  const taker = `The override of ${visibleJson(name)}`;
  const options: unknown = given || {};
  if (!isRecord(options) || options instanceof Promise)
    throw new SetupError(`${taker} must be an object of options or undefined, and cannot be async.`);
  const overlay = Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));
  checkOptionNames(taker, overlay, OVERRIDABLE);
  return overlay;
}

const importersOwn = new WeakSet<object>();

/** Notes that this tool's `toModel` is its importer's, which passes on what the server sent. */
export function markAsPassingOn(tool: Tool): void {
  importersOwn.add(compiledOf(tool)?.toModel as object);
}

/** Whether the host has put words of its own in place of the tool's value, so that no schema describes them. */
export function isRewritten({ toModel }: CompiledTool): boolean {
  return toModel !== undefined && !importersOwn.has(toModel);
}
