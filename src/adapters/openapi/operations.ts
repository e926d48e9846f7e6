import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import { type Document, flagOf, listOf, recordOf, textOf, Unusable } from "./document.js";
import type { OpenApiOperation } from "./options.js";
import type { Node } from "./parse.js";

/** An operation, with what the document says of it and of its path. */
export type Operation = { readonly about: OpenApiOperation; readonly node: Node; readonly pathItem: Node };

const METHODS = new Set(["get", "put", "post", "delete", "options", "head", "patch", "trace"]);
/** The longest name that every provider takes. */
const LONGEST_NAME = 64;

/** Every operation, named. Names are given before any is left out, so that `include` cannot change them. */
export function operationsOf(
  document: Document,
  prefix: string,
  skip: (name: string, reason: string) => void,
): Operation[] {
  const found: Operation[] = [];
  for (const [path, item] of Object.entries(recordOf(document.root.paths))) {
    if (path.startsWith("x-")) continue;
    try {
      const pathItem = document.follow(item);
      for (const [method, value] of Object.entries(pathItem)) {
        if (!METHODS.has(method.toLowerCase())) continue;
        const node = document.follow(value);
        found.push({ about: describe(method.toUpperCase(), path, node), node, pathItem });
      }
    } catch (thrown) {
      if (!(thrown instanceof Unusable)) throw thrown;
      skip(path, thrown.message);
    }
  }
  return withUniqueNames(found, LONGEST_NAME - prefix.length);
}

function describe(method: string, path: string, node: Node): OpenApiOperation {
  const operationId = textOf(node.operationId) || undefined;
  const name = legalName(operationId ?? "") || legalName(`${method.toLowerCase()} ${path}`);
  return {
    name,
    operationId,
    method,
    path,
    tags: listOf(node.tags).map(textOf),
    deprecated: flagOf(node.deprecated) === true,
  };
}

function legalName(text: string): string {
  if (/^[a-z_][\w-]*$/i.test(text)) return text;
  const words = text.normalize("NFKD").replaceAll(/\p{M}/gu, "").match(/\w+/g) ?? [];
  return words.join("_").replace(/^\d/, "_$&");
}

/** A long or shared name ends in a hash of the method and path. A count would change with the document's order. */
function withUniqueNames(operations: readonly Operation[], room: number): Operation[] {
  const uses = new Map<string | undefined, number>();
  const verbatimUses = new Map<string | undefined, number>();
  for (const { about } of operations) {
    uses.set(about.name, (uses.get(about.name) ?? 0) + 1);
    verbatimUses.set(about.operationId, (verbatimUses.get(about.operationId) ?? 0) + 1);
  }
  return operations.map((operation) => {
    const { name, operationId, method, path } = operation.about;
    const isOwn = (name === operationId ? verbatimUses : uses).get(name) === 1;
    if (isOwn && name.length <= room) return operation;
    const suffix = `_${bytesToHex(sha256(utf8ToBytes(`${method} ${path}`))).slice(0, 8)}`;
    const unique = name.slice(0, Math.max(0, room - suffix.length)) + suffix;
    return { ...operation, about: { ...operation.about, name: unique } };
  });
}

export function descriptionOf({ about, node, pathItem }: Operation): string {
  const texts = (source: Node): string[] =>
    [source.summary, source.description].map((text) => textOf(text).trim()).filter(Boolean);
  const own = texts(node).length > 0 ? texts(node) : texts(pathItem);
  const description = [...new Set(own)].join("\n\n") || `${about.method} ${about.path}`;
  return about.deprecated ? `Deprecated. ${description}` : description;
}
