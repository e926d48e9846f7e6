// The checker forgets aliases of primitives and the order of unions, so both are read from the source beside it.
import * as ast from "typescript/ast";
import { type NodeHandle, type Program, SymbolFlags } from "typescript/sync";
import { docCommentOf } from "../doc-comment.js";
import { type Note, noteOf } from "./notes.js";
import type { Walk, Written } from "./walk.js";

export type Resolved = Written & {
  /** From the declarations passed on the way, innermost first. */
  notes: Note[];
  /** The interface or class that the type names. */
  declaration?: ast.Node;
};

const MOST_ALIASES = 32;
const KEEPS_MEMBERS = /^(Partial|Required|Readonly|NonNullable|Pick|Omit)$/;

export function isBuiltIn(program: Program, declaration: NodeHandle | undefined): boolean {
  return declaration !== undefined && program.getSourceFileMetadataByPath(declaration.path)?.isDefaultLibrary === true;
}

/** Whether a file is a library's or TypeScript's own, so that the user cannot change it. */
export function isLibraryFile(path: string): boolean {
  return path.includes("/node_modules/");
}

export function typeNodeOf(declaration: ast.Node | undefined, scope?: Written["scope"]): Written | undefined {
  const node = (declaration as { type?: ast.Node } | undefined)?.type;
  return node && { node, scope };
}

/** Follows aliases and strips wrappers until the node shows the type's structure. */
export function resolveWritten(walk: Walk, written: Written, depth = 0): Resolved {
  const { node, scope } = written;
  const follow = (next: Written): Resolved => resolveWritten(walk, next, depth + 1);
  if (depth > MOST_ALIASES) return { ...written, notes: [] };
  if (isWrapper(node)) return follow({ node: node.type, scope });
  if (ast.isIntersectionTypeNode(node)) {
    const notes = node.types.flatMap((part) => follow({ node: part, scope }).notes);
    return { ...written, notes: notes.map((note) => ({ ...note, description: "", details: [] })) };
  }
  if (ast.isTypeReferenceNode(node)) {
    const name = node.typeName.getText();
    const [first] = node.typeArguments ?? [];
    const argument = first && KEEPS_MEMBERS.test(name) ? { node: first, scope } : scope?.get(name);
    if (argument) return follow(argument);
  }

  const declaration = declarationNamedBy(walk, node);
  if (!declaration) return { ...written, notes: [] };
  const note = noteOf(docCommentOf(declaration));
  const innerScope = bindTypeParameters(declaration, written);
  const meaning = ast.isTypeParameterDeclaration(declaration) ? undefined : typeNodeOf(declaration, innerScope);
  if (!meaning) return { node, scope: innerScope, declaration, notes: [note] };
  const inner = follow(meaning);
  return { ...inner, notes: [...inner.notes, note] };
}

function isWrapper(node: ast.Node): node is ast.Node & { type: ast.Node } {
  if (ast.isTypeOperatorNode(node)) return node.operator === ast.SyntaxKind.ReadonlyKeyword;
  return (
    ast.isParenthesizedTypeNode(node) ||
    ast.isNamedTupleMember(node) ||
    ast.isOptionalTypeNode(node) ||
    ast.isRestTypeNode(node)
  );
}

function declarationNamedBy({ checker, program }: Walk, node: ast.Node): ast.Node | undefined {
  let name: ast.Node | undefined;
  if (ast.isTypeReferenceNode(node)) name = node.typeName;
  else if (ast.isImportTypeNode(node)) name = node.qualifier;
  else if (ast.isIndexedAccessTypeNode(node) && ast.isLiteralTypeNode(node.indexType)) name = node.indexType.literal;
  const named = name && checker.getSymbolAtLocation(name);
  const symbol = named && named.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(named) : named;
  // A constant may share its name with the type.
  const handle = symbol?.declarations.find(({ kind }) => kind !== ast.SyntaxKind.VariableDeclaration);
  return isBuiltIn(program, handle) ? undefined : handle?.resolve();
}

function bindTypeParameters(declaration: ast.Node, { node, scope }: Written): Written["scope"] {
  const parameters = (declaration as Partial<ast.TypeAliasDeclaration>).typeParameters ?? [];
  const given = (node as Partial<ast.TypeReferenceNode>).typeArguments ?? [];
  const bound = new Map<string, Written>();
  for (const [index, { name }] of parameters.entries()) {
    if (given[index]) bound.set(name.text, { node: given[index], scope });
  }
  return bound;
}

/** The written type of an array's items or a record's values. */
export function writtenElement(written: Resolved | undefined): Written | undefined {
  if (!written || written.declaration) return undefined;
  const { node, scope } = written;
  if (ast.isArrayTypeNode(node)) return { node: node.elementType, scope };
  const isCollection = ast.isTypeReferenceNode(node) && /^(Array|ReadonlyArray|Record)$/.test(node.typeName.getText());
  const element = isCollection ? node.typeArguments?.at(-1) : undefined;
  return element && { node: element, scope };
}
