import { type DocComment, splitInlineTags, type Tag } from "../doc-comment.js";
import type { Report } from "../problems.js";
import { CONSTRAINT_TAGS, type ConstraintName, intendedTag, isConstraintTag } from "../tag-names.js";
import { FORMAT_PATTERNS } from "./formats.js";
import type { Schema } from "./walk.js";

/** What a comment says of one value. */
export type Note = { description: string; details: string[]; tags: Tag[]; inlineTags: Tag[] };

export function noteOf({ summary, tags }: DocComment): Note {
  const { prose, tags: inlineTags } = splitInlineTags(summary || textOfTag(tags, "description"));
  return { description: prose, details: detailsOf(tags), tags, inlineTags };
}

/** The paragraphs that `@remarks` and `@example` add to a description. An example is code, so it is kept as written. */
export function detailsOf(tags: readonly Tag[]): string[] {
  return tags.flatMap(({ name, text }) => {
    const written = text.trim();
    if (name === "remarks") return splitInlineTags(written).prose || [];
    return name === "example" && written ? `Example:${written.includes("\n") ? "\n" : " "}${written}` : [];
  });
}

export function textOfTag(tags: readonly Tag[], name: string): string {
  return tags.find((tag) => tag.name === name)?.text.trim() ?? "";
}

/** Adds a note's description and constraints to a schema. Constraints add up; a later description wins. */
export function annotate(schema: Schema, note: Note, report: Report): Schema {
  const { tags, inlineTags } = note;
  const description = [note.description || schema.description, ...note.details].filter(Boolean).join("\n\n");
  let result = description ? { ...schema, description } : schema;
  for (const tag of [...inlineTags, ...tags]) {
    const { name } = tag;
    const text = tag.text.trim().split("\n", 1)[0] ?? "";
    const intended = intendedTag(name);
    if (isConstraintTag(name)) result = constrain(result, name, text, report);
    else if (name === "type" && /^\{?integer\}?$/.test(text)) result = constrain(result, "integer", "", report);
    else if (name === "default" || name === "defaultValue") result = withWrittenDefault(result, text);
    else if (intended) report(`has the unknown tag @${name}. Did you mean @${intended}?`);
    else if (inlineTags.includes(tag) && name !== "inheritDoc") {
      report(`has the unknown tag {@${name}}. Use one of: ${Object.keys(CONSTRAINT_TAGS).join(", ")}.`);
    }
  }
  return result;
}

function withWrittenDefault(schema: Schema, text: string): Schema {
  try {
    return { ...schema, default: JSON.parse(text.replace(/^`(.*)`$/, "$1").replace(/^'(.*)'$/, '"$1"')) };
  } catch {
    // JSDoc allows prose here, as in "@default the current time".
    return schema;
  }
}

function constrain(schema: Schema, name: ConstraintName, text: string, report: Report): Schema {
  const value = valueOf(name, text, report);
  if (value === undefined) return schema;
  const pattern = name === "format" ? FORMAT_PATTERNS.get(text) : undefined;
  const constrained = applyWhereItFits(schema, name, (target) => {
    const result = withKeyword(target, name, value, report);
    return pattern ? withKeyword(result, "pattern", pattern, report) : result;
  });
  if (!constrained)
    report(`has @${name}, which applies only to ${CONSTRAINT_TAGS[name]}s. Remove it or change the type.`);
  return constrained ?? schema;
}

function valueOf(name: ConstraintName, text: string, report: Report): string | number | boolean | undefined {
  const refuse = (expected: string): undefined => {
    report(`has "@${name} ${text}". Give it ${expected}.`);
  };
  if (name === "integer" || name === "uniqueItems") return text === "" || text === "true" || refuse("no value");
  if (name === "format") return /^[\w-]+$/.test(text) ? text : refuse("one word, such as email");
  if (name === "pattern") return isPattern(text) ? text : refuse("a regular expression that is valid with the u flag");
  const number = text === "" ? Number.NaN : Number(text);
  if (name === "multipleOf") return number > 0 && Number.isFinite(number) ? number : refuse("a number above 0");
  if (CONSTRAINT_TAGS[name] === "number") return Number.isFinite(number) ? number : refuse("a number");
  return Number.isInteger(number) && number >= 0 ? number : refuse("a whole number");
}

function isPattern(text: string): boolean {
  try {
    return new RegExp(text, "u").source !== "(?:)";
  } catch {
    return false;
  }
}

/** A constraint goes to each branch of a union that it fits, and through an array to its items. */
function applyWhereItFits(schema: Schema, name: ConstraintName, apply: (target: Schema) => Schema): Schema | undefined {
  const wanted = CONSTRAINT_TAGS[name];
  if ((schema.type === "integer" ? "number" : schema.type) === wanted) return apply(schema);
  if (schema.$ref) return wanted === "array" || wanted === "object" ? apply(schema) : undefined;
  const inner = (child: Schema | false | undefined): Schema | undefined =>
    child ? applyWhereItFits(child, name, apply) : undefined;
  for (const keyword of ["anyOf", "prefixItems"] as const) {
    const children = schema[keyword];
    const applied = children?.map(inner);
    if (!children || !applied?.some(Boolean)) continue;
    const items = inner(schema.items);
    return { ...schema, [keyword]: children.map((child, index) => applied[index] ?? child), ...(items && { items }) };
  }
  const items = inner(schema.items);
  return items && { ...schema, items };
}

const BOUNDS = [
  ["minimum", "maximum"],
  ["exclusiveMinimum", "maximum"],
  ["minimum", "exclusiveMaximum"],
  ["exclusiveMinimum", "exclusiveMaximum"],
  ["minLength", "maxLength"],
  ["minItems", "maxItems"],
  ["minProperties", "maxProperties"],
] as const;

function withKeyword(schema: Schema, name: ConstraintName, value: string | number | boolean, report: Report): Schema {
  if (name === "integer") return { ...schema, type: "integer" };
  const earlier = schema[name] ?? value;
  if (earlier !== value && !/min|max/i.test(name))
    return { ...schema, allOf: [...(schema.allOf ?? []), { [name]: value }] };
  const tighter = /min/i.test(name) ? Math.max : Math.min;
  const result: Schema = { ...schema, [name]: typeof value === "number" ? tighter(Number(earlier), value) : value };
  for (const [low, high] of BOUNDS) {
    const gap = Number(result[high]) - Number(result[low]);
    if (gap < 0 || (gap === 0 && (low + high).includes("exclusive"))) {
      report(
        `has @${low} ${Number(result[low])} and @${high} ${Number(result[high])}, which no value meets. Change one.`,
      );
    }
  }
  return result;
}
