// Finds what to add to a file so that `tool(fn)` works in it. No edit adds a line above the end, so line numbers hold.
import * as ast from "typescript/ast";
import type { Computed } from "./cache.js";
import { BIND, MARK, markingCode } from "./marking-code.js";
import { isStatic } from "./modifiers.js";
import { type Problem, throwIfAny } from "./problems.js";
import { withProgram } from "./session.js";
import { deriveFunctions } from "./signature/derive-function.js";
import { findFunctions, type Site, toolArguments } from "./signature/find-functions.js";

/** Puts `text` in place of the source from `start` to `end`, or inserts it if there is no `end`. */
export type Edit = { start: number; end?: number; text: string };

export function planEdits(file: string, text: string): Computed<Edit[]> {
  return withProgram(file, text, ({ program, source }) => {
    const problems: Problem[] = [];
    const sites = findFunctions(source, problems);
    const derivations = deriveFunctions(program, sites, problems);
    if (problems.length > 0 && hasLostItsTypes(source, sites)) return [];
    throwIfAny(problems);
    const edits = [...derivations.flatMap(({ site }, index) => markingEdits(site, index)), ...bindingEdits(source)];
    return edits.length === 0 ? [] : [...edits, { start: text.length, text: markingCode(file, derivations) }];
  });
}

/** What tsc emits keeps its `@tool` comments. It must still load, since a generated module calls it. */
function hasLostItsTypes({ fileName, text }: ast.SourceFile, sites: readonly Site[]): boolean {
  const takesParameters = sites.some(({ implementation }) => implementation.parameters.length > 0);
  return /\.[cm]?jsx?$/.test(fileName) && takesParameters && !/@(param|type)\s*\{/.test(text);
}

function markingEdits({ name, declaration, implementation }: Site, index: number): Edit[] {
  const quoted = JSON.stringify(name);
  const wrap = (node: ast.Node, rest: string): Edit[] => [
    { start: node.getStart(), text: ` ${MARK}(${index}, ` },
    { start: node.end, text: `, ${rest})` },
  ];
  if (ast.isFunctionDeclaration(declaration)) {
    // A declaration is hoisted, so its mark must be too.
    const mark = {
      start: firstStatementBeside(declaration).getStart(),
      text: `;${MARK}(${index}, ${name || `${MARK}Default`});`,
    };
    const beforeParameters = (declaration.typeParameters ?? declaration.parameters).pos - 1;
    return name ? [mark] : [mark, { start: beforeParameters, text: ` ${MARK}Default` }];
  }
  if (!ast.isMethodDeclaration(declaration)) return wrap(implementation, `undefined, ${quoted}`);
  const owner = declaration.parent;
  if (ast.isObjectLiteralExpression(owner)) return wrap(owner, quoted);
  const mark = (type: string): string =>
    `${MARK}(${index}, ${type}${isStatic(declaration) ? "" : ".prototype"}, ${quoted});`;
  // After the class where possible, since experimental decorators replace methods only then.
  if (ast.isClassDeclaration(owner) && owner.name) return [{ start: owner.end, text: `;${mark(owner.name.text)}` }];
  return [{ start: owner.end - 1, text: `;static { ${mark("this")} }` }];
}

function firstStatementBeside(declaration: ast.Node): ast.Node {
  const statements: readonly ast.Node[] = (declaration.parent as ast.Block).statements;
  return (
    statements.find((node) => !(ast.isExpressionStatement(node) && ast.isStringLiteral(node.expression))) ?? declaration
  );
}

/** Makes `tool(service.search)` keep `service` as `this`. Any value that is not a compiled function passes as it is. */
function bindingEdits(source: ast.SourceFile): Edit[] {
  return toolArguments(source).flatMap((argument): Edit[] => {
    if (!ast.isPropertyAccessExpression(argument) || !isPlainRead(argument)) return [];
    const lineBreaks = source.text.slice(argument.expression.end, argument.end).replace(/[^\r\n]/g, "");
    return [
      { start: argument.getStart(), text: `${BIND}(` },
      {
        start: argument.expression.end,
        end: argument.end,
        text: `,${lineBreaks} ${JSON.stringify(argument.name.text)})`,
      },
    ];
  });
}

function isPlainRead({ name, expression, flags }: ast.PropertyAccessExpression): boolean {
  return (
    ast.isIdentifier(name) && expression.kind !== ast.SyntaxKind.SuperKeyword && !(flags & ast.NodeFlags.OptionalChain)
  );
}
