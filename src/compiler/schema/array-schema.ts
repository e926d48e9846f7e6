import { isTupleTypeNode } from "typescript/ast";
import { ElementFlags, type Type, type TypeReference } from "typescript/sync";
import { docCommentOf } from "../doc-comment.js";
import { annotate, noteOf } from "./notes.js";
import { allowsUndefined } from "./union-schema.js";
import type { Schema, Walk } from "./walk.js";
import { type Resolved, resolveWritten, writtenElement } from "./written-type.js";

export function isList(walk: Pick<Walk, "checker">, type: Type): type is TypeReference {
  return (
    type.isTypeReference() &&
    !(type as Type).isClassOrInterface() &&
    (type.isTupleType() || walk.checker.isArrayType(type))
  );
}

export function arraySchema(walk: Walk, type: TypeReference, path: string, written: Resolved | undefined): Schema {
  const elements = walk.checker.getTypeArguments(type);
  if (elements.some(allowsUndefined)) walk.needsCast = true;
  if (!type.isTupleType()) {
    return {
      type: "array",
      items: walk.schemaOf(elements[0] as Type, { path: `${path}[]`, written: writtenElement(written) }),
    };
  }

  const flags = type.getTarget().elementFlags;
  if (flags.slice(0, -1).some((flag) => flag & ElementFlags.Variable)) {
    return walk.refuse(
      { path },
      "is a tuple with elements after its rest, which a schema cannot express. Put the rest last.",
    );
  }
  const nodes = written && isTupleTypeNode(written.node) ? written.node.elements : [];
  const schemas = flags.map((flag, index) => {
    const node = nodes.length === flags.length ? nodes[index] : undefined;
    const whole = node && { node, scope: written?.scope };
    const element = whole && flag & ElementFlags.Rest ? writtenElement(resolveWritten(walk, whole)) : whole;
    const place = { path: `${path}[${index}]`, written: element };
    const schema = walk.schemaOf(elements[index] as Type, place);
    return node ? annotate(schema, noteOf(docCommentOf(node)), (sentence) => walk.refuse(place, sentence)) : schema;
  });
  const rest = (flags.at(-1) ?? 0) & ElementFlags.Variable ? schemas.pop() : undefined;
  const minItems = flags.filter((flag) => flag & ElementFlags.Required).length;
  return {
    type: "array",
    ...(schemas.length > 0 && { prefixItems: schemas }),
    ...(minItems > 0 && { minItems }),
    ...(rest ? { items: rest } : { maxItems: schemas.length }),
  };
}
