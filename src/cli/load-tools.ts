import {
  compiledOf,
  type Inventory,
  inventoryOf,
  markOf,
  type Member,
  requireInventory,
  toolbox,
  type Toolbox,
  type Values,
} from "../core.js";
import { isRecord } from "../protocol/json.js";
import { UsageError } from "./exit.js";
import { loadContext } from "./load-context.js";
import type { DocumentListeners } from "./load-document.js";
import { forgetModules, loadModule } from "./load-module.js";
import { FunctionFaults } from "./marking-loader.js";
import { type DocumentOptions, isDocument } from "./options.js";
import { readText } from "./read-file.js";

export type LoadOptions = DocumentOptions &
  DocumentListeners & {
    /** The file of `--context`. */
    context?: string;
    /** The file of `--store`. */
    store?: string;
    /** Read the user's files again, even if they were loaded before. */
    fresh?: boolean;
  };

export type Loaded = { box: Toolbox<object>; inside: Inventory; context: Values };

/** What every command starts with: `TOOLS`, `--context` and `--store`. */
export async function loadTools(file: string, options: LoadOptions = {}): Promise<Loaded> {
  checkDocumentOptions(file, options);
  if (options.fresh) forgetModules();
  const own = isDocument(file)
    ? await (await import("./load-document.js")).loadDocument(file, options)
    : await toolboxOf(file);
  const box = options.store === undefined ? own : await withStore(own, options.store, file);
  return { box, inside: requireInventory(box, "The command"), context: await loadContext(options.context) };
}

/** A document needs `--base-url`, and nothing else takes its options. */
export function checkDocumentOptions(file: string, { baseUrl, headerEnv, queryEnv }: DocumentOptions): void {
  if (isDocument(file) && baseUrl === undefined) {
    throw new UsageError(
      `To use ${file} as an OpenAPI document, give the address of its API, as in --base-url https://api.example.com/v2.`,
    );
  }
  if (!isDocument(file) && (baseUrl ?? headerEnv ?? queryEnv) !== undefined)
    throw new UsageError("--base-url, --header-env and --query-env are for an OpenAPI file: .json, .yaml or .yml.");
}

async function toolboxOf(file: string): Promise<Toolbox<object>> {
  const exports = await loadModule(file).catch(async (thrown: unknown) => {
    throw thrown instanceof FunctionFaults
      ? await (await import("./load-functions.js")).allFaults(file, thrown)
      : thrown;
  });
  if (inventoryOf(exports.default)) return exports.default as Toolbox<object>;
  // To take its tools bare would leave out the toolbox's middleware.
  const [named, another] = new Set(Object.values(exports).filter(inventoryOf));
  if (another) throw new UsageError(`${file} exports several toolboxes. Make the one to use its default export.`);
  if (named) return named as Toolbox<object>;

  const members = [...new Set(Object.values(exports).flatMap(unpacked))].filter(compiledOf) as Member[];
  if (/(?:\/\*\*|^\s*\*).*@tool\b/m.test(await readText(file)) || Object.values(exports).some(holdsMark)) {
    members.push(...(await (await import("./load-functions.js")).loadFunctions(file, exports)));
  }
  if (members.length > 0) return toolbox(members, { actor: "shared" }) as Toolbox<object>;
  throw new UsageError(
    `${file} exports no tools. Export a toolbox as its default, or export tools, or functions marked @tool.`,
  );
}

/** Tools may be exported in a list or a plain record. */
function unpacked(value: unknown): unknown[] {
  if (Array.isArray(value)) return value;
  const isPlain = isRecord(value) && [Object.prototype, null].includes(Object.getPrototypeOf(value));
  return isPlain && !compiledOf(value) ? membersOf(value) : [value];
}

/** Whether an export, which may come from another file, is a `@tool` function or has one as a method. */
function holdsMark(value: unknown): boolean {
  if (Object(value) !== value || ArrayBuffer.isView(value)) return false;
  return [value, ...membersOf(value)].some(markOf) || holdsMark(Object.getPrototypeOf(value));
}

/** No getter is run: one may open a connection. */
function membersOf(value: unknown): unknown[] {
  return Object.values(Object.getOwnPropertyDescriptors(value)).map((member): unknown => member.value);
}

async function withStore(box: Toolbox<object>, storeFile: string, file: string): Promise<Toolbox<object>> {
  if (inventoryOf(box)?.declared.store) {
    throw new UsageError(`The toolbox in ${file} has a store of its own. Leave out --store, or take that one away.`);
  }
  const { openStore } = await import("./open-store.js");
  return toolbox([box], { store: await openStore(storeFile, file) });
}
