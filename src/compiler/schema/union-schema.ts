import { isLiteralTypeNode, isStringLiteral, isUnionTypeNode, type Node, type TypeNode } from "typescript/ast";
import { type Type, TypeFlags } from "typescript/sync";
import { docCommentOf } from "../doc-comment.js";
import { annotate, noteOf } from "./notes.js";
import type { Place, Schema, Walk } from "./walk.js";
import { type Resolved, resolveWritten } from "./written-type.js";

export function membersOf(type: Type): readonly Type[] {
  return type.isUnionType() ? type.getTypes() : [type];
}

export function allowsUndefined(type: Type): boolean {
  return membersOf(type).some(({ flags }) => flags & TypeFlags.VoidLike);
}

/** The members that JSON can hold a value of. */
export function presentMembers(type: Type): Type[] {
  const isPresent = (member: Type): boolean =>
    !((member.isIntersectionType() ? member.getReducedType() : member).flags & (TypeFlags.VoidLike | TypeFlags.Never));
  return membersOf(type).filter(isPresent);
}

/** Branches keep the order that they were written in, and the constraints of the aliases that they were named by. */
export function unionSchema(walk: Walk, members: Type[], path: string, written: Resolved | undefined): Schema {
  const left = new Set(members);
  const branches: Schema[] = [];
  for (const node of written && isUnionTypeNode(written.node) ? written.node.types : []) {
    const part = { node, scope: written?.scope };
    const resolved = resolveWritten(walk, part);
    const own = typesWrittenAs(walk, resolved.node, members).filter((type) => left.delete(type));
    if (own.length === 1) branches.push(walk.schemaOf(own[0] as Type, { path, written: part }));
    else if (own.length > 1) branches.push(annotated(walk, unionSchema(walk, own, path, resolved), { path }, resolved));
  }
  for (const type of left) branches.push(walk.schemaOf(type, { path }));
  const merged = mergeLiterals(branches.flatMap((branch) => (isOnly(branch, "anyOf") && branch.anyOf) || [branch]));
  return merged.length === 1 ? (merged[0] as Schema) : { anyOf: merged };
}

/** Each question to the checker is a round trip to its process, so the commonest case is answered here. */
function typesWrittenAs({ checker }: Walk, node: Node, members: readonly Type[]): readonly Type[] {
  if (!isLiteralTypeNode(node) || !isStringLiteral(node.literal))
    return membersOf(checker.getTypeFromTypeNode(node as TypeNode));
  const { text } = node.literal;
  return members.filter((member) => member.isStringLiteralType() && member.value === text);
}

export function annotated(walk: Walk, schema: Schema, place: Place, written: Resolved | undefined): Schema {
  const report = (sentence: string): void => void walk.refuse(place, sentence);
  return (written?.notes ?? []).reduce((result, note) => annotate(result, note, report), schema);
}

function isOnly(schema: Schema, ...keywords: string[]): boolean {
  return Object.keys(schema).every((keyword) => keywords.includes(keyword));
}

/** Literals of one JSON type become one `enum`. */
function mergeLiterals(branches: Schema[]): Schema[] {
  const literalsOf = (branch: Schema): Schema["enum"] =>
    isOnly(branch, "type", "const", "enum") ? (branch.const === undefined ? branch.enum : [branch.const]) : undefined;
  const seen = new Set<Schema["type"]>();
  return branches.flatMap((branch): Schema[] => {
    const { type } = branch;
    if (!literalsOf(branch)) return [branch];
    if (seen.has(type)) return [];
    seen.add(type);
    const values = [...new Set(branches.flatMap((other) => (other.type === type && literalsOf(other)) || []))];
    if (values.length === 1) return [{ type, const: values[0] }];
    return [type === "boolean" ? { type } : { type, enum: values }];
  });
}

/** Adds a line to the description for each enum member that has a comment. */
export function withEnumLegend(schema: Schema, type: Type): Schema {
  const legend = membersOf(type).flatMap((member) => {
    if (!(member.flags & TypeFlags.EnumLiteral) || !member.isLiteralType()) return [];
    const declaration = member.getSymbol()?.valueDeclaration?.resolve();
    const description = declaration && noteOf(docCommentOf(declaration)).description;
    return description ? [`${JSON.stringify(member.value)}: ${description}`] : [];
  });
  return legend.length > 0 ? { ...schema, description: [schema.description ?? [], legend].flat().join("\n") } : schema;
}
