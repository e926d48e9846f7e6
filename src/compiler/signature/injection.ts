import * as ast from "typescript/ast";
import type { Type } from "typescript/sync";
import type { InjectedArgument } from "../../tool/derived-function.js";
import { CALL_ID_MARKER, HOST_MARKER, markersOf, STEPS_MARKER } from "../markers.js";
import type { Report } from "../problems.js";
import { allowsUndefined, presentMembers } from "../schema/union-schema.js";

/** What a parameter or member of this type is given, unless it is the model's to choose. */
export function injectionOf(type: Type, isOptional: boolean, report: Report): InjectedArgument | undefined {
  const markers = markersOf(type);
  // `Injected<ToolCallId, "id">` and the like are host values, whatever else they are marked as.
  const hostMarkers = markers.filter((marker) => marker.startsWith(HOST_MARKER));
  const [marker, ...others] = hostMarkers.length > 0 ? hostMarkers : markers;
  if (marker === undefined) return undefined;
  const optional = isOptional || allowsUndefined(type);
  if (others.length > 0 || marker === HOST_MARKER) {
    report('does not name one thing to inject. Give it a single literal key, as in Injected<T, "user">.');
  } else if (
    type.isUnionType() &&
    presentMembers(type)
      .filter((member) => markersOf(member).length === 0)
      .some(isModelValue)
  ) {
    report('is injected in only some branches of its type. Put the whole union inside Injected<A | B, "key">.');
  }
  if (marker === CALL_ID_MARKER) return { from: "callId", optional };
  if (!marker.startsWith(HOST_MARKER)) return { from: marker === STEPS_MARKER ? "steps" : "runtime" };
  const key = marker.slice(HOST_MARKER.length);
  if (key in Object.prototype) report(`injects "${key}", which every object already has. Choose another key.`);
  return { from: "host", key, optional };
}

/** `null` cannot carry a marker, and `{}` is how `Injected<unknown, ...>` lets any value in. */
function isModelValue(type: Type): boolean {
  if (type.isIntrinsicType()) return type.intrinsicName !== "null";
  return !type.isObjectType() || type.getProperties().length > 0;
}

/**
 * Whether the author wrote `Injected` around a value, as in `Pick<Injected<User, "user">, "id">`, which drops
 * the marker.
 */
export function mentionsInjected(node: ast.Node | undefined): boolean {
  if (!node || ast.isTypeLiteralNode(node)) return false;
  if (ast.isTypeReferenceNode(node) && /(^|\.)Injected$/.test(node.typeName.getText())) return true;
  return node.forEachChild(mentionsInjected) === true;
}
