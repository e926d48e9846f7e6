import { type Node, SyntaxKind } from "typescript/ast";

function hasModifier(node: Node, ...kinds: SyntaxKind[]): boolean {
  return node.getModifiers()?.some(({ kind }) => kinds.includes(kind)) ?? false;
}

export function isStatic(node: Node): boolean {
  return hasModifier(node, SyntaxKind.StaticKeyword);
}

export function isPrivate(node: Node): boolean {
  return hasModifier(node, SyntaxKind.PrivateKeyword, SyntaxKind.ProtectedKeyword);
}
