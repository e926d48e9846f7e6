import { ToolError } from "../../protocol/errors.js";
import { isRecord } from "../../protocol/json.js";
import { type Document, listOf, recordOf, textOf, Unusable } from "./document.js";
import { styleOf } from "./endpoint.js";
import { flatten, UNIONS } from "./flatten.js";
import { BYTES, essenceOf, FORM, isConcrete, isJson, isText, MULTIPART } from "./media-types.js";
import type { Node } from "./parse.js";
import { isBinary } from "./schemas.js";
import { joinPairs, type Pair, pairsInStyle, percentEncode, textOfValue, verbatim } from "./styles.js";

/** Best first, for an operation that takes several. */
const KINDS = ["json", "form", "multipart", "text", "bytes"] as const;

/** The one way in which a tool sends its body. */
export type Body = {
  readonly kind: (typeof KINDS)[number];
  readonly mediaType: string;
  /** Flattened, as are the branches of its union. */
  readonly schema: Node;
  readonly encoding: Node;
  /** The fields that hold a file or a list of files, with the media type of each. */
  readonly files: ReadonlyMap<string, string>;
};

export function bodyOf(document: Document, requestBody: Node): Body | undefined {
  const offered = Object.entries(recordOf(requestBody.content));
  if (offered.length === 0) return undefined;
  const bodies = offered.flatMap(([mediaType, media]) => candidate(document, mediaType, recordOf(media)) ?? []);
  // Only multipart can carry a file.
  const rank = ({ kind, files }: Body): number => (kind === "multipart" && files.size > 0 ? -1 : KINDS.indexOf(kind));
  const [best] = bodies.toSorted((one, other) => rank(one) - rank(other));
  if (best) return best;
  throw new Unusable(
    `Its body is structured ${offered.map(([type]) => type).join(" or ")}, which cannot be built from JSON. ` +
      'Add a JSON or form body to the document, or give this one "type: string" so that the model writes it whole.',
  );
}

function candidate(document: Document, offered: string, media: Node): Body | undefined {
  const schema = withBranches(document, media.schema);
  const kind = kindOf(essenceOf(offered), schema);
  if (!kind) return undefined;
  const encoding = recordOf(media.encoding);
  const fallback = kind === "json" ? "application/json" : kind === "text" ? "text/plain" : BYTES;
  const files = new Map<string, string>();
  for (const [name, field] of kind === "multipart" ? fieldsOf(schema) : []) {
    const flat = flatten(document, field);
    const item = flat.type === "array" ? flatten(document, flat.items) : flat;
    const mediaType = textOf(recordOf(encoding[name]).contentType ?? item.contentMediaType).replace(/,.*/s, "");
    // OpenAPI 3.1 gives a file no type at all.
    const isUntyped = Object.keys(item).every((keyword) => /^(description|title|x-.*)$/.test(keyword));
    if (isBinary(item) || (isUntyped && mediaType !== "" && !isJson(mediaType)))
      files.set(name, isConcrete(mediaType) ? mediaType : BYTES);
  }
  return { kind, mediaType: isConcrete(offered) ? offered : fallback, schema, encoding, files };
}

function kindOf(mediaType: string, schema: Node): Body["kind"] | undefined {
  const isScalar = schema.type === "string" || schema.type === "file";
  const isStructured = !isScalar && ["properties", "items", ...UNIONS].some((keyword) => keyword in schema);
  if (isJson(mediaType)) return schema.format === "binary" ? "text" : "json";
  if (mediaType === FORM) return isScalar ? "text" : "form";
  if (mediaType === MULTIPART && !isScalar) return "multipart";
  // JSON is also YAML, and a range such as */* takes it too.
  if (/^(\*|application)\/\*$|yaml$/.test(mediaType) && !isScalar && (isStructured || schema.type)) return "json";
  if (mediaType === BYTES) return "bytes";
  if (isStructured) return undefined;
  if (isText(mediaType)) return "text";
  return isScalar && !isBinary(schema) && !/^(image|audio|video)\//.test(mediaType) ? "text" : "bytes";
}

/** The branches of a union at the top are written out too, so that `bind` can reach their fields. */
function withBranches(document: Document, schema: unknown, depth = 0): Node {
  const flat = { ...flatten(document, schema) };
  for (const keyword of depth < 3 ? UNIONS : []) {
    if (flat[keyword]) flat[keyword] = listOf(flat[keyword]).map((each) => withBranches(document, each, depth + 1));
  }
  return flat;
}

/** The top-level fields of a body, in any of its branches. */
export function fieldsOf(schema: Node): [name: string, schema: unknown][] {
  const branches = UNIONS.flatMap((keyword) => listOf(schema[keyword]).map(recordOf));
  return [...Object.entries(recordOf(schema.properties)), ...branches.flatMap(fieldsOf)];
}

export type Content = { readonly mediaType: string; readonly data: string | Blob };

export function writeBody(body: Body, value: unknown): Content {
  const { kind, mediaType } = body;
  if (kind === "json") return { mediaType, data: JSON.stringify(value) };
  if (kind === "text") return { mediaType, data: textOfValue(value) };
  if (kind === "bytes") return { mediaType, data: new Blob([bytesOf("body", value)]) };
  const fields = Object.entries(recordOf(value));
  if (kind === "multipart") return writeMultipart(fields.flatMap(([name, field]) => partsOf(body, name, field)));
  return { mediaType, data: joinPairs(fields.flatMap(([name, field]) => formPairsOf(body, name, field))) };
}

/** A field that names no style is written by its content type, which for an object is JSON. */
export function hasStyle(encoding: Node): boolean {
  return (encoding.style ?? encoding.explode ?? encoding.allowReserved) !== undefined;
}

function formPairsOf(body: Body, name: string, value: unknown): Pair[] {
  const encoding = recordOf(body.encoding[name]);
  if (hasStyle(encoding)) return pairsInStyle(name, value, styleOf(encoding, "query"));
  const texts = isJson(textOf(encoding.contentType)) ? [JSON.stringify(value)] : [value].flat().map(textOfValue);
  return texts.map((text) => [percentEncode(name), percentEncode(text)]);
}

type Part = { readonly name: string; readonly mediaType?: string; readonly data: string | Uint8Array<ArrayBuffer> };

function partsOf(body: Body, name: string, value: unknown): Part[] {
  if (value === null) return [];
  const fileType = body.files.get(name);
  if (fileType) return [value].flat().map((file) => ({ name, mediaType: fileType, data: bytesOf(name, file) }));
  const encoding = recordOf(body.encoding[name]);
  if (hasStyle(encoding))
    return pairsInStyle(name, value, styleOf(encoding, "query"), verbatim).map(([name, data]) => ({ name, data }));
  const declared = textOf(encoding.contentType);
  if (isJson(declared) && isConcrete(declared) && typeof value === "object")
    return [{ name, mediaType: declared, data: JSON.stringify(value) }];
  return [value].flat().map((item) => ({
    name,
    mediaType: isRecord(item) ? "application/json" : isConcrete(declared) ? declared : undefined,
    data: textOfValue(item),
  }));
}

// `FormData` can give a part a content type only by making it a file, and it rewrites the line ends of a text.
function writeMultipart(parts: readonly Part[]): Content {
  const boundary = `toolhaft-${crypto.randomUUID()}`;
  const chunks = parts.flatMap(({ name, mediaType, data }) => {
    const quoted = `"${name.replaceAll(/["\\\r\n]/g, encodeURIComponent)}"`;
    const filename = typeof data === "string" ? "" : `; filename=${quoted}`;
    const type = mediaType ? `Content-Type: ${mediaType}\r\n` : "";
    return [`--${boundary}\r\nContent-Disposition: form-data; name=${quoted}${filename}\r\n${type}\r\n`, data, "\r\n"];
  });
  return { mediaType: `${MULTIPART}; boundary=${boundary}`, data: new Blob([...chunks, `--${boundary}--\r\n`]) };
}

function bytesOf(name: string, base64: unknown): Uint8Array<ArrayBuffer> {
  try {
    return Uint8Array.from(atob(textOfValue(base64)), (character) => character.charCodeAt(0));
  } catch {
    throw new ToolError(`"${name}" is not valid base64.`);
  }
}
