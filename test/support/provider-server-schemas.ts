// The providers' documented rules for tool schemas, written apart from the code that has to keep them.
import { Ajv2020 } from "ajv/dist/2020.js";

export type Schema = {
  type?: string | string[];
  properties?: Record<string, Schema>;
  required?: string[];
  $defs?: Record<string, Schema>;
  $ref?: string;
  enum?: unknown[];
  [keyword: string]: unknown;
};

export type SchemaRules = "openai" | "openai-strict" | "anthropic" | "anthropic-strict" | "gemini" | "plain";

const ajv = new Ajv2020({ strict: false });
const BASIC = "type description enum items anyOf properties required additionalProperties";
const BOUNDS = "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf";
const KEYWORDS: Partial<Record<SchemaRules, string>> = {
  "openai-strict": `${BASIC} title const $ref $defs ${BOUNDS} pattern format minItems maxItems`,
  "anthropic-strict": `${BASIC} title const $ref $defs pattern format minItems default`,
  gemini: `${BASIC} title $ref $defs format minimum maximum minItems maxItems prefixItems`,
  plain: BASIC,
};
const FORMATS = /^(date-time|time|date|duration|email|hostname|ipv4|ipv6|uuid)$/;

function childrenOf(schema: Schema): Schema[] {
  const held = ["items", "additionalProperties", "anyOf", "oneOf", "allOf", "prefixItems"].flatMap(
    (keyword) => schema[keyword],
  );
  return [...Object.values(schema.properties ?? {}), ...held].filter((child) => typeof child === "object") as Schema[];
}

export function subschemas(schema: Schema): Schema[] {
  return [schema, ...[...childrenOf(schema), ...Object.values(schema.$defs ?? {})].flatMap(subschemas)];
}

export function schemaFaults(root: Schema, rules: SchemaRules): string[] {
  const faults: string[] = [];
  const need = (holds: unknown, fault: string): unknown => holds || faults.push(fault);
  const target = (reference: string): Schema | undefined => root.$defs?.[reference.replace("#/$defs/", "")];
  const strict = rules.endsWith("strict");

  need(ajv.validateSchema(root), `not draft 2020-12: ${ajv.errorsText()}`);
  need(root.type === "object" && root.properties, "the root must be an object with properties");
  for (const keyword of ["oneOf", "anyOf", "allOf", "enum", "not"]) need(!(keyword in root), `${keyword} at the root`);
  const nameRule =
    rules === "gemini" ? /^[a-zA-Z_]\w{0,63}$/ : rules.startsWith("anthropic") ? /^[\w.-]{1,64}$/ : /(?:)/;
  for (const name of Object.keys(root.properties ?? {})) need(nameRule.test(name), `the parameter name ${name}`);

  for (const node of subschemas(root)) {
    const keywords = Object.keys(node);
    const types = [node.type ?? []].flat();
    const names = Object.keys(node.properties ?? {});
    for (const keyword of keywords)
      need(KEYWORDS[rules]?.split(" ").includes(keyword) ?? true, `the keyword ${keyword}`);
    need(node.$ref === undefined || target(node.$ref), `${node.$ref} leads nowhere`);
    if (rules.startsWith("openai")) need(!types.includes("array") || node.items, "an array without items");
    if (rules === "gemini" || rules === "openai-strict")
      need(!node.$ref || keywords.length === 1, "a keyword beside $ref");
    if (rules === "gemini")
      need(node.enum?.every((value) => /string|number/.test(typeof value)) ?? true, "an enum member's type");
    if (!strict) continue;
    need(node.type ?? node.anyOf ?? node.$ref, "a schema without a type");
    need(!types.includes("object") || node.additionalProperties === false, "an open object");
    need(!node.anyOf || !(node.type ?? node.properties), "a type beside anyOf");
    need(!/\(\?<?[=!]/.test((node.pattern as string | undefined) ?? ""), "lookaround");
    need(
      !node.format || FORMATS.test(node.format as string) || (rules === "anthropic-strict" && node.format === "uri"),
      "the format",
    );
    if (rules === "openai-strict")
      need(
        names.every((name) => node.required?.includes(name)),
        "an optional property",
      );
    else need(Number(node.minItems ?? 0) <= 1, "minItems above 1");
  }

  const descend = (node: Schema, trail: string[], level: number): void => {
    if (node.$ref && trail.includes(node.$ref)) need(rules === "openai-strict", "recursion");
    else if (node.$ref) descend(target(node.$ref) ?? {}, [...trail, node.$ref], level);
    need(rules !== "openai-strict" || level <= 10, "over 10 levels");
    // Gemini allows a recursion that passes through an optional property.
    const optional = Object.entries(node.properties ?? {}).filter(
      ([name]) => rules === "gemini" && !node.required?.includes(name),
    );
    for (const child of childrenOf(node)) {
      if (!optional.some(([, each]) => each === child)) descend(child, trail, level + (node.properties ? 1 : 0));
    }
  };
  if (strict || rules === "gemini")
    for (const start of [root, ...Object.values(root.$defs ?? {})]) descend(start, [], 0);
  if (rules === "openai-strict")
    need(subschemas(root).flatMap((node) => node.enum ?? []).length <= 1000, "over 1,000 enum values");
  return faults;
}
