import { canonicalJson } from "../protocol/canonical-json.js";
import { isRecord } from "../protocol/json.js";
import { followPointer } from "../schema/subschemas.js";
import type { Frame } from "./frame.js";
import { withInput } from "./layers/arguments.js";

/**
 * The frame with the schema's defaults written into its input, so that a reviewer sees them and a deploy cannot change
 * them under an approval. A value is written only if reading it back gives the function what it would have had.
 */
export async function withDefaults(frame: Frame): Promise<Frame> {
  const { reader } = frame.tool;
  const parsedBy = ({ parsed }: Frame): unknown => reader.toArguments(parsed);
  const [input, parsed] = [frame.input as Record<string, unknown>, parsedBy(frame)];
  const declared = fillFromSchema(input, reader.inputSchema, reader.inputSchema);
  // A default that a function makes, such as a new id, shows only in the parsed value.
  const candidates = [fillFromSchema(fillFromValue(input, parsed), reader.inputSchema, reader.inputSchema), declared];

  let filled = frame;
  for (const field of new Set(candidates.flatMap((candidate) => Object.keys(candidate as object)))) {
    for (const candidate of candidates as Record<string, unknown>[]) {
      if (isSame(candidate[field], input[field])) continue;
      const tried = await withInput(filled, { ...(filled.input as object), [field]: candidate[field] });
      const part = (value: unknown): unknown =>
        isRecord(parsed) && field in parsed ? Reflect.get(Object(value), field) : value;
      if (tried.fault || !isWithin(part(parsed), part(parsedBy(tried)))) continue;
      filled = { ...tried, repairs: frame.repairs };
      break;
    }
  }
  return filled;
}

function fillFromValue(input: unknown, parsed: unknown): unknown {
  if (input === undefined) return jsonOf(parsed);
  if (Array.isArray(input) && Array.isArray(parsed))
    return input.map((item, index) => fillFromValue(item, parsed[index]));
  if (!isRecord(input) || !isRecord(parsed)) return input;
  return mapMembers(Object.keys({ ...input, ...parsed }), (key) => fillFromValue(input[key], parsed[key]));
}

function fillFromSchema(input: unknown, given: unknown, root: object): unknown {
  if (!isRecord(given)) return input;
  const schema = { ...(followPointer(root, given.$ref) as object | undefined), ...given } as Record<string, unknown>;
  if (input === undefined) return schema.default;
  if (Array.isArray(input)) return input.map((item) => fillFromSchema(item, schema.items, root));
  const { properties } = schema;
  if (!isRecord(input) || !isRecord(properties)) return input;
  return mapMembers(Object.keys({ ...input, ...properties }), (key) =>
    fillFromSchema(input[key], properties[key], root),
  );
}

function mapMembers(keys: readonly string[], valueAt: (key: string) => unknown): object {
  return Object.fromEntries(keys.map((key) => [key, valueAt(key)]).filter(([, value]) => value !== undefined));
}

/** Whether `after` has all that `before` has. A plain JSON Schema applies no defaults, so filling them in adds members. */
function isWithin(before: unknown, after: unknown): boolean {
  const isTree = (value: unknown): value is Record<string, unknown> =>
    Array.isArray(value) || (isRecord(value) && Object.getPrototypeOf(value) === Object.prototype);
  if (!isTree(before) || !isTree(after)) return before === undefined || before === after || isSame(before, after);
  return Object.keys(before).every((key) => isWithin(before[key], after[key]));
}

export function isSame(a: unknown, b: unknown): boolean {
  return canonicalJson(jsonOf(a)) === canonicalJson(jsonOf(b));
}

function jsonOf(value: unknown): unknown {
  try {
    return JSON.parse(JSON.stringify(value));
  } catch {
    return undefined;
  }
}
