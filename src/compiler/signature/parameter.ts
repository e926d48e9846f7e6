import * as ast from "typescript/ast";
import { SymbolFlags, type Type, TypeFlags } from "typescript/sync";
import type { InjectedArgument } from "../../tool/derived-function.js";
import { isList } from "../schema/array-schema.js";
import { isLeftOut, objectFault } from "../schema/object-schema.js";
import { allowsUndefined, presentMembers } from "../schema/union-schema.js";
import type { Walk } from "../schema/walk.js";
import { injectionOf, mentionsInjected } from "./injection.js";

/** One parameter, sorted into what is injected and what the model chooses. */
export type Parameter = {
  node: ast.ParameterDeclaration;
  type: Type;
  /** Empty for a destructured parameter that no `@param` names. */
  name: string;
  isOptional: boolean;
  injection?: InjectedArgument;
  /** Present if the type is one plain object, which may be flattened. */
  object?: { type: Type; injected: [string, InjectedArgument][]; isAllHidden: boolean };
};

const LOST_MARKER =
  "names Injected in a type that loses its mark, which would show it to the model. Make Injected the outermost type.";

export function readParameter(walk: Walk, node: ast.ParameterDeclaration, type: Type): Parameter {
  const name = ast.isIdentifier(node.name) ? node.name.text : "";
  const path = name || "options";
  const isOptional = node.questionToken !== undefined || node.initializer !== undefined || allowsUndefined(type);
  const parameter = { node, type, name, isOptional };
  const injection = readInjection(walk, path, node, type, isOptional);
  if (injection) return { ...parameter, injection };
  const object = node.dotDotDotToken ? undefined : plainObject(walk, type);
  if (!object) return parameter;

  const members = object.getProperties();
  const types = members.length > 0 ? walk.checker.getTypeOfSymbol(members) : [];
  const injected = members.flatMap((member, index): [string, InjectedArgument][] => {
    const isMemberOptional = (member.flags & SymbolFlags.Optional) !== 0;
    const declaration = member.declarations[0]?.resolve();
    const found = readInjection(walk, `${path}.${member.name}`, declaration, types[index] as Type, isMemberOptional);
    return found ? [[member.name, found]] : [];
  });
  const leftOut = members.filter((member, index) => isLeftOut(object, member, types[index] as Type));
  const isAllHidden = members.length > 0 && injected.length + leftOut.length === members.length;
  return { ...parameter, object: { type: object, injected, isAllHidden } };
}

function readInjection(
  walk: Walk,
  path: string,
  declaration: ast.Node | undefined,
  type: Type,
  isOptional: boolean,
): InjectedArgument | undefined {
  const injection = injectionOf(type, isOptional, (sentence) => walk.refuse({ path }, sentence));
  const isLost =
    !injection && !(type.flags & TypeFlags.Any) && mentionsInjected((declaration as { type?: ast.Node })?.type);
  if (isLost) walk.refuse({ path }, LOST_MARKER);
  return injection;
}

function plainObject(walk: Walk, type: Type): Type | undefined {
  const [only, ...others] = presentMembers(type);
  if (!only || others.length > 0) return undefined;
  if (only.isTypeParameter()) {
    const constraint = only.getConstraint();
    return constraint && plainObject(walk, constraint);
  }
  const parts = only.isIntersectionType() ? only.getTypes() : [only];
  if (!parts.every((part) => part.isObjectType() && !isList(walk, part)) || objectFault(walk, only)) return undefined;
  const isRecord = only.getProperties().length === 0 && only.getIndexInfos().length > 0;
  return isRecord ? undefined : only;
}
