import type { Body } from "./body.js";
import { listOf, recordOf, textOf } from "./document.js";
import { UNIONS } from "./flatten.js";
import type { Node } from "./parse.js";
import type { Plan, Slot } from "./plan.js";
import { asBase64, type Schemas } from "./schemas.js";

/** One member of the input. What is enforced adds the rules of HTTP, which would only cost the model tokens. */
type Member = { readonly key: string; readonly required: boolean; readonly shown: Node; readonly enforced: Node };

const SEGMENT = { pattern: "^(?!\\.?\\.?$)" };
const HEADER_TEXT = { pattern: "^[ -~\u00a0-\u00ff]*$" };
const BASE64 = { pattern: "^[A-Za-z0-9+/\\r\\n]*(=[=\\r\\n]*)?$" };

/** The `jsonSchema` and `input` of an operation's tool. */
export function inputOf(plan: Plan, schemas: Schemas): { jsonSchema?: Node; input: Node } {
  const members = plan.fromModel.map((slot) => parameterMember(slot, schemas));
  if (plan.body) members.push(bodyMember(plan, plan.body, schemas));
  const required = members.filter((member) => member.required).map(({ key }) => key);
  const objectOf = (side: "shown" | "enforced"): Node => ({
    type: "object",
    properties: Object.fromEntries(members.map((member) => [member.key, member[side]])),
    ...(required.length > 0 && { required }),
    additionalProperties: false,
  });
  const shown = objectOf("shown");
  const definitions = schemas.definitionsFor(shown);
  if (members.every((member) => member.enforced === member.shown)) return { input: { ...shown, ...definitions } };
  return { jsonSchema: { ...shown, ...definitions }, input: { ...objectOf("enforced"), ...definitions } };
}

function parameterMember(slot: Slot, schemas: Schemas): Member {
  const { key, required, description, place, style, explode } = slot;
  const shown: Node = { ...schemas.convert(slot.schema), ...(description && { description }) };
  // Each key of such an object becomes a parameter, so it takes only those that it lists.
  if (style === "form" && explode && Object.keys(recordOf(shown.properties)).length > 0)
    shown.additionalProperties ??= false;
  const own = withDigits(slot.name, shown);
  if (place === "path")
    return { key, required, shown, enforced: both(own, { ...SEGMENT, items: SEGMENT, minItems: 1, minProperties: 1 }) };
  if (place !== "header") return { key, required, shown, enforced: own };
  const rule = { ...HEADER_TEXT, items: HEADER_TEXT, propertyNames: HEADER_TEXT, additionalProperties: HEADER_TEXT };
  return { key, required, shown, enforced: both(own, rule) };
}

/** A reply gives an id past 2^53 as a string of its digits, and the model must be able to send that back. */
function withDigits(name: string, schema: Node): Node {
  const { type, format, minimum, maximum = Infinity } = schema;
  const isId = /int64/.test(textOf(format)) || (format === undefined && /(^|[_-])id$|[a-z]I[dD]$/.test(name));
  const isNarrow = ["enum", "const", "multipleOf", "exclusiveMinimum", "exclusiveMaximum"].some((key) => key in schema);
  if (type !== "integer" || !isId || isNarrow || Number(minimum) > 1 || Number(maximum) < 2 ** 53) return schema;
  return { ...schema, type: ["integer", "string"], pattern: minimum === undefined ? "^-?\\d+$" : "^[1-9]\\d*$" };
}

function bodyMember({ endpoint, isBodyRequired, boundFields }: Plan, body: Body, schemas: Schemas): Member {
  const description = textOf(endpoint.requestBody?.description) || textOf(body.schema.description);
  const member = { key: "body", required: isBodyRequired };
  if (body.kind === "bytes") {
    const shown = asBase64({ description, contentMediaType: body.mediaType });
    return { ...member, shown, enforced: both(shown, BASE64) };
  }
  if (body.kind === "text") {
    const own = body.schema.type === "string" && body.schema.format !== "binary" ? schemas.convert(body.schema) : {};
    const shown = { ...own, type: "string", description: `${description} Sent as ${body.mediaType}.`.trim() };
    return { ...member, shown, enforced: shown };
  }

  const shown: Node = {
    ...(body.kind !== "json" && { type: "object" }),
    ...schemas.convert(forModel(body.schema, boundFields, body.files)),
    ...(description && { description }),
  };
  const rules = [
    ...boundFields.map((name) => [name, false]),
    ...Array.from(body.files.keys(), (name) => !boundFields.includes(name) && [name, { ...BASE64, items: BASE64 }]),
  ].filter((rule) => rule !== false);
  const isAllBound = boundFields.length > 0 && !shown.required && !UNIONS.some((keyword) => keyword in shown);
  return {
    key: "body",
    required: isBodyRequired && !isAllBound,
    shown,
    enforced: rules.length > 0 ? both(shown, { properties: Object.fromEntries(rules) }) : shown,
  };
}

/** A body's schema without the bound fields, and with each file marked as one. */
function forModel(schema: Node, bound: readonly string[], files: Body["files"]): Node {
  const copy = { ...schema };
  if (schema.required) copy.required = listOf(schema.required).filter((name) => !bound.includes(textOf(name)));
  if (schema.properties) {
    const kept = Object.entries(recordOf(schema.properties)).filter(([name]) => !bound.includes(name));
    copy.properties = Object.fromEntries(kept.map(([name, field]) => [name, files.has(name) ? asFile(field) : field]));
  }
  for (const keyword of UNIONS)
    if (schema[keyword]) copy[keyword] = listOf(schema[keyword]).map((each) => forModel(recordOf(each), bound, files));
  return copy;
}

function asFile(field: unknown): Node {
  const node = recordOf(field);
  if (node.type === "array") return { ...node, items: { type: "file" } };
  return node.$ref || node.allOf ? node : { ...node, type: "file" };
}

function both(schema: Node, rule: Node): Node {
  return Object.keys(rule).some((keyword) => keyword in schema) ? { allOf: [schema, rule] } : { ...schema, ...rule };
}
