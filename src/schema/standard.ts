import { pointerTo } from "../protocol/json.js";
import type { StandardIssue, StandardSchema } from "../protocol/standard-schema.js";
import type { SchemaNode } from "./subschemas.js";

export type Standard = StandardSchema["~standard"] & {
  readonly jsonSchema?: Record<"input" | "output", (options: object) => SchemaNode>;
};

/** The Standard Schema side of a library's schema, or undefined for anything else. */
export function standardOf(schema: unknown): Standard | undefined {
  const standard = (schema as Partial<StandardSchema> | null | undefined)?.["~standard"];
  return typeof standard?.validate === "function" ? standard : undefined;
}

/** The library's own JSON Schema, if it can give one. Throws what the library throws. */
export function describe(standard: Standard, side: "input" | "output"): SchemaNode | undefined {
  const convert = (libraryOptions?: object): SchemaNode | undefined => {
    const described = standard.jsonSchema?.[side]({ target: "draft-2020-12", libraryOptions });
    if (!described) return undefined;
    const { $schema: _dialect, ...schema } = described;
    return schema;
  };
  try {
    return convert();
  } catch (error) {
    // Valibot throws for steps such as trim() and check(), which the model need not see and validation still applies.
    if (standard.vendor === "valibot" && /" action /.test(String(error))) return convert({ errorMode: "ignore" });
    throw error;
  }
}

export function keysOf(issue: StandardIssue): PropertyKey[] {
  return Array.from(issue.path ?? [], (step) => (typeof step === "object" ? step.key : step));
}

export function pathOf(issue: StandardIssue): string {
  return keysOf(issue).reduce<string>(pointerTo, "");
}
