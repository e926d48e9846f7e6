import * as ast from "typescript/ast";
import { type Symbol as TypeSymbol, SymbolFlags, type Type, TypeFlags } from "typescript/sync";
import { setOwn } from "../../protocol/json.js";
import { docCommentOf } from "../doc-comment.js";
import { markersOf } from "../markers.js";
import { isPrivate } from "../modifiers.js";
import { annotate, noteOf } from "./notes.js";
import { keyPattern } from "./primitive-schema.js";
import { allowsUndefined, presentMembers, withEnumLegend } from "./union-schema.js";
import type { Schema, Walk } from "./walk.js";
import { isBuiltIn, isLibraryFile, type Resolved, typeNodeOf, writtenElement } from "./written-type.js";

const INJECT_IT = 'If the host supplies it, mark it as Injected<T, "key">.';
const STAND_INS: Record<string, string> = {
  Map: "Use Record<string, T>.",
  ReadonlyMap: "Use Record<string, T>.",
  Set: "Use an array with {@uniqueItems}.",
  ReadonlySet: "Use an array with {@uniqueItems}.",
  URL: "Use a string with {@format uri}.",
  RegExp: "Use a string with {@format regex}.",
  Uint8Array: "Use a base64 string.",
  Buffer: "Use a base64 string.",
  Steps: "Give the parameter the type ToolSteps.",
  AbortSignal: "Take a ToolRuntime parameter and use its signal.",
};

/** Why JSON cannot carry this object type, if it cannot. */
export function objectFault({ checker }: Pick<Walk, "checker">, type: Type): string | undefined {
  const isBehaviour = ({ flags, escapedName }: TypeSymbol): boolean =>
    !(flags & SymbolFlags.Optional) && ((flags & SymbolFlags.Method) !== 0 || escapedName.startsWith("__#"));
  if (!isCallable(type) && !type.getProperties().some(isBehaviour)) return undefined;
  const name = type.getSymbol()?.name ?? "";
  const advice = Object.hasOwn(STAND_INS, name) ? STAND_INS[name] : `Use plain data. ${INJECT_IT}`;
  return `has the type ${checker.typeToString(type)}, which JSON cannot carry. ${advice}`;
}

function isCallable(type: Type): boolean {
  return type.getCallSignatures().length > 0 || type.getConstructSignatures().length > 0;
}

/** An optional callback or signal is for the function's other callers, so the model is not offered it. */
export function isLeftOut(owner: Type, member: TypeSymbol, type: Type): boolean {
  if (!(member.flags & SymbolFlags.Optional) && !allowsUndefined(type)) return false;
  const values = presentMembers(type).filter(({ flags }) => !(flags & TypeFlags.Null));
  const isCallbackOrSignal = (value: Type): boolean =>
    !(value.flags & TypeFlags.Primitive) &&
    (isCallable(value) || /^(AbortSignal|Function)$/.test(value.getSymbol()?.name ?? ""));
  if (values.length === 0 || !values.every(isCallbackOrSignal) || markersOf(type).length > 0) return false;
  // An object that takes any key would let the model send the member all the same.
  return owner.getIndexInfos().length === 0;
}

export function objectSchema(
  walk: Walk,
  type: Type,
  path: string,
  written: Resolved | undefined,
  hidden: readonly string[] = [],
): Schema {
  const fault = objectFault(walk, type) ?? missingBase(walk, type);
  if (fault) return walk.refuse({ path }, fault);
  const members = type.getProperties().filter(({ name }) => !hidden.includes(name));
  const types = members.length > 0 ? walk.checker.getTypeOfSymbol(members) : [];
  const properties: Record<string, Schema> = {};
  const required: string[] = [];
  for (const [index, member] of members.entries()) {
    const memberType = types[index] as Type;
    const isMarkedOptional = (member.flags & SymbolFlags.Optional) !== 0;
    const isOptional = isMarkedOptional || allowsUndefined(memberType);
    const isSymbolKeyed = member.escapedName.startsWith("__@");
    if (isOptional !== isMarkedOptional) walk.needsCast = true;
    if (isOptional && (isSymbolKeyed || presentMembers(memberType).length === 0)) continue;
    if (isLeftOut(type, member, memberType)) {
      walk.departures.push({ kind: "left-out-member", path: `${path}.${member.name}` });
      continue;
    }
    if (isSymbolKeyed)
      return walk.refuse({ path }, "has a member keyed by a symbol, which JSON cannot carry. Use a string key.");
    setOwn(properties, member.name, memberSchema(walk, member, memberType, `${path}.${member.name}`, written));
    if (!isOptional) required.push(member.name);
  }
  const others = otherKeys(walk, type, path, written);
  const isRecord = members.length === 0 && (others.additionalProperties !== false || others.patternProperties);
  return { type: "object", ...(!isRecord && { properties }), ...(required.length > 0 && { required }), ...others };
}

function memberSchema(walk: Walk, member: TypeSymbol, type: Type, path: string, owner: Resolved | undefined): Schema {
  const handles = member.declarations.filter((handle) => !isBuiltIn(walk.program, handle));
  const declarations = handles.flatMap((handle) => handle.resolve() ?? []);
  const [first] = declarations;
  if (first && !isPublicData(first)) {
    return walk.refuse({ path }, `is private or computed, so JSON cannot carry it. Use plain data. ${INJECT_IT}`);
  }
  const isOwn = first !== undefined && first.parent === (owner?.declaration ?? owner?.node);
  const isDescribed = first !== undefined && (isOwn || keepsDeclaredType(walk, first, type));
  const written = isDescribed ? typeNodeOf(first, isOwn ? owner?.scope : undefined) : undefined;
  const isLibraryMember = member.declarations[0] && isLibraryFile(member.declarations[0].path);
  let schema = walk.schemaOf(type, { path, written: first ? written : writtenElement(owner), isLibraryMember });
  for (const declaration of declarations) {
    // A mapped type may have changed what the tags were written for, and a library's tags are not the user's to fix.
    const isStrict = isDescribed && !isLibraryFile(declaration.getSourceFile().fileName);
    schema = annotate(
      schema,
      noteOf(docCommentOf(declaration)),
      (sentence) => isStrict && walk.refuse({ path }, sentence),
    );
  }
  return withEnumLegend(schema, type);
}

function isPublicData(declaration: ast.Node): boolean {
  return !isPrivate(declaration) && !(ast.isGetAccessorDeclaration(declaration) && declaration.body);
}

function keepsDeclaredType({ checker }: Walk, declaration: ast.Node, type: Type): boolean {
  return checker.isTypeAssignableTo(type.getNonNullableType(), checker.getTypeAtLocation(declaration));
}

/** Objects are closed unless they have an index signature. */
function otherKeys(walk: Walk, type: Type, path: string, written: Resolved | undefined): Schema {
  const result: Schema = { additionalProperties: false };
  for (const { keyType, valueType, declaration } of type.getIndexInfos()) {
    if (presentMembers(valueType).length === 0) continue;
    const pattern = keyPattern(keyType);
    if (pattern === undefined) {
      return walk.refuse(
        { path },
        `has keys of the type ${walk.checker.typeToString(keyType)}, which JSON cannot carry. Use string keys.`,
      );
    }
    if (!(keyType.flags & TypeFlags.String)) walk.needsCast = true;
    const place = { path: `${path}[key]`, written: writtenElement(written) ?? typeNodeOf(declaration?.resolve()) };
    const schema = walk.schemaOf(valueType, place);
    if (pattern === "") result.additionalProperties = schema;
    else result.patternProperties = { ...result.patternProperties, [pattern]: schema };
  }
  return result;
}

/** The checker reads an interface whose base it cannot find as if it had none. */
function missingBase(walk: Walk, type: Type): string | undefined {
  if (type.isIntersectionType())
    return type
      .getTypes()
      .map((part) => missingBase(walk, part))
      .find(Boolean);
  const declarations = type.getSymbol()?.declarations ?? [];
  for (const handle of declarations.filter(({ kind }) => kind === ast.SyntaxKind.InterfaceDeclaration)) {
    const { heritageClauses = [] } = handle.resolve() as ast.InterfaceDeclaration;
    for (const node of heritageClauses.flatMap((clause): ast.Node[] => [...clause.types])) {
      const base = walk.checker.getTypeAtLocation(node);
      if (base.flags & TypeFlags.Any)
        return `extends ${node.getText()}, which cannot be found. Check its name and import.`;
      const deeper = base === type ? undefined : missingBase(walk, base);
      if (deeper) return deeper;
    }
  }
  return undefined;
}
