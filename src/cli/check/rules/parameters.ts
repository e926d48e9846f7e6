import { isRecord } from "../../../protocol/json.js";
import type { ToolSpec } from "../../../protocol/spec.js";
import type { Fault } from "../finding.js";
import { isChoice, type Outline, type Parameter } from "../outline.js";
import { listOf, quote, spaced } from "../words.js";

// The ways in which prose explains a parameter: `name`, "name", name:, name (type), name - ..., or in a list.
const MARKED = new RegExp(
  [
    String.raw`[\x60'"*<{]([\w$-]+)(?=[\x60'"*>}])`,
    String.raw`(?<![\w$-])([\w$-]+)(?= ?[:：=(（]| [-–—] )`,
    String.raw`^[ \t]*(?:[-*•]|[:@]param) ([\w$-]+)`,
  ].join("|"),
  "gm",
);
// A name that is no ordinary word needs no marks.
const IDENTIFIER = /_|[a-z][A-Z]/;
const PLACEHOLDER = /^(todo|tbd|fixme|n\/a|[\s.?-]+)$/i;
const MOST_NAMED = 6;

export function* parameterFaults(spec: ToolSpec, outline: Outline): Generator<Fault> {
  const byParent = new Map<Parameter | undefined, Map<string, Parameter>>();
  for (const parameter of outline.parameters) {
    if (speaksForItself(parameter, outline)) continue;
    // The alternatives of a union repeat their parameters.
    const siblings = byParent.get(parameter.parent) ?? new Map<string, Parameter>();
    if (!siblings.has(parameter.name)) byParent.set(parameter.parent, siblings.set(parameter.name, parameter));
  }
  if (byParent.size === 0) return;
  const byTool = namesIn([spec.description, outline.root.description].join("\n"));
  for (const [parent, siblings] of byParent) {
    const explained = [byTool, namesIn(parent?.description ?? "")];
    // A list of filters may leave out the first word of filter_region.
    const spellingsOf = (name: string): string[] => [name, name.replace(/^[a-z]+_/, "")];
    const bare = [...siblings.values()].filter(({ name }) =>
      spellingsOf(name.toLowerCase()).every((spelling) => !explained.some((names) => names.has(spelling))),
    );
    if (parent && bare.length > 1) yield fieldsFault(parent, bare);
    else yield* bare.map(parameterFault);
  }
}

function parameterFault({ name, path, description }: Parameter): Fault {
  return {
    rule: "undescribed-parameter",
    path,
    message: `${quote(name)} has ${description ? `only ${quote(description)} for a` : "no"} description.`,
    fix: "Say what it means, with its form or unit and where the model gets it.",
  };
}

/** One finding for an object's fields, which would otherwise drown the rest. */
function fieldsFault({ name, path }: Parameter, fields: readonly Parameter[]): Fault {
  const named = fields.slice(0, MOST_NAMED).map((field) => quote(field.name));
  if (fields.length > MOST_NAMED) named.push(`${fields.length - MOST_NAMED} more`);
  return {
    rule: "undescribed-parameter",
    path,
    message: `In ${quote(name)}, the fields ${listOf(named)} have no description.`,
    fix: "Say what each means, with its form or unit.",
  };
}

function namesIn(text: string): Set<string> {
  const marked = Array.from(text.matchAll(MARKED), (match) => match[1] ?? match[2] ?? match[3] ?? "");
  const identifiers = text.split(/[^\w$]+/).filter((word) => IDENTIFIER.test(word));
  return new Set([...marked, ...identifiers].map((name) => name.toLowerCase()));
}

function speaksForItself(parameter: Parameter, outline: Outline): boolean {
  const { name, description, forms } = parameter;
  if (description && description !== `${name} parameter` && !PLACEHOLDER.test(description)) return true;
  const items = forms.flatMap((form) => outline.formsOf(form.items));
  if (isChoice(forms) || isChoice(items) || items.some((form) => form.description)) return true;
  // An object is explained by its fields, which are judged in turn.
  const hasFields = (properties: unknown): boolean => isRecord(properties) && Object.keys(properties).length > 0;
  if ([...forms, ...items].some(({ properties }) => hasFields(properties))) return true;
  if (forms.some(({ format, examples }) => format === "uri" || format === "email" || examples)) return true;
  // Pydantic makes a title of every name.
  const letters = (text: string): string => spaced(text).replaceAll(" ", "");
  const title = forms[0]?.title;
  return typeof title === "string" && letters(title) !== letters(name);
}
