import type { CompiledTool } from "../pipeline/frame.js";
import { checkOptionNames } from "../protocol/check-options.js";
import { SetupError } from "../protocol/errors.js";
import { DEFINITION_FIELDS } from "./check-definition.js";
import { compileTool, type LooseDefinition } from "./compile.js";

/** What a tool is and does, as opposed to how it behaves. */
const FIXED = ["input", "jsonSchema", "output", "inject", "execute"];
const IN_SPEC = ["name", "description", "effect", "tags", "extras"] as const;
const POLICIES = {
  handleToolError: ["tool_error"],
  handleValidationError: ["invalid_arguments", "truncated_arguments"],
  handleUnexpectedError: ["unexpected_error", "outcome_unknown"],
} as const;

/** `tool.with(options)`. It works on the compiled form, so that imported and queued tools and agents can be copied too. */
export function withOptions(tool: CompiledTool, given: Partial<LooseDefinition>): CompiledTool {
  const { spec, effect, retry, cache, remote, waitsFor } = tool;
  const owner = `with() of tool "${spec.name}"`;
  checkOptionNames(
    owner,
    given,
    ["name", ...DEFINITION_FIELDS].filter((field) => !FIXED.includes(field)),
  );
  // An undefined option must not switch off an approval.
  const options: Partial<LooseDefinition> = Object.fromEntries(
    Object.entries(given).filter(([, value]) => value !== undefined),
  );
  const elsewhere = remote
    ? ["name", "effect", "toModel", "retry", "cache", "lock"]
    : waitsFor
      ? ["retry", "cache", "lock"]
      : [];
  const unusable = elsewhere.find((field) => field in options);
  if (unusable)
    throw new SetupError(
      `${owner} cannot change "${unusable}", because the tool runs in another process. Change it there.`,
    );

  // Compiling the options on their own checks them, also against the effect that the tool has or is given.
  const changed = compileTool({ name: spec.name, effect, retry, cache, ...options, execute() {} }, true);
  const pick = (from: object, fields: readonly string[]): object =>
    Object.fromEntries(
      fields.filter((field) => field in options && field in from).map((field) => [field, Reflect.get(from, field)]),
    );
  const codes = Object.entries(POLICIES).flatMap(([field, each]) => (field in options ? each : []));
  const examples = options.examples?.map((example) => tool.reader.toArguments(example));
  const canReenter = tool.injection.hasSteps || waitsFor !== undefined || (tool.origin !== undefined && !remote);
  return {
    ...tool,
    ...pick(changed, Object.keys(options)),
    spec: Object.freeze({ ...spec, ...pick(changed.spec, IN_SPEC), ...(examples && { examples }) }),
    once: options.effect ? options.effect === "write" && !canReenter : tool.once,
    policies: { ...tool.policies, ...Object.fromEntries(codes.map((code) => [code, changed.policies[code]])) },
  };
}
