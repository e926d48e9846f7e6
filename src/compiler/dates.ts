import { DATE_TIME_PATTERN } from "./schema/formats.js";
import { IS_DATE, type Schema } from "./schema/walk.js";

/**
 * Written into the files that have a `Date` to convert, so that no other program carries it.
 * It is TypeScript that checks under the strictest options.
 */
export const DATE_HELPER = `type DatePlan = {
  type?: string;
  enum?: unknown[];
  pattern?: string;
  anyOf?: DatePlan[];
  prefixItems?: DatePlan[];
  items?: DatePlan;
  properties?: Record<string, DatePlan | undefined>;
  required?: string[];
  others?: DatePlan | false;
  $ref?: string;
  $defs?: Record<string, DatePlan>;
};

/** Copies validated JSON with a Date wherever the plan has one. In a union, the first branch that fits decides. */
function withDates<Input>(json: unknown, root: DatePlan): Input {
  const dateTime = /${DATE_TIME_PATTERN}/;
  const misfit = Symbol();
  const excludes = (plan: DatePlan | false | undefined, value: unknown): boolean =>
    plan === false || plan?.enum?.indexOf(value) === -1;
  function convert(value: unknown, plan: DatePlan | false = {}): unknown {
    if (!plan || excludes(plan, value)) return misfit;
    if (plan.$ref) return convert(value, root.$defs?.[plan.$ref]);
    for (const branch of plan.anyOf ?? []) {
      const converted = convert(value, branch);
      if (converted !== misfit) return converted;
    }
    if (plan.anyOf) return misfit;
    if (!plan.type) return value;
    if (plan.type === "date") return typeof value === "string" && dateTime.test(value) ? new Date(value) : misfit;
    if (plan.type !== (value === null ? "null" : Array.isArray(value) ? "array" : typeof value)) return misfit;
    if (plan.pattern && !new RegExp(plan.pattern, "u").test(String(value))) return misfit;
    if (typeof value !== "object" || value === null) return value;
    const { properties = {}, prefixItems = [], required = [] } = plan;
    const has = (owner: object, key: string): boolean => Object.prototype.hasOwnProperty.call(owner, key);
    const planOf = (key: string) => {
      if (Array.isArray(value)) return prefixItems[Number(key)] ?? plan.items ?? plan.others;
      return has(properties, key) ? properties[key] : plan.others;
    };
    const members: [string, unknown][] = Object.entries(value);
    // The cheap tests come first, so that a wrong branch is left before its children are walked.
    if (!required.every((key) => has(value, key))) return misfit;
    if (members.some(([key, member]) => excludes(planOf(key), member))) return misfit;
    for (const member of members) {
      member[1] = convert(member[1], planOf(member[0]));
      if (member[1] === misfit) return misfit;
    }
    return Array.isArray(value) ? members.map((member) => member[1]) : Object.fromEntries(members);
  }
  return convert(json, root) as Input;
}
`;

type Plan = Record<string, unknown>;

/** What the helper needs to know of a schema: the ways to its dates, and enough to tell a union's branches apart. */
export function datePlan(root: Schema): Plan | undefined {
  if (!holds(root, (schema) => IS_DATE in schema)) return undefined;
  return { ...planOf(root, false), $defs: mapValues(root.$defs, (definition) => planOf(definition, true)) };
}

function holds(value: unknown, test: (schema: object) => boolean): boolean {
  return (
    typeof value === "object" &&
    value !== null &&
    (test(value) || Object.values(value).some((child) => holds(child, test)))
  );
}

function planOf(schema: Schema, isInUnion: boolean): Plan | undefined {
  if (IS_DATE in schema) return { type: "date" };
  if (schema.$ref) return { $ref: schema.$ref.slice("#/$defs/".length) };
  if (!isInUnion && !holds(schema, (inner) => IS_DATE in inner || "$ref" in inner)) return undefined;
  if (schema.anyOf) return { anyOf: schema.anyOf.map((branch) => planOf(branch, true)) };
  const inner = (child: Schema | undefined): Plan | undefined => child && planOf(child, isInUnion);
  const otherKeys = [...Object.values(schema.patternProperties ?? {}), schema.additionalProperties || []].flat();
  const others = inner(otherKeys.length > 1 ? { anyOf: otherKeys } : otherKeys[0]);
  const isClosed = schema.type === "object" ? otherKeys.length === 0 : schema.type === "array" && !schema.items;
  const tuple = schema.prefixItems?.slice(0, Number(schema.minItems ?? 0));
  return {
    type: schema.type === "integer" ? "number" : schema.type,
    prefixItems: schema.prefixItems?.map((item) => inner(item) ?? {}),
    items: inner(schema.items || undefined),
    // Beside other keys that hold dates, a member must be listed even if it holds none.
    properties: mapValues(schema.properties, (member) => inner(member) ?? (others && {})),
    others: isInUnion && isClosed ? false : others,
    ...(isInUnion && {
      enum: schema.const === undefined ? schema.enum : [schema.const],
      pattern: schema.pattern,
      required: schema.required ?? tuple?.map((_, index) => String(index)),
    }),
  };
}

function mapValues(schemas: Record<string, Schema> | undefined, map: (schema: Schema) => unknown): Plan | undefined {
  return schemas && Object.fromEntries(Object.entries(schemas).map(([name, schema]) => [name, map(schema)]));
}
