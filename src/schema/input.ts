import { andThen, isThenable } from "../protocol/awaitable.js";
import type { Awaitable } from "../protocol/awaitable.js";
import { SetupError } from "../protocol/errors.js";
import type { ObjectSchema } from "../protocol/json.js";
import type { StandardResult } from "../protocol/standard-schema.js";
import { checkedSchema } from "./check-schema.js";
import { namedTypes, wrapSingleValue } from "./single-value.js";
import { describe, keysOf, standardOf } from "./standard.js";
import type { Standard } from "./standard.js";
import { followPointer } from "./subschemas.js";
import type { SchemaNode } from "./subschemas.js";

export type Validate = (value: SchemaNode) => Awaitable<StandardResult<unknown>>;

/** A tool's input, whatever kind of schema it came as. Everything here speaks of the whole arguments object. */
export type Input = {
  readonly shown: ObjectSchema;
  /** What directs repairs, and for plain JSON Schema what is enforced. */
  readonly schema: ObjectSchema;
  /** The function takes the `input` member, not the whole object. */
  readonly single: boolean;
  readonly admitsObject: boolean;
  /** The schema's library. Absent for plain JSON Schema. */
  readonly vendor: string | undefined;
  /** The host wrote `schema` apart from the validator, so the two may disagree. */
  readonly describedApart: boolean;
  /** For plain JSON Schema, absent until the validator has loaded. */
  validate: Validate | undefined;
};

export type InputDefinition = { name: string; input?: unknown; jsonSchema?: unknown };

const NO_INPUT: Standard = {
  version: 1,
  vendor: "toolhaft",
  validate: () => ({ value: {} }),
};

export function inputOf({ name, input, jsonSchema }: InputDefinition): Input {
  const given = jsonSchema === undefined ? undefined : checkedSchema(name, "jsonSchema", jsonSchema);
  const standard = input === undefined && !given ? NO_INPUT : standardOf(input);
  const own = standard
    ? (given ?? describeInput(name, standard))
    : input === undefined && given
      ? given
      : checkedSchema(name, "input", input);
  const types = namedTypes(own);
  const admitsObject = types.length === 0 || types.includes("object");
  // With no type named, a plain schema is a sloppy object, and a library's is `any`.
  const single =
    types.length === 0
      ? !!standard && !given
      : !admitsObject || types.some((type) => type !== "object" && type !== "null");
  const present = single ? wrapSingleValue : asObject;
  const schema = present(own);
  const shown = given && given !== own ? present(given) : schema;
  const validate = standard && validatorOf(standard, single);
  return { shown, schema, single, admitsObject, vendor: standard?.vendor, describedApart: !!given, validate };
}

function asObject(schema: SchemaNode): ObjectSchema {
  if (schema.type === "object") return schema as ObjectSchema;
  // Providers look for `properties` at the root, where a named schema has only a reference.
  const { $ref, ...rest } = schema;
  const target = rest.properties ? undefined : (followPointer(schema, $ref) as SchemaNode | undefined);
  return target?.type === "object" ? { ...target, ...rest, type: "object" } : { ...schema, type: "object" };
}

function describeInput(name: string, standard: Standard): SchemaNode {
  if (standard === NO_INPUT) return { type: "object", properties: {}, additionalProperties: false };
  let schema;
  try {
    schema = describe(standard, "input");
  } catch (cause) {
    const fix = "Take a JSON type and transform it, or pass `jsonSchema`";
    throw new SetupError(`Tool "${name}" has an \`input\` that a model cannot be shown (${String(cause)}). ${fix}.`, {
      cause,
    });
  }
  if (schema) return schema;
  const converters: Record<string, string> = {
    zod:
      'z.toJSONSchema(input, { io: "input" }) for Zod Mini, or ' +
      "zodToJsonSchema(input) from zod-to-json-schema for Zod 3",
    valibot: "toJsonSchema(input) from @valibot/to-json-schema, or wrap `input` in its toStandardJsonSchema()",
  };
  const converter = converters[standard.vendor] ?? "the library's JSON Schema converter";
  throw new SetupError(
    `Tool "${name}" has a ${standard.vendor} \`input\` that gives no JSON Schema. ` +
      `Pass \`jsonSchema\`, made with ${converter}.`,
  );
}

function validatorOf(standard: Standard, single: boolean): Validate {
  const validate = (value: unknown): Awaitable<StandardResult<unknown>> => {
    const result = standard.validate(value);
    return isThenable(result) ? Promise.resolve(result) : result;
  };
  if (!single) return validate;
  return ({ input }) =>
    andThen(
      validate(input),
      (result) =>
        ({
          // Valibot gives its output even beside issues, and that shows which keys it keeps.
          ...("value" in result && { value: { input: result.value } }),
          issues:
            result.issues &&
            Array.from(result.issues, (issue) => ({ message: issue.message, path: ["input", ...keysOf(issue)] })),
        }) as StandardResult<unknown>,
    );
}
