import type { Checked, OutputChecker } from "../protocol/arguments.js";
import { isThenable } from "../protocol/awaitable.js";
import type { JsonSchema } from "../protocol/json.js";
import type { StandardResult } from "../protocol/standard-schema.js";
import { checkedSchema } from "./check-schema.js";
import { describe, pathOf, standardOf } from "./standard.js";

const LISTED_ISSUES = 20;

export function outputChecker(name: string, output: unknown): OutputChecker {
  const standard = standardOf(output);
  if (!standard) return plainChecker(name, output);
  let outputSchema;
  try {
    outputSchema = describe(standard, "output");
  } catch {
    // A transform's result has no JSON Schema, and can still be checked.
  }
  return {
    outputSchema,
    check(value) {
      const result = standard.validate(value);
      return isThenable(result) ? Promise.resolve(result).then(checked) : checked(result);
    },
  };
}

/** The JSON Schema of what may be given to this schema, if its library can say. */
export function answerSchemaOf(name: string, schema: unknown): JsonSchema | undefined {
  const standard = standardOf(schema);
  if (!standard) return checkedSchema(name, "output", schema);
  try {
    return describe(standard, "input");
  } catch {
    // The schema's own code still checks the answer when its call is resumed.
    return undefined;
  }
}

function plainChecker(name: string, output: unknown): OutputChecker {
  const outputSchema = checkedSchema(name, "output", output);
  let validate: ((value: unknown) => StandardResult<unknown>) | undefined;
  const check: OutputChecker["check"] = (value) => {
    if (!validate) {
      return import("./plain-validator.js").then(({ plainValidator }) => {
        validate ??= plainValidator(outputSchema);
        return check(value);
      });
    }
    let json: unknown;
    try {
      // JSON Schema speaks of the written form, in which a Date is a string and an undefined member is absent.
      json = JSON.parse(JSON.stringify(value) ?? "null");
    } catch {
      return { ok: false, issues: [{ path: "", message: "cannot be written as JSON" }] };
    }
    const result = validate(json);
    return result.issues ? checked(result) : { ok: true, value };
  };
  return { outputSchema, check };
}

function checked(result: StandardResult<unknown>): Checked {
  if (!result.issues) return { ok: true, value: result.value };
  // A library's message may quote the value, which may be a secret. Its `expected` speaks only of the schema.
  const issues = Array.from(result.issues)
    .slice(0, LISTED_ISSUES)
    .map((issue) => {
      const { expected } = issue as { expected?: unknown };
      return {
        path: pathOf(issue),
        message: typeof expected === "string" ? `expected ${expected}` : "does not fit the output schema",
      };
    });
  return { ok: false, issues };
}
