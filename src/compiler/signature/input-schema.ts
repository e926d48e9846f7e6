import * as ast from "typescript/ast";
import { setOwn } from "../../protocol/json.js";
import type { Argument } from "../../tool/derived-function.js";
import { docCommentOf } from "../doc-comment.js";
import { annotate, noteOf } from "../schema/notes.js";
import { objectSchema } from "../schema/object-schema.js";
import type { Schema, Walk } from "../schema/walk.js";
import { resolveWritten, typeNodeOf } from "../schema/written-type.js";
import { defaultValue } from "./default-value.js";
import type { Parameter } from "./parameter.js";

/** What one parameter adds to the tool's input, as an object schema, and how its value is put together again. */
export type Contribution = { schema: Schema; argument: Argument };

export function isChosenByModel({ injection, object }: Parameter): boolean {
  return !injection && !object?.isAllHidden;
}

export function contributionOf(walk: Walk, parameter: Parameter, isSole: boolean): Contribution {
  const { injection, object, node } = parameter;
  if (injection) return { schema: {}, argument: injection };
  const isFlattened =
    object && (isSole || object.isAllHidden || object.injected.length > 0 || ast.isObjectBindingPattern(node.name));
  return isFlattened ? flattened(walk, parameter, object, isSole) : named(walk, parameter, isSole);
}

function named(walk: Walk, { node, type, name: given, isOptional }: Parameter, isSole: boolean): Contribution {
  const name = given || "input";
  const place = { path: name, written: typeNodeOf(node) };
  if (!given && !isSole)
    walk.refuse({ path: node.name.getText() }, "has no name to show the model. Name it in a @param.");
  const described = annotate(walk.schemaOf(type, place), noteOf(docCommentOf(node)), (text) =>
    walk.refuse(place, text),
  );
  const schema = withDefault(walk, described, node.initializer);
  const isRequired = node.dotDotDotToken ? Number(schema.minItems) > 0 : !isOptional;
  return {
    schema: { properties: { [name]: schema }, required: isRequired ? [name] : [] },
    argument: { from: node.dotDotDotToken ? "rest" : "input", name },
  };
}

function flattened(
  walk: Walk,
  { node, name, isOptional }: Parameter,
  { type, injected }: NonNullable<Parameter["object"]>,
  isSole: boolean,
): Contribution {
  const path = name || "options";
  const written = typeNodeOf(node);
  const hidden = injected.map(([member]) => member);
  const schema = objectSchema(walk, type, path, written && resolveWritten(walk, written), hidden);
  const properties = schema.properties ?? {};
  if ((schema.additionalProperties || schema.patternProperties) && (!isSole || hidden.length > 0)) {
    walk.refuse({ path }, "takes any key, so it cannot share the input with other values. Remove its index signature.");
  }
  for (const element of ast.isObjectBindingPattern(node.name) ? node.name.elements : []) {
    const key = element.propertyName ?? element.name;
    if (!element.initializer || !key || !("text" in key) || !Object.hasOwn(properties, key.text)) continue;
    setOwn(properties, key.text, withDefault(walk, properties[key.text] as Schema, element.initializer));
  }
  const fields = isSole ? undefined : Object.keys(properties);
  return {
    schema,
    argument: { from: "fields", fields, injected, optional: isOptional && !schema.required && hidden.length === 0 },
  };
}

function withDefault(walk: Walk, schema: Schema, initializer: ast.Node | undefined): Schema {
  const value = initializer && defaultValue(walk.checker, initializer);
  return value === undefined ? schema : { ...schema, default: value };
}
