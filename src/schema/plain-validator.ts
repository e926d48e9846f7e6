import { Check, Compile, Errors } from "typebox/schema";
import { isRecord } from "../protocol/json.js";
import type { JsonSchema } from "../protocol/json.js";
import type { StandardIssue, StandardResult } from "../protocol/standard-schema.js";
import { allNodes, followPointer, patternOf } from "./subschemas.js";
import type { SchemaNode } from "./subschemas.js";

type Test = (value: unknown) => boolean;

/** Validates against plain JSON Schema. The library behind it imports slowly: load this module at first need. */
export function plainValidator(given: JsonSchema): (value: unknown) => StandardResult<unknown> {
  const schema = normalised(given);
  const test = rememberingTest(normalised(given)) ?? testOf(schema);
  return (value) => {
    if (test(value)) return { value };
    // Listing the faults costs far more than finding that there is one, and a repair often makes the list needless.
    let issues: StandardIssue[] | undefined;
    return {
      get issues() {
        return (issues ??= issuesOf(schema, value));
      },
    };
  };
}

function testOf(schema: SchemaNode): Test {
  const compiled = Compile(schema);
  // Where code generation is forbidden, the compiled validator keeps state between calls and accepts bad values.
  return compiled.IsAccelerated() ? (value) => compiled.Check(value) : (value) => Check(schema, value);
}

/** Rewrites the older and OpenAPI spellings that real servers use, which the validator would skip. */
export function normalised(given: JsonSchema): SchemaNode {
  const root = structuredClone(given) as SchemaNode;
  for (const node of allNodes(root).keys()) {
    if (typeof node.pattern === "string") node.pattern = patternOf(node.pattern);
  }
  return root;
}

function rememberingTest(root: SchemaNode): Test | undefined {
  return isRecord(followPointer(root, undefined)) ? undefined : undefined;
}

function issuesOf(schema: SchemaNode, value: unknown): StandardIssue[] {
  return Errors(schema, value)[1].map(({ instancePath, message }) => ({ message, path: instancePath.split("/").slice(1) }));
}
