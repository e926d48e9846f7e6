import { Check, Compile, Errors } from "typebox/schema";
import { canonicalJson } from "../protocol/canonical-json.js";
import { isRecord } from "../protocol/json.js";
import type { JsonSchema } from "../protocol/json.js";
import type { Issue } from "../protocol/result.js";
import type { StandardIssue, StandardResult } from "../protocol/standard-schema.js";
import { modernised } from "./modernise.js";
import { referenceTargets } from "./references.js";
import { pathOf } from "./standard.js";
import { allNodes, memberAt, patternOf, stepsOf } from "./subschemas.js";
import type { SchemaNode } from "./subschemas.js";

type Test = (value: unknown) => boolean;
type Answers = Map<unknown, Map<unknown, boolean>>;

const TARGET = Symbol("target");
const LISTED_ISSUES = 24;

/** Validates against plain JSON Schema. The library behind it imports slowly: load this module at first need. */
export function plainValidator(given: JsonSchema): (value: unknown) => StandardResult<unknown> {
  const schema = modernised(given);
  const nodes = [...allNodes(schema).keys()];
  const answers: Answers = new Map();
  rememberReferences(schema, nodes, answers);
  // Drafts since 2019 say that a format only describes. Elsewhere it is the validator's choice, and we enforce it.
  const formatsDescribe = nodes.some(({ $schema }) => typeof $schema === "string" && $schema.includes("/draft/20"));
  for (const node of nodes) {
    if (formatsDescribe) delete node.format;
    if (typeof node.pattern === "string") node.pattern = patternOf(node.pattern);
    if (node.uniqueItems !== true) continue;
    // The library's own check takes quadratic time to list repeats.
    delete node.uniqueItems;
    const distinct: Test = (value) => !Array.isArray(value) || new Set(value.map(canonicalJson)).size === value.length;
    refine(node, distinct, () => "expected no repeated items");
  }
  // The library looks fields up with `in`, and would find `toString` in every object.
  const inherits = nodes.some(({ properties, required }) =>
    [Object.keys(properties ?? {}), required ?? []].flat().some((key) => (key as string) in {}),
  );
  const test = testOf(schema);
  const ask = <Answer>(question: (value: unknown) => Answer, value: unknown): Answer => {
    const answer = question(inherits ? withoutPrototypes(value) : value);
    if (answers.size > 0) answers.clear();
    return answer;
  };
  return (value) => {
    if (ask(test, value)) return { value };
    // Listing the faults costs far more than finding that there is one, and a repair often makes the list needless.
    let issues: StandardIssue[] | undefined;
    return {
      get issues() {
        return (issues ??= ask((asked) => issuesOf(schema, asked), value));
      },
    };
  };
}

function testOf(schema: SchemaNode): Test {
  const compiled = Compile(schema);
  // Where code generation is forbidden, the compiled validator keeps state between calls and accepts bad values.
  return compiled.IsAccelerated() ? (value) => compiled.Check(value) : (value) => Check(schema, value);
}

function refine(node: SchemaNode, check: Test, error: (value: unknown) => string): void {
  node["~refine"] = [...((node["~refine"] as unknown[] | undefined) ?? []), { check, error }];
}

/**
 * Each branch of a union checks a referenced schema again, which doubles the work at every level of a recursive one.
 * This has each pair of schema and value checked once, wherever a reference's answer depends on nothing else.
 */
function rememberReferences(root: SchemaNode, nodes: readonly SchemaNode[], answers: Answers): void {
  const uses = (keywords: RegExp): boolean => nodes.some((node) => Object.keys(node).some((key) => keywords.test(key)));
  if (!uses(/^\$ref$/) || !uses(/^((all|any|one)Of|if)$/) || uses(/^(unevaluated|\$dynamicRef|\$recursiveRef)/)) return;
  const targets = referenceTargets(root);
  if (nodes.some((node) => node.$ref !== undefined && !targets.has(node))) return;
  const tests = new Map<unknown, Test>();
  for (const [node, found] of targets) {
    const target = found as SchemaNode;
    const check: Test = (value) => {
      if (!tests.has(target)) tests.set(target, testOf(target));
      if (!answers.has(target)) answers.set(target, new Map());
      const answer = answers.get(target)?.get(value) ?? tests.get(target)?.(value) === true;
      answers.get(target)?.set(value, answer);
      return answer;
    };
    delete node.$ref;
    refine(node, check, () => "does not fit its schema");
    Object.defineProperty(node, TARGET, { value: target });
  }
}

function issuesOf(root: SchemaNode, whole: unknown): StandardIssue[] {
  const issues: StandardIssue[] = [];
  let visits = 0;
  const list = (schema: SchemaNode, value: unknown, above: readonly string[]): void => {
    for (const { keyword, instancePath, schemaPath, message, params } of Errors(schema, value)[1]) {
      const path = [...above, ...stepsOf(instancePath)];
      const { unevaluatedProperties: unknown = [] } = params as { unevaluatedProperties?: string[] };
      for (const key of unknown.slice(0, LISTED_ISSUES))
        issues.push({ message: "unknown field; leave it out", path: [...path, key] });
      if (unknown.length > 0) continue;
      const target =
        keyword === "~refine" &&
        (memberAt(schema, stepsOf(schemaPath)) as Record<symbol, SchemaNode> | undefined)?.[TARGET];
      if (target && issues.length < LISTED_ISSUES && visits++ < 200)
        list(target, memberAt(value, stepsOf(instancePath)), path);
      // Most complaints from inside a union are about branches that were never meant.
      else if (keyword === "format" || !/\/(any|one)Of\/\d/.test(schemaPath)) issues.push({ message, path });
    }
  };
  list(root, whole, []);
  return issues.length > 0 ? issues : [{ message: "does not fit the schema" }];
}

function withoutPrototypes(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutPrototypes);
  if (!isRecord(value)) return value;
  return Object.setPrototypeOf(
    Object.fromEntries(Object.entries(value).map(([key, member]) => [key, withoutPrototypes(member)])),
    null,
  );
}

/** What is wrong with one value, for a schema that is used once. */
export function issuesUnder(schema: JsonSchema, value: unknown): Issue[] {
  return Array.from(plainValidator(schema)(value).issues ?? [], (issue) => ({
    path: pathOf(issue),
    message: issue.message,
  }));
}
