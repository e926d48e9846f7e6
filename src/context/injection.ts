import { SetupError } from "../protocol/errors.js";
import { isRecord } from "../protocol/json.js";
import type { RuntimeName } from "./runtime-values.js";

export type Values = Record<string, unknown>;

/** A tool's `inject`, sorted once by where each value comes from. */
export type Injection = {
  readonly host: readonly { readonly name: string; readonly isRequired: boolean }[];
  readonly runtime: readonly { readonly name: string; readonly from: RuntimeName; readonly isRequired: boolean }[];
  /** The tool can start calls below its own. */
  readonly nests: boolean;
  /** It asks for `steps`, and so is entered again after a pause or a crash. */
  readonly hasSteps: boolean;
};

export function planInjection(toolName: string, inject: object): Injection {
  const host = [];
  const runtime = [];
  for (const [name, key] of Object.entries(inject) as [string, unknown][]) {
    if (!isRecord(key) || (key.source !== "host" && key.source !== "runtime")) {
      throw new SetupError(
        `Tool "${toolName}" has inject.${name}, which is not a key. Use fromContext<T>() or a key of runtime, and pass the value itself as { context }.`,
      );
    }
    if (name in Object.prototype) {
      throw new SetupError(
        `Tool "${toolName}" injects "${name}", which every object already has. Choose another name.`,
      );
    }
    const isRequired = key.isRequired === true;
    if (key.source === "host") host.push({ name, isRequired });
    else runtime.push({ name, from: key.name as RuntimeName, isRequired });
  }
  const hasSteps = runtime.some(({ from }) => from === "steps");
  return {
    host,
    runtime,
    hasSteps,
    nests: hasSteps || runtime.some(({ from }) => from === "tools" || from === "call"),
  };
}

/** Bound values come first, so a caller cannot override them. Each is read by name, so getters work. */
function lookUp(name: string, provided: readonly object[], context: object | undefined): unknown {
  for (const layer of provided) {
    const value = (layer as Values)[name];
    if (value !== undefined) return value;
  }
  return (context as Values | undefined)?.[name];
}

/** The host values that one tool declared, and no others. */
export function hostValues(
  toolName: string,
  injection: Injection,
  provided: readonly object[],
  context: object | undefined,
): Values {
  const values: Values = {};
  for (const { name, isRequired } of injection.host) {
    const value = lookUp(name, provided, context);
    if (value === undefined && isRequired) {
      throw new SetupError(
        `Tool "${toolName}" needs the context value "${name}". Pass it as { context: { ${name} } } or bind it with provide({ ${name} }).`,
      );
    }
    values[name] = value;
  }
  return values;
}

/** Every host value as one object, for middleware and `actor`. */
export function allValues(provided: readonly object[], context: object | undefined): Values {
  if (provided.length === 0) return (context ?? {}) as Values;
  const merged = {};
  for (const name of [...provided, context ?? {}].flatMap(readableNames)) {
    Object.defineProperty(merged, name, {
      get: () => lookUp(name, provided, context),
      enumerable: true,
      configurable: true,
    });
  }
  return merged;
}

function readableNames(layer: object | null): string[] {
  if (layer === null || layer === Object.prototype) return [];
  const own = Object.getOwnPropertyNames(layer).filter((name) => name !== "constructor");
  return [...own, ...readableNames(Object.getPrototypeOf(layer) as object | null)];
}
