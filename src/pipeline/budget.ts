import type { ContentPart } from "../protocol/call.js";
import { fullTexts } from "../protocol/full-text.js";
import { textOf } from "../protocol/result.js";

// Enough to see the end of any character that a script or an emoji makes of several code points.
const LOOKAHEAD = 64;

/** The longest start of `text`, up to `length`, that ends between two characters as a reader sees them. */
export function startOf(text: string, length: number): string {
  if (text.length <= length) return text;
  const characters = new Intl.Segmenter().segment(text.slice(0, length + LOOKAHEAD));
  return text.slice(0, characters.containing(length)?.index);
}

export function textLength(content: readonly ContentPart[]): number {
  let length = 0;
  for (const part of content) if (part.type === "text") length += part.text.length;
  return length;
}

/** Cuts the text to the budget, with a notice. Media is kept. */
export function withinBudget(content: ContentPart[], budget: number): ContentPart[] {
  if (textLength(content) <= budget) return content;

  const fullText = textOf({ content });
  const shown = startOf(fullText, budget);
  const text = `${shown}\n[Truncated: showing the first ${shown.length} of ${fullText.length} characters.]`;
  const cut: ContentPart[] = [{ type: "text", text }, ...content.filter((part) => part.type !== "text")];
  fullTexts.set(cut, fullText);
  return cut;
}
