import JSONParser from "@streamparser/json/jsonparser.js";
import { isRecord, setOwn } from "../protocol/json.js";
import type { JsonValue } from "../protocol/json.js";
import { DEFAULT_LIMITS } from "../protocol/limits.js";
import type { Limits } from "../protocol/limits.js";

/** One call's arguments while a model is still writing them. They are unchecked: show them, never act on them. */
export interface PartialArguments {
  /** Adds the next piece of text and returns `value`. Never throws for what a model sent. */
  push(text: string): { readonly [key: string]: JsonValue };
  /** The arguments so far. It is one object that grows in place, so copy it to keep a moment of it. */
  readonly value: { readonly [key: string]: JsonValue };
  /** `stopped` means that the text is not plain JSON or passed a limit, and that `value` stays as it is. */
  readonly state: "reading" | "complete" | "stopped";
}

/** Use this to show a call as it is being written. Make one for each call; the whole stream costs linear time. */
export function partialArguments(
  limits: Partial<Pick<Limits, "argumentBytes" | "argumentDepth">> = {},
): PartialArguments {
  const { argumentBytes = DEFAULT_LIMITS.argumentBytes, argumentDepth = DEFAULT_LIMITS.argumentDepth } = limits;
  const parser = new JSONParser({ emitPartialTokens: true, emitPartialValues: true });
  const encoder = new TextEncoder();
  let bytes = 0;
  let heldBack = "";
  /** The string being written, which the parser itself adds only when it ends. */
  let draft: { parent: object; key: string | number; text: string } | undefined;
  const reader = {
    value: {} as Record<string, JsonValue>,
    state: "reading" as PartialArguments["state"],
    push(text: string): Record<string, JsonValue> {
      if (reader.state !== "reading") return reader.value;
      // More characters than the limit has bytes need not be encoded to be too many.
      const piece = heldBack + text.slice(0, argumentBytes + 2);
      // Half of a surrogate pair cannot be encoded until the other half comes.
      heldBack = /[\ud800-\udbff]/.test(piece.slice(-1)) ? piece.slice(-1) : "";
      const encoded = encoder.encode(heldBack ? piece.slice(0, -1) : piece);
      if (Array.isArray(draft?.parent)) draft.parent.pop();
      try {
        if ((bytes += encoded.length) > argumentBytes) throw new RangeError("Too large");
        parser.write(encoded);
      } catch {
        if (reader.state === "reading") reader.state = "stopped";
      }
      if (draft) setOwn(draft.parent, draft.key, draft.text);
      return reader.value;
    },
  };
  parser.onValue = ({ value, key, parent, stack, partial }) => {
    const root = stack[1]?.value ?? parent ?? value;
    if (!isRecord(root) || stack.length > argumentDepth) throw new RangeError("Not an object within the limits");
    reader.value = root as Record<string, JsonValue>;
    if (stack.length === 0) reader.state = "complete";
    // Half of a string is a true beginning. Half of a number is another number, so it waits.
    draft =
      partial && typeof value === "string" && parent && key !== undefined ? { parent, key, text: value } : undefined;
  };
  return reader;
}
