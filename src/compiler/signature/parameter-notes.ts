import { isObjectBindingPattern } from "typescript/ast";
import type { Report } from "../problems.js";
import { annotate, type Note } from "../schema/notes.js";
import type { Schema } from "../schema/walk.js";
import type { Parameter } from "./parameter.js";
import type { ParameterNote } from "./tool-comment.js";

/**
 * A destructured parameter has no name in the code, so it takes the next one that the comment uses for
 * nothing else.
 */
export function nameDestructured(parameters: Parameter[], notes: readonly ParameterNote[]): void {
  const memberNames = parameters.flatMap(({ object }) => object?.type.getProperties().map(({ name }) => name) ?? []);
  const taken = new Set([...parameters.map(({ name }) => name), ...memberNames, "this"]);
  const heads = new Set(notes.map(({ path }) => path[0] as string).filter((head) => !taken.has(head)));
  const documentsMembersBare = notes.some(({ path }) => memberNames.includes(path[0] as string));
  for (const parameter of parameters.filter(({ name }) => name === "")) {
    const isOwnName = (head: string): boolean =>
      // Beside "@param city", a lone "@param untis" is a misspelt member, not a name for the object.
      !(documentsMembersBare && parameter.object && isObjectBindingPattern(parameter.node.name)) ||
      /^(options?|opts|params|args|input|props)$/.test(head) ||
      notes.some(({ path }) => path[0] === head && path.length > 1);
    parameter.name = [...heads].find(isOwnName) ?? "";
    heads.delete(parameter.name);
  }
}

/** Applies a note to the member that a dotted path names, through arrays and unions. Undefined if there is none. */
export function annotatePath(
  schema: Schema,
  path: readonly string[],
  note: Note,
  report: Report,
  definitions: Record<string, Schema>,
): Schema | undefined {
  const [name, ...deeper] = path;
  if (name === undefined) return annotate(schema, note, report);
  const inner = (child: Schema, rest = path): Schema | undefined =>
    annotatePath(child, rest, note, report, definitions);
  if (schema.$ref) {
    const { $ref, ...beside } = schema;
    const { [$ref.slice("#/$defs/".length)]: definition, ...unvisited } = definitions;
    return definition && annotatePath({ ...definition, ...beside }, path, note, report, unvisited);
  }
  if (schema.anyOf) {
    const branches = schema.anyOf.map((branch) => inner(branch));
    return branches.some(Boolean)
      ? { ...schema, anyOf: schema.anyOf.map((branch, index) => branches[index] ?? branch) }
      : undefined;
  }
  if (schema.items) {
    const items = inner(schema.items);
    return items && { ...schema, items };
  }
  const member =
    schema.properties && Object.hasOwn(schema.properties, name) && inner(schema.properties[name] as Schema, deeper);
  return member ? { ...schema, properties: { ...schema.properties, [name]: member } } : undefined;
}
