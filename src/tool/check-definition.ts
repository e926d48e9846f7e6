import {
  ANY,
  checkOptions,
  checkValues,
  EXPIRES_IN,
  FLAG,
  FUNCTION,
  OBJECT,
  oneOf,
  type Rule,
  TEXT,
} from "../protocol/check-options.js";
import { SetupError } from "../protocol/errors.js";
import { isRecord } from "../protocol/json.js";
import { misspellingOf } from "../protocol/nearest.js";
import type { ToolDefinition } from "./definition.js";

const isFunction = (value: unknown): boolean => typeof value === "function";
const isPositive = (value: unknown): boolean => typeof value === "number" && value > 0;
const isCount = (value: unknown): boolean => Number.isInteger(value) && isPositive(value);
const isDelay = (value: unknown): boolean => value === undefined || (Number.isFinite(value) && (value as number) >= 0);

const TEXT_OR_FUNCTION: Rule = [(value) => typeof value === "string" || isFunction(value), "a string or a function"];
const CONDITION: Rule = [(value) => typeof value === "boolean" || isFunction(value), "true, false or a function"];
const APPROVAL_RULES = {
  when: CONDITION,
  from: oneOf("reviewer", "caller"),
  expiresIn: EXPIRES_IN,
  message: TEXT_OR_FUNCTION,
};
const POLICY: Rule = [
  (value) => ["boolean", "string", "function"].includes(typeof value),
  "true, false, a string or a function",
];

const RULES: Record<Exclude<keyof ToolDefinition, "name">, Rule> = {
  description: TEXT,
  input: ANY,
  jsonSchema: ANY,
  output: ANY,
  inject: OBJECT,
  execute: FUNCTION,
  toModel: FUNCTION,
  toUi: FUNCTION,
  effect: oneOf("read", "idempotent", "write"),
  approval: [
    (value) => CONDITION[0](value) || isRecord(value),
    "true, false, a function or { when, from, expiresIn, message }",
  ],
  timeout: [isPositive, "a positive number of milliseconds, or Infinity"],
  retry: [
    (value) => isRecord(value) && isCount(value.attempts) && isDelay(value.delay),
    "{ attempts: 1 or more, delay?: milliseconds }",
  ],
  cache: [(value) => isRecord(value) && isPositive(value.ttl), "{ ttl: a positive number of milliseconds }"],
  lock: FUNCTION,
  enabled: FUNCTION,
  instructions: TEXT_OR_FUNCTION,
  handleToolError: POLICY,
  handleValidationError: POLICY,
  handleUnexpectedError: POLICY,
  returnDirect: FLAG,
  deferred: FLAG,
  untrusted: FLAG,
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

  checkValues(`Tool "${name}"`, definition, RULES);
  if (isRecord(definition.approval))
    checkOptions(`The "approval" of tool "${name}"`, definition.approval, APPROVAL_RULES);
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
  return FOREIGN_FIELDS.get(field) ?? misspellingOf(field, Object.keys(RULES));
}
