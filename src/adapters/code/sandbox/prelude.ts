import type { Answer } from "../messages.js";

/** The thread's side of the sandbox. Only strings cross, so a script never holds an object of the host's. */
export type Outside = {
  call(name: string, input: string): void;
  log(line: string): void;
  returned(json: string | undefined): void;
  threw(text: string, stack: string): void;
};

export type Inside = {
  /** `names` is a list in JSON, which few scripts need to have parsed. */
  run(script: () => Promise<unknown>, seed: number[], names: string): void;
  settle(id: number, kind: Answer["kind"], text: string, code: string | undefined): void;
  show(value: unknown): string;
};

/**
 * Gives a script its `tools`, `console` and `Math.random`. This function is turned into text and run inside QuickJS, so
 * it can use nothing from outside its body. No limit is kept here, where a script could tamper with it.
 */
export function prelude(outside: Outside): Inside {
  type Waiting = { call: string; error: Error; resolve: (value: unknown) => void; reject: (error: unknown) => void };
  const { parse, stringify } = JSON;
  const waiting: (Waiting | undefined)[] = [];
  const callsInDoubt = new Set<string>();
  let toolNames = "[]";

  /** JSON would show these as `{}`, or refuse them. */
  function plain(_key: string, value: unknown): unknown {
    if (typeof value === "bigint") return String(value);
    if (typeof value !== "object") return value;
    if (value instanceof Map || value instanceof Set) return [...value];
    if (value instanceof Promise) throw new TypeError("A promise stands where a value should. Await it first.");
    if (!(value instanceof Error)) return value;
    return { name: value.name, message: value.message, code: Reflect.get(value, "code") };
  }

  /** JSON would make `null` of `NaN`, and an amount that is `null` may mean "all of it". */
  function exact(key: string, value: unknown): unknown {
    if (typeof value !== "number" || Number.isFinite(value)) return plain(key, value);
    throw new TypeError(`The input ${stringify(key)} is ${value}, so the call was not made.`);
  }

  function show(value: unknown): string {
    try {
      if (value instanceof Error) return `${Reflect.get(value, "code") ?? value.name}: ${value.message}`;
      return typeof value === "object" ? stringify(value, plain) : String(value as string);
    } catch {
      return Object.prototype.toString.call(value);
    }
  }

  function call(name: string, inputs: unknown[]): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const input = stringify(inputs[0] ?? {}, exact) as string | undefined;
      if (inputs.length > 1 || input === undefined)
        throw new TypeError(`tools.${name}() takes one object, which holds all of its input.`);
      // Made now, while its stack names the line of the call.
      const error = new Error();
      const mine = { call: `${name} ${input}`, error, resolve, reject };
      // A loop that tries again after any error must not make a payment twice.
      if (callsInDoubt.has(mine.call)) {
        const message = `The same call to "${name}" may have taken effect already, so it was not made again.`;
        throw Object.assign(error, { code: "outcome_unknown", message });
      }
      outside.call(name, input);
      waiting.push(mine);
    });
  }

  function settle(id: number, kind: Answer["kind"], text: string, code: string | undefined): void {
    const { call, error, resolve, reject } = waiting[id] as Waiting;
    waiting[id] = undefined;
    if (code === "outcome_unknown") callsInDoubt.add(call);
    if (kind === "error") reject(Object.assign(error, { code, message: text }));
    else resolve(kind === "json" ? parsedOrAsItIs(text) : kind === "string" ? text : undefined);
  }

  function parsedOrAsItIs(text: string): unknown {
    try {
      return parse(text);
    } catch (thrown) {
      if (thrown instanceof SyntaxError) return text;
      throw thrown;
    }
  }

  /** Marsaglia's xorshift128. QuickJS's own generator cannot be given a seed. */
  function randomFrom([x = 0, y = 0, z = 0, w = 0]: number[]): () => number {
    return () => {
      const t = x ^ (x << 11);
      [x, y, z, w] = [y, z, w, w ^ (w >>> 19) ^ t ^ (t >>> 8)];
      return (w >>> 0) / 2 ** 32;
    };
  }

  async function run(script: () => Promise<unknown>, seed: number[], names: string): Promise<void> {
    toolNames = names;
    Math.random = randomFrom(seed);
    try {
      outside.returned(stringify(await script(), plain));
    } catch (thrown) {
      outside.threw(show(thrown), thrown instanceof Error ? String(thrown.stack) : "");
    }
  }

  // Any name can be called, so the host answers a wrong one as it would a model. Only JavaScript itself asks for these two.
  const isTool = (name: string | symbol): name is string =>
    typeof name === "string" && name !== "then" && name !== "toJSON";
  const ownKeys = (): string[] => parse(toolNames) as string[];
  const has = (_target: object, name: string | symbol): boolean => isTool(name) && toolNames.includes(stringify(name));
  const get = (_target: object, name: string | symbol): unknown =>
    isTool(name) ? (...inputs: unknown[]) => call(name, inputs) : undefined;
  const getOwnPropertyDescriptor = (target: object, name: string | symbol): PropertyDescriptor | undefined =>
    has(target, name) ? { value: get(target, name), enumerable: true, configurable: true } : undefined;

  const log = (...values: unknown[]): void => outside.log(values.map(show).join(" "));
  const assert = (holds: unknown, ...values: unknown[]): void =>
    holds ? undefined : log("Assertion failed.", ...values);
  const console: Record<string, unknown> = { assert };
  for (const method of ["log", "info", "warn", "error", "debug", "table", "dir", "trace", "group"])
    console[method] = log;
  // A script must not fail halfway through its writes for want of these.
  for (const method of ["groupEnd", "time", "timeEnd", "count", "clear"]) console[method] = () => {};

  Object.assign(globalThis, { tools: new Proxy({}, { get, has, ownKeys, getOwnPropertyDescriptor }), console });
  return { run: (script, seed, names) => void run(script, seed, names), settle, show };
}
