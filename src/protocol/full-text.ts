import type { ContentPart } from "./call.js";

/** The uncut text behind content that was cut to its budget. Keyed on the content, so it follows a copied result. */
export const fullTexts: WeakMap<readonly ContentPart[], string> = new WeakMap();
