import {
  type Attempt,
  type Caller,
  type Catalog,
  type CompiledTool,
  compileTool,
  type Entry,
  type Frame,
  type Inventory,
  inventory,
  lineageOf,
  requireInventory,
  runtime,
  type Runtime,
  type Steps,
  steps,
  type Toolbox,
  toolboxOf,
  type Values,
} from "../../core.js";
import { checkOptions, milliseconds, OBJECT, type Rules, wholeNumber } from "../../protocol/check-options.js";
import type { ObjectSchema } from "../../protocol/json.js";
import type { ToolSpec } from "../../protocol/spec.js";
import { describeRunCode, describeTools, fitIn } from "./description.js";
import { type CodeLimits, DEFAULT_LIMITS } from "./limits.js";
import { Script } from "./script.js";
import { workerClass } from "./thread.js";

/** The second argument of `codeMode`. */
export type CodeModeOptions = {
  limits?: Partial<CodeLimits>;
  /** Milliseconds that a script may take with all of its calls, or `Infinity`. Pauses do not count. The default is 10 minutes. */
  timeout?: number;
};

const RUN_CODE = "run_code";
const SEARCH_API = "search_api";
const MATCHES = 5;
const DEFAULT_TIMEOUT = 600_000;
/** How many callers' versions of the spec are kept. */
const KEPT_SPECS = 64;

const RULES: Rules = { limits: OBJECT, timeout: milliseconds(1, Infinity, "milliseconds, or Infinity") };
const LIMIT_RULES: Rules = {
  cpuMs: wholeNumber(1),
  memoryBytes: [
    (bytes) => Number.isInteger(bytes) && Number(bytes) >= 2 ** 20 && Number(bytes) <= 2 ** 30,
    "a whole number from 2 ** 20 (1 MB) to 2 ** 30 (1 GB)",
  ],
  calls: wholeNumber(0),
  valueChars: wholeNumber(1),
  logChars: wholeNumber(0),
  declarationChars: wholeNumber(0),
};

/**
 * Gives a toolbox whose tool `run_code` runs a model's script, which calls the tools of `box`. Use it when results are
 * too large for the model to read, or one task takes many calls. If the tools are too many to declare, it also has `search_api`.
 */
export function codeMode<Context>(box: Toolbox<Context>, options: CodeModeOptions = {}): Toolbox<Context> {
  const inner = requireInventory(box, "codeMode()");
  checkOptions("codeMode()", options, RULES);
  checkOptions('The "limits" of codeMode()', options.limits ?? {}, LIMIT_RULES);
  // Better now than at the first script.
  workerClass();
  const given = Object.entries(options.limits ?? {}).filter(([, value]) => value !== undefined);
  const limits = { ...DEFAULT_LIMITS, ...Object.fromEntries(given) };

  const enclosed = [...inner.entries.values()];
  const areDeclared = fitIn(limits.declarationChars, inner.listed.entries);
  const hasSearch = !areDeclared || inner.listed.entries.length < enclosed.length;
  const describe = (name: string, entries: readonly Entry[], caller?: Caller): string => {
    const declared = areDeclared ? entries.filter(({ tool }) => !tool.deferred) : [];
    return describeRunCode(declared, hasSearch ? name.replace(/run_code$/, SEARCH_API) : undefined, limits, caller);
  };
  const tools = [
    runCode(inner, limits, options.timeout ?? DEFAULT_TIMEOUT, describe),
    ...(hasSearch ? [searchApi(inner)] : []),
  ];

  const { actor, needsActor, actorValues, provided } = inner;
  const origin = { actor, needsActor, provided: [...actorValues, ...provided] };
  // The middleware of `box` was written for its own tools, so it wraps the script's calls and not the script.
  const surroundings = { ...inner.surroundings, provided: actorValues, middleware: [] };
  // Its rules and quotas were too, and `onlyNests` keeps them from refusing a script or a search.
  const entries = tools.map((tool) => ({
    ...surroundings,
    tool: { ...tool, origin, onlyNests: true as const },
    spec: tool.spec,
    enclosed,
  }));
  return toolboxOf(inventory(entries, inner)) as unknown as Toolbox<Context>;
}

type Describe = (name: string, entries: readonly Entry[], caller?: Caller) => string;

function runCode(inner: Inventory, limits: CodeLimits, timeout: number, describe: Describe): CompiledTool {
  const all = [...inner.entries.values()];
  const tool = compileTool({
    name: RUN_CODE,
    // Wherever no caller is known, this names no tool that might be hidden from one.
    description: describe(
      RUN_CODE,
      all.filter(({ tool }) => !tool.enabled),
    ),
    effect: all.every(({ tool }) => tool.effect === "read") ? "read" : "write",
    input: inputOf("code", "The body of an async function, in JavaScript or TypeScript. End it with `return`."),
    inject: { steps, call: runtime.call },
    timeout,
    execute(input, injected) {
      const { code } = input as { code: string };
      const attempt = attemptOf(injected);
      return new Script(code, attempt, catalogBelow(attempt.frame, inner), limits).run(injected.steps as Steps);
    },
  });

  // Callers who see the same tools get the same object, on which wires cache their work.
  const specs = new Map<string, ToolSpec>();
  const specFor = ({ spec, enclosed = [] }: Entry, caller?: Caller): ToolSpec => {
    const description = describe(spec.name, enclosed, caller);
    const key = `${spec.name} ${description}`;
    if (!specs.has(key) && specs.size >= KEPT_SPECS) specs.clear();
    if (!specs.has(key)) specs.set(key, Object.freeze({ ...spec, description }));
    return specs.get(key) as ToolSpec;
  };
  return { ...tool, specFor };
}

function searchApi(inner: Inventory): CompiledTool {
  return compileTool({
    name: SEARCH_API,
    description: "Find the tools that a script can call. It gives their declarations in TypeScript.",
    effect: "read",
    input: inputOf("query", "What the tool should do, in a few words, or its name."),
    inject: { call: runtime.call },
    // A cut would fall in the middle of a declaration.
    maxOutput: 200_000,
    async execute(input, injected) {
      const { query } = input as { query: string };
      const { frame } = attemptOf(injected);
      const catalog = catalogBelow(frame, inner);
      const found = await catalog.search(query, frame.context, MATCHES);
      const entries = found.map(({ name }) => catalog.entries.get(name) as Entry);
      return entries.length > 0 ? describeTools(entries, frame) : "No tool matches. Try other words.";
    },
  });
}

function inputOf(name: string, description: string): ObjectSchema {
  return {
    type: "object",
    properties: { [name]: { type: "string", description } },
    required: [name],
    additionalProperties: false,
  };
}

function attemptOf({ call }: Values): Attempt {
  return lineageOf({ parent: call as Runtime["call"] }).above as Attempt;
}

const inventories = new WeakMap<readonly Entry[], Inventory>();

/** The enclosed tools as a toolbox, with the store, cache, actor and bound values of the one that the call came through. */
function catalogBelow({ catalog, entry: { enclosed = [] } }: Frame, inner: Inventory): Catalog {
  const below = inventories.get(enclosed) ?? { ...inventory(enclosed, inner), searchIndex: () => inner.searchIndex() };
  inventories.set(enclosed, below);
  const { provided, actorValues, actor, store, cache, bus } = catalog as Catalog;
  return { ...below, provided, actorValues, actor, store, cache, bus };
}
