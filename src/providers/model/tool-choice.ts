import { SetupError } from "../../protocol/errors.js";
import type { ModelRequest, ToolChoice } from "../../protocol/model.js";
import type { Catalog } from "../wire/catalog.js";

export type { ToolChoice };

export type ChoiceSetting = {
  /** A fixed choice holds for every step. To force only the first, pass a function. */
  toolChoice?: ToolChoice | ((request: ModelRequest) => ToolChoice | undefined);
};

/** This request's choice, with the name that the provider knows. */
export function choiceFor(
  { toolChoice }: ChoiceSetting,
  request: ModelRequest,
  catalog: Catalog,
): ToolChoice | undefined {
  const choice = request.toolChoice ?? (typeof toolChoice === "function" ? toolChoice(request) : toolChoice);
  if (choice === undefined || choice === "auto" || choice === "none" || choice === "required") return choice;
  const entry = catalog.entry(choice?.name);
  if (entry) return { name: entry.name };
  throw new SetupError(
    `The toolChoice ${JSON.stringify(choice)} names no tool of this request. ` +
      `Pass "auto", "none", "required" or { name } with the name of a tool that is offered.`,
  );
}

/** A provider's own form of tool choice, with aliases in place of the names in it. */
export function aliasChoice(choice: unknown, catalog: Catalog): unknown {
  if (choice === undefined) return undefined;
  const alias = (name: unknown): unknown => (typeof name === "string" && catalog.entry(name)?.name) || name;
  return JSON.parse(JSON.stringify(choice), (key, value: unknown) => {
    if (key === "allowedFunctionNames" && Array.isArray(value)) return value.map(alias);
    return key === "name" ? alias(value) : value;
  });
}
