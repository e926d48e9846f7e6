import { distance } from "fastest-levenshtein";
import { SetupError } from "../protocol/errors.js";
import { isRecord } from "../protocol/json.js";
import type { ToolDefinition } from "./definition.js";

type Rule = readonly [holds: (value: unknown) => boolean, expected: string];

const isFunction = (value: unknown): boolean => typeof value === "function";
const isPositive = (value: unknown): boolean => typeof value === "number" && value > 0;
const isCount = (value: unknown): boolean => Number.isInteger(value) && isPositive(value);
const isDelay = (value: unknown): boolean => value === undefined || (Number.isFinite(value) && (value as number) >= 0);

const FUNCTION: Rule = [isFunction, "a function"];
const FLAG: Rule = [(value) => typeof value === "boolean", "true or false"];
const OBJECT: Rule = [isRecord, "an object"];
const SCHEMA: Rule = [() => true, "a schema"];
const POLICY: Rule = [
  (value) => ["boolean", "string", "function"].includes(typeof value),
  "true, false, a string or a function",
];

const RULES: Record<Exclude<keyof ToolDefinition, "name">, Rule> = {
  description: [(value) => typeof value === "string", "a string"],
  input: SCHEMA,
  jsonSchema: SCHEMA,
  output: SCHEMA,
  inject: OBJECT,
  execute: FUNCTION,
  toModel: FUNCTION,
  effect: [
    (value) => value === "read" || value === "idempotent" || value === "write",
    '"read", "idempotent" or "write"',
  ],
  approval: [(value) => typeof value === "boolean" || isFunction(value), "true, false or a function"],
  timeout: [isPositive, "a positive number of milliseconds, or Infinity"],
  retry: [
    (value) => isRecord(value) && isCount(value.attempts) && isDelay(value.delay),
    "{ attempts: 1 or more, delay?: milliseconds }",
  ],
  cache: [(value) => isRecord(value) && isPositive(value.ttl), "{ ttl: a positive number of milliseconds }"],
  lock: FUNCTION,
  enabled: FUNCTION,
  instructions: [(value) => typeof value === "string" || isFunction(value), "a string or a function"],
  handleToolError: POLICY,
  handleValidationError: POLICY,
  handleUnexpectedError: POLICY,
  returnDirect: FLAG,
  deferred: FLAG,
  examples: [Array.isArray, "a list of inputs"],
  tags: [(value) => Array.isArray(value) && value.every((tag) => typeof tag === "string"), "a list of strings"],
  metadata: OBJECT,
  onEvent: FUNCTION,
  extras: OBJECT,
  maxOutput: [(value) => isCount(value) || value === Infinity, "a positive whole number, or Infinity"],
};

export const DEFINITION_FIELDS: readonly string[] = Object.keys(RULES);

/** Other libraries' names for our fields. Ignoring one would drop a schema or an approval in silence. */
const FOREIGN_FIELDS = new Map([
  ["inputSchema", "input"],
  ["parameters", "input"],
  ["schema", "input"],
  ["outputSchema", "output"],
  ["needsApproval", "approval"],
  ["requireApproval", "approval"],
  ["toModelOutput", "toModel"],
]);

export function checkDefinition(definition: unknown, { isImported }: { isImported: boolean }): void {
  if (!isRecord(definition)) throw new SetupError("tool() takes a definition: { name, description, input, execute }.");
  const { name, description, execute, effect = "write", retry, cache } = definition;
  if (typeof name !== "string" || name.trim() === "")
    throw new SetupError('A tool needs a "name": a non-empty string.');
  const refuse = (fault: string): never => {
    throw new SetupError(`Tool "${name}" ${fault}`);
  };

  for (const [field, [holds, expected]] of Object.entries(RULES)) {
    if (definition[field] !== undefined && !holds(definition[field]))
      refuse(`has an invalid "${field}". Give ${expected}.`);
  }
  // An instance keeps state of its own beside the fields, so only a plain object can be told to have a stray one.
  if (Object.getPrototypeOf(definition) === Object.prototype) {
    for (const field of Object.keys(definition)) {
      const meant = field === "name" || field in RULES ? undefined : fieldMeantBy(field);
      if (meant && definition[meant] === undefined) refuse(`has "${field}", which is not a field. Write "${meant}".`);
    }
  }
  if (!isImported && !(description as string | undefined)?.trim())
    refuse("needs a description. Say what it does and when to use it.");
  if (!execute) refuse('needs an "execute" function.');
  if (retry && effect === "write")
    refuse(
      'is a write, so it cannot have "retry". If running it twice is harmless, set effect: "idempotent" or "read".',
    );
  if (cache && effect !== "read") refuse('has "cache", which is only for reads. Set effect: "read", or remove it.');
}

function fieldMeantBy(field: string): string | undefined {
  return (
    FOREIGN_FIELDS.get(field) ??
    Object.keys(RULES).find((known) => distance(known.toLowerCase(), field.toLowerCase()) <= 1)
  );
}
