import { imageMeta } from "image-meta";
import { accepting, type Accepts, bytesOf, NO_MEDIA } from "../wire/content.js";
import type { WireOptions } from "../wire/wire.js";

const PICTURES = accepting(/^image\/(png|jpeg|gif|webp)$/, 5);
const DOCUMENTS = accepting(/^application\/pdf$/, 30);

// A screenshot of a whole page is often longer than this, in far fewer bytes than the limit.
const LONGEST_SIDE = 8000;
// Enough base64 to reach an image's size, behind a photograph's metadata.
const HEADER_LENGTH = 131_072;

export function anthropicAccepts({ media = true }: WireOptions): Accepts {
  if (!media) return NO_MEDIA;
  return (part) => {
    const verdict = PICTURES(part);
    return verdict === true && longestSide(part.data) > LONGEST_SIDE ? "too large" : verdict || DOCUMENTS(part);
  };
}

/** Zero for an image whose header does not say. */
function longestSide(base64: string): number {
  try {
    const { width, height } = imageMeta(bytesOf(base64.slice(0, HEADER_LENGTH)));
    return Math.max(width, height);
  } catch {
    return 0;
  }
}
