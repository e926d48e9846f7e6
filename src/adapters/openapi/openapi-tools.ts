import type { HostValues, Injections, NoContext, Tool } from "../../core.js";
import { SetupError } from "../../protocol/errors.js";
import { nearest } from "../../protocol/nearest.js";
import { synchronous } from "../../protocol/synchronous.js";
import { visibleJson } from "../mcp/visible.js";
import { fieldsOf } from "./body.js";
import { Document, Unusable } from "./document.js";
import { apiKeysOf } from "./endpoint.js";
import { importTool } from "./import-tool.js";
import { type Operation, operationsOf } from "./operations.js";
import { checkOpenApiOptions, type OpenApiToolsOptions, type Options } from "./options.js";
import { planOf } from "./plan.js";
import type { Api } from "./request.js";
import { Schemas } from "./schemas.js";

/**
 * A tool for each operation of a Swagger 2.0 or OpenAPI 3.0 or 3.1 document, given as an object or as JSON or YAML
 * text. `GET` and `HEAD` are reads, and every other method is a write.
 */
export async function openApiTools<Inject extends Injections = NoContext>(
  document: string | object,
  options: OpenApiToolsOptions<Inject>,
): Promise<Tool<unknown, unknown, HostValues<Inject>>[]> {
  const loose = options as Options;
  checkOpenApiOptions(loose);
  return importAll(await Document.read(document, loose.load), loose) as Tool<unknown, unknown, HostValues<Inject>>[];
}

function importAll(document: Document, options: Options): Tool[] {
  const { prefix = "", include, onSkip = warn } = options;
  const { origin, pathname } = new URL(options.baseUrl);
  const apiKeys = new Set(apiKeysOf(document).map(({ name }) => name.toLowerCase()));
  const api: Api = { options, origin, baseUrl: origin + pathname.replace(/\/+$/, ""), apiKeys };
  const schemas = { requests: new Schemas(document, "readOnly"), replies: new Schemas(document, "writeOnly") };
  const operations = operationsOf(document, prefix, (name, reason) => onSkip({ name, reason }));
  checkBind(document, operations, options);

  const tools: Tool[] = [];
  for (const operation of operations) {
    if (include && !synchronous(include(operation.about), "include")) continue;
    try {
      tools.push(importTool(api, operation, planOf(document, operation, options), schemas));
    } catch (thrown) {
      onSkip({ name: operation.about.name, reason: reasonOf(thrown) });
    }
  }
  return tools;
}

/** A misspelt name would leave the real parameter for the model to choose. */
function checkBind(document: Document, operations: readonly Operation[], options: Options): void {
  const unmatched = new Set(Object.keys(options.bind ?? {}));
  const known = new Set<string>();
  for (const operation of operations) {
    if (unmatched.size === 0) return;
    try {
      const { bound, boundFields, fromModel, body } = planOf(document, operation, options);
      for (const name of [...bound.map(({ key }) => key), ...boundFields]) unmatched.delete(name);
      for (const { name } of fromModel) known.add(name);
      for (const [name] of fieldsOf(body?.schema ?? {})) known.add(name);
    } catch (thrown) {
      // The operation is skipped later, with this reason.
      reasonOf(thrown);
    }
  }
  const [name] = unmatched;
  if (name === undefined) return;
  const advice = known.size > 0 ? ` The nearest are: ${nearest(name, known, 3).join(", ")}.` : "";
  throw new SetupError(`bind.${name} matches no parameter or top-level body field of the document.${advice}`);
}

/** Why an operation is skipped. What is no fault of the document's is thrown on. */
function reasonOf(thrown: unknown): string {
  if (thrown instanceof Unusable) return thrown.message;
  if (thrown instanceof RangeError && thrown.message.includes("call stack"))
    return "Its schema is nested too deeply. Flatten it in the document.";
  throw thrown;
}

function warn(skipped: { name: string; reason: string }): void {
  console.warn("openApiTools() left an operation out: %s", visibleJson(skipped));
}
