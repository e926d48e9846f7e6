export const FORM = "application/x-www-form-urlencoded";
export const MULTIPART = "multipart/form-data";
export const BYTES = "application/octet-stream";

/** A media type without its parameters. */
export function essenceOf(mediaType: string): string {
  return mediaType.replace(/;.*/s, "").trim().toLowerCase();
}

export function isJson(mediaType: string): boolean {
  return /[/+]json$/.test(essenceOf(mediaType));
}

export function isText(mediaType: string): boolean {
  return /^text\/|[/+-](xml|yaml|(nd)?jsonl?|javascript|graphql|sql|urlencoded|jwt)$/.test(essenceOf(mediaType));
}

/** Whether it can be sent as it is. A document may also give a range, such as `image/*`. */
export function isConcrete(mediaType: string): boolean {
  return /^[\w.+-]+\/[\w.+-]+( *;[ -~]*)?$/.test(mediaType);
}
