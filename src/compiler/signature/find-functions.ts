import * as ast from "typescript/ast";
import { type DocComment, docCommentOf } from "../doc-comment.js";
import { isPrivate, isStatic } from "../modifiers.js";
import { type Problem, problemAt } from "../problems.js";
import { unwrapExpression } from "./default-value.js";

type Implementation = ast.FunctionDeclaration | ast.MethodDeclaration | ast.FunctionExpression | ast.ArrowFunction;

/** A function with a `@tool` comment. */
export type Site = {
  /** Empty for an anonymous default export. */
  name: string;
  /** The node that declares the name. */
  declaration: ast.Node;
  implementation: Implementation;
  comment: DocComment;
};

const NOT_A_FUNCTION =
  "@tool is on something other than a function with a body. " +
  "Put it on a function declaration, a method, or a name set directly to an arrow function.";

export function findFunctions(source: ast.SourceFile, problems: Problem[]): Site[] {
  const mentions = [...source.text.matchAll(/@tool\b/g)].map(({ index }) => index);
  const mentionsWithin = (start: number, end: number): boolean => mentions.some((at) => at >= start && at < end);
  const sites: Site[] = [];
  const visit = (node: ast.Node): void => {
    if (!mentionsWithin(node.pos, node.end) || node.flags & ast.NodeFlags.Reparsed) return;
    // A comment belongs to the outermost node that starts after it.
    const isOutermost = node.parent === source || node.pos !== node.parent.pos;
    const comment = isOutermost && mentionsWithin(node.pos, node.getStart()) ? docCommentOf(node) : undefined;
    if (comment?.tags.some(({ name }) => name === "tool")) {
      const site = siteAt(node, comment);
      if (typeof site === "string") problems.push(problemAt(node, site));
      else sites.push(site);
    }
    node.forEachChild(visit);
  };
  source.forEachChild(visit);
  return sites;
}

/** The site, or why there is none. */
function siteAt(node: ast.Node, comment: DocComment): Site | string {
  const declaration = ast.isVariableStatement(node) ? (node.declarationList.declarations[0] as ast.Node) : node;
  const nameNode = (declaration as { name?: ast.Node }).name;
  if (nameNode && (isPrivate(declaration) || !(ast.isIdentifier(nameNode) || ast.isStringLiteral(nameNode)))) {
    return `"${nameNode.getText()}" is private or computed, so it cannot be a tool. Give it a plain public name.`;
  }
  const name = nameNode?.text ?? "";
  if (isOverloaded(declaration, name)) {
    return `Function "${name}" has overloads, but a tool has one schema. Keep one signature, using a union.`;
  }
  const implementation = implementationOf(declaration);
  if (!implementation) return NOT_A_FUNCTION;
  const [first] = implementation.parameters;
  const isLoose = !ast.isClassElement(declaration) && !ast.isObjectLiteralExpression(declaration.parent);
  if (isLoose && first?.name.getText() === "this" && first.type?.kind !== ast.SyntaxKind.VoidKeyword) {
    return `Parameter "this" of "${name}" has no value in a tool. Use a method, or an Injected<T, "key">.`;
  }
  return { name, declaration, implementation, comment };
}

function implementationOf(node: ast.Node): Implementation | undefined {
  if (ast.isFunctionDeclaration(node) || ast.isMethodDeclaration(node)) return node.body ? node : undefined;
  const holdsValue =
    ast.isVariableDeclaration(node) || ast.isPropertyDeclaration(node) || ast.isPropertyAssignment(node);
  const initializer = holdsValue ? node.initializer : ast.isExportAssignment(node) ? node.expression : undefined;
  const value = initializer && unwrapExpression(initializer);
  return value && (ast.isArrowFunction(value) || ast.isFunctionExpression(value)) ? value : undefined;
}

function isOverloaded(node: ast.Node, name: string): boolean {
  if (!ast.isFunctionDeclaration(node) && !ast.isMethodDeclaration(node)) return false;
  const isTwin = (other: ast.Node): boolean =>
    other !== node &&
    other.kind === node.kind &&
    (other as ast.FunctionDeclaration).name?.text === name &&
    isStatic(other) === isStatic(node);
  return node.parent.forEachChild(isTwin) === true;
}

/** The first argument of each call of a function named `tool`. */
export function toolArguments(source: ast.SourceFile): ast.Node[] {
  const calls = [...source.text.matchAll(/\btool\s*[(<]/g)].map(({ index }) => index);
  const found: ast.Node[] = [];
  const visit = (node: ast.Node): void => {
    if (!calls.some((at) => at >= node.pos && at < node.end)) return;
    if (ast.isCallExpression(node) && /(^|\.)tool$/.test(node.expression.getText()))
      found.push(...node.arguments.slice(0, 1));
    node.forEachChild(visit);
  };
  visit(source);
  return found;
}
