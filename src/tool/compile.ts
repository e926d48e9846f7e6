import { argumentReader } from "../arguments/reader.js";
import { planInjection, type Values } from "../context/injection.js";
import type { Injections } from "../context/keys.js";
import type { CompiledTool } from "../pipeline/frame.js";
import type { ApprovalRule, ErrorPolicy } from "../pipeline/rules.js";
import type { ToolSpec } from "../protocol/spec.js";
import { outputChecker } from "../schema/output.js";
import { checkDefinition } from "./check-definition.js";
import type { ToolOptions } from "./definition.js";

const DEFAULT_TIMEOUT = 120_000;

/** A symbol, since it is no field that users can give. */
export const AS_RECEIVED = Symbol("as received");

/** A definition whose types the compiler has already checked. */
export type LooseDefinition = ToolOptions<unknown, unknown, Values, Values> & {
  name: string;
  description?: string;
  input?: unknown;
  jsonSchema?: unknown;
  output?: unknown;
  inject?: Injections;
  execute: (input: unknown, injected: Values) => unknown;
  [AS_RECEIVED]?: CompiledTool["asReceived"];
};

/** Does all the work that need not be done again for each call. */
export function compileTool(definition: LooseDefinition, isImported = false): CompiledTool {
  checkDefinition(definition, { isImported });
  const { name, description = "", effect = "write", approval, retry, cache, examples, tags, extras } = definition;
  // A definition may be an instance, whose methods need their `this`.
  const bound = <Field>(field: Field): Field =>
    typeof field === "function" ? (field.bind(definition) as Field) : field;
  const policy = (field: ErrorPolicy<never> | undefined): ErrorPolicy<unknown> =>
    bound(field ?? true) as ErrorPolicy<unknown>;

  const reader = argumentReader(definition);
  const output = definition.output === undefined ? undefined : outputChecker(name, definition.output);
  const spec: ToolSpec = {
    name,
    description,
    inputSchema: reader.inputSchema,
    effect,
    ...(output?.outputSchema && { outputSchema: output.outputSchema }),
    ...(examples && { examples: examples.map((example) => reader.toArguments(example)) }),
    ...(tags && { tags: Object.freeze([...tags]) }),
    ...(extras && { extras }),
  };
  const injection = planInjection(name, definition.inject ?? {});
  return {
    spec: Object.freeze(spec),
    effect,
    once: effect === "write" && !injection.hasSteps,
    reader,
    output,
    injection,
    execute: bound(definition.execute),
    toModel: bound(definition.toModel),
    toUi: bound(definition.toUi),
    approval: ruleOf(bound(approval)),
    lock: bound(definition.lock),
    enabled: bound(definition.enabled),
    instructions: bound(definition.instructions),
    timeout: definition.timeout ?? DEFAULT_TIMEOUT,
    retry: retry && { attempts: retry.attempts, delay: retry.delay ?? 0 },
    cache: cache && { ttl: cache.ttl },
    policies: {
      tool_error: policy(definition.handleToolError),
      invalid_arguments: policy(definition.handleValidationError),
      truncated_arguments: policy(definition.handleValidationError),
      unexpected_error: policy(definition.handleUnexpectedError),
      outcome_unknown: policy(definition.handleUnexpectedError),
    },
    returnDirect: definition.returnDirect ?? false,
    untrusted: definition.untrusted ?? false,
    asReceived: definition[AS_RECEIVED],
    deferred: definition.deferred ?? false,
    metadata: definition.metadata,
    onEvent: bound(definition.onEvent),
    maxOutput: definition.maxOutput,
  };
}

function ruleOf(approval: LooseDefinition["approval"]): ApprovalRule | undefined {
  if (!approval) return undefined;
  if (typeof approval !== "object") return { when: approval === true ? () => true : approval };
  const { when = true, ...request } = approval;
  return when ? ({ ...request, ...ruleOf(when), outlivesExpiry: true } as ApprovalRule) : undefined;
}
