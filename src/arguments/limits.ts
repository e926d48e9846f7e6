import type { ReadSettings } from "../protocol/arguments.js";
import { refusalAt } from "./refusal.js";
import type { Refusal } from "./refusal.js";

/** Validators recurse, so no setting lifts the depth to where a model could overflow the stack. */
export function depthLimit(settings: ReadSettings): number {
  return Math.min(settings.argumentDepth, 256);
}

export function exceedsBytes(text: string, limit: number): boolean {
  return text.length * 3 > limit && (text.length > limit || new TextEncoder().encode(text).length > limit);
}

export function tooLarge(settings: ReadSettings): Refusal {
  return refusalAt("", `larger than the limit of ${settings.argumentBytes} bytes; send less in one call`);
}

export function tooDeep(settings: ReadSettings): Refusal {
  return refusalAt("", `nested deeper than the limit of ${depthLimit(settings)} levels`);
}
