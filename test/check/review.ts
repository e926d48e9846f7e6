import { tool, toolbox } from "toolhaft";
import { type Finding, type ReviewOptions, reviewTools } from "../../src/cli/check/review.js";
import { requireInventory } from "../../src/toolbox/inventory.js";

type Member = Parameters<typeof toolbox>[0][number];

export const TEXT = { type: "string", description: "As printed on the receipt." };

/** A tool with nothing wrong with it but what `fields` adds. */
export function toolWith(fields: object): Member {
  const description = "Get the delivery status of one order.";
  return tool({ name: "lookup_order", description, execute: () => "", ...fields }) as Member;
}

export function objectOf(properties: object, rest: object = {}): object {
  return { type: "object", properties, ...rest };
}

export function review(box: unknown, options?: ReviewOptions): Promise<Finding[]> {
  return reviewTools(requireInventory(Array.isArray(box) ? toolbox(box as Member[]) : box, "The test"), options);
}

/** Each finding of one such tool, as its rule and its path. */
export async function found(fields: object, options?: ReviewOptions): Promise<string[]> {
  return (await review([toolWith(fields)], options)).map(({ rule, path }) => `${rule} ${path}`.trim());
}
