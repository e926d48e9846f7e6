import * as ast from "typescript/ast";
import { type Checker, SymbolFlags } from "typescript/sync";
import { type JsonValue, setOwn } from "../../protocol/json.js";

export function unwrapExpression(node: ast.Node): ast.Node {
  const isWrapper = ast.isParenthesizedExpression(node) || ast.isAsExpression(node) || ast.isSatisfiesExpression(node);
  return isWrapper ? unwrapExpression(node.expression) : node;
}

/**
 * The value of an initializer, if it is known without running anything. The function applies its own default
 * anyway.
 */
export function defaultValue(checker: Checker, initializer: ast.Node): JsonValue | undefined {
  const node = unwrapExpression(initializer);
  if (node.kind === ast.SyntaxKind.NullKeyword) return null;
  if (ast.isStringLiteral(node)) return node.text;
  if (ast.isArrayLiteralExpression(node)) {
    const items = node.elements.map((item) => (ast.isSpreadElement(item) ? undefined : defaultValue(checker, item)));
    return items.includes(undefined) ? undefined : (items as JsonValue[]);
  }
  if (ast.isObjectLiteralExpression(node)) {
    const object = {};
    for (const member of node.properties) {
      if (!ast.isPropertyAssignment(member) || !("text" in member.name)) return undefined;
      const value = defaultValue(checker, member.initializer);
      if (value === undefined) return undefined;
      setOwn(object, member.name.text, value);
    }
    return object;
  }
  // A `let` has a literal type only by narrowing, and may change.
  if (ast.isIdentifier(node) && !isConstant(checker, node)) return undefined;
  const type = checker.getTypeAtLocation(node);
  if (!type.isLiteralType() || typeof type.value === "bigint") return undefined;
  return typeof type.value === "number" && !Number.isFinite(type.value) ? undefined : type.value;
}

function isConstant(checker: Checker, node: ast.Node): boolean {
  const symbol = checker.getSymbolAtLocation(node);
  const declaration = symbol?.valueDeclaration?.resolve();
  if (!declaration) return symbol !== undefined && (symbol.flags & SymbolFlags.Alias) !== 0;
  return (ast.getCombinedNodeFlags(declaration) & ast.NodeFlags.Const) !== 0;
}
