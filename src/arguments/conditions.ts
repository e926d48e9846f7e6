import { isRecord } from "../protocol/json.js";
import type { Branch, Shape } from "../schema/branch.js";
import type { SchemaNode } from "../schema/subschemas.js";
import { fitScalar } from "./fit-scalar.js";
import { isContainer, Numeral } from "./numeral.js";
import { CLEAN } from "./verdict.js";

/**
 * A branch joined with the `then` or `else` that applies to this object. Only a condition on tags is decided here, and
 * only when the tags need no repair themselves. Any other is left to the validator.
 */
export function withConditions(branch: Branch, value: Record<string, unknown>): Shape | undefined {
  for (const part of branch.conditions) {
    const condition = part.if;
    if (!hasOnly(condition, ["properties", "required"])) continue;
    const tags = Object.entries(condition.properties ?? {});
    const required = (condition.required ?? []) as string[];
    const sent = [...tags.map(([key]) => key), ...required].filter((key) => Object.hasOwn(value, key));
    const settled = (key: string): boolean =>
      !isContainer(value[key]) &&
      !(value[key] instanceof Numeral) &&
      fitScalar(branch.slot(key).shape, value[key]) === CLEAN;
    if (!sent.every(settled) || !tags.every(([, tag]) => hasOnly(tag, ["const"]) || hasOnly(tag, ["enum"]))) continue;
    const matches = ([key, tag]: [string, SchemaNode]): boolean =>
      !sent.includes(key) ||
      ("const" in tag ? tag.const === value[key] : ((tag.enum as unknown[] | undefined)?.includes(value[key]) ?? true));
    return branch.given(
      part,
      required.every((key) => sent.includes(key)) && (tags as [string, SchemaNode][]).every(matches),
    );
  }
  return undefined;
}

function hasOnly(node: unknown, keywords: readonly string[]): node is SchemaNode {
  return isRecord(node) && Object.keys(node).every((keyword) => keywords.includes(keyword));
}
