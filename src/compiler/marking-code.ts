import * as ast from "typescript/ast";
import { DERIVED_KEY } from "../tool/derived-function.js";
import { DATE_HELPER, datePlan } from "./dates.js";
import { transpile } from "./session.js";
import type { Derivation } from "./signature/derive-function.js";
import type { Site } from "./signature/find-functions.js";

export const MARK = "__toolhaftMark";
export const BIND = "__toolhaftBind";

/**
 * Declares the two functions that the edits call. It imports nothing, so it runs in any module system.
 * A mark goes on a prototype of the function's own, since that is what `bind` hands on to its copy.
 */
export function markingCode(file: string, derivations: readonly Derivation[]): string {
  const findings = derivations.map(({ site, derived, schema }) => ({
    derived,
    usesThis: usesThis(site),
    dates: datePlan(schema),
  }));
  const dateHelper = findings.some(({ dates }) => dates)
    ? transpile(`${file}.ts`, DATE_HELPER).value.code.replace("export {};", "")
    : "";
  const key = `Symbol.for(${JSON.stringify(DERIVED_KEY)})`;
  return `
;function ${MARK}(index, target, member, name) {
  const original = member === undefined ? target : target[member];
  const findings = JSON.parse(${JSON.stringify(findings.map((finding) => JSON.stringify(finding)))}[index]);
${dateHelper}
  if (findings.dates) findings.withDates = (json) => withDates(json, findings.dates);
  if (name && !original.name) Object.defineProperty(original, "name", { value: name });
  const mark = { [${key}]: { value: { ...findings, original } } };
  Object.setPrototypeOf(original, Object.create(Object.getPrototypeOf(original), mark));
  return target;
}
function ${BIND}(owner, member) {
  const value = owner[member];
  return typeof value === "function" && value[${key}] ? value.bind(owner) : value;
}
`;
}

function usesThis({ declaration, implementation }: Site): boolean {
  const { ThisKeyword, SuperKeyword, Decorator } = ast.SyntaxKind;
  const mentions = (node: ast.Node): boolean =>
    [ThisKeyword, SuperKeyword, Decorator].includes(node.kind) || node.forEachChild(mentions) === true;
  const isMember = ast.isClassElement(declaration) || ast.isObjectLiteralExpression(declaration.parent);
  return isMember && !ast.isArrowFunction(implementation) && mentions(implementation);
}
