// Reads the marker properties that src/context/markers.ts puts on injected types.
import { type Type, TypeFlags } from "typescript/sync";

export const HOST_MARKER = "~injected:";
export const CALL_ID_MARKER = "~callId";
export const STEPS_MARKER = "~steps";
const OWN_MARKERS = [CALL_ID_MARKER, STEPS_MARKER, "~runtime"];

/** The names of the markers on a type, or on any member of a union. A key that is no literal gives a bare prefix. */
export function markersOf(type: Type): string[] {
  if (type.isUnionType()) return [...new Set(type.getTypes().flatMap(markersOf))];
  if (type.isTypeParameter()) {
    const constraint = type.getConstraint();
    return constraint ? markersOf(constraint) : [];
  }
  if (!(type.flags & (TypeFlags.Object | TypeFlags.Intersection))) return [];
  const markers = type
    .getProperties()
    .map(({ name }) => name)
    .filter((name) => name.startsWith(HOST_MARKER) || OWN_MARKERS.includes(name));
  const hasLooseKey = type
    .getIndexInfos()
    .some(({ keyType }) => keyType.isTemplateLiteralType() && keyType.texts[0]?.startsWith(HOST_MARKER));
  return hasLooseKey ? [...markers, HOST_MARKER] : markers;
}
