import { isRecord, type JsonSchema, pointerTo } from "../../protocol/json.js";

export type Located = { schema: unknown; path: string };

/** Finds what a `$ref` at `from` points to inside the same document. */
export function referenceFinder(root: JsonSchema): (reference: string, from: string) => Located | undefined {
  const named = new Map<string, Located>();
  const bases = new Map<string, string>();
  const absolute = (reference: string, base: string): string =>
    URL.canParse(reference, base) ? new URL(reference, base).href.replace(/#$/, "") : reference;
  const index = (schema: unknown, path: string, outer: string): void => {
    if (typeof schema !== "object" || schema === null) return;
    const { $id, $anchor, $dynamicAnchor } = schema as JsonSchema;
    const id = typeof $id === "string" ? absolute($id, outer) : undefined;
    const base = id?.split("#")[0] ?? outer;
    bases.set(path, base);
    if (id !== undefined) named.set(id, { schema, path });
    if (path === "") named.set(base, { schema, path });
    for (const anchor of [$anchor, $dynamicAnchor]) {
      if (typeof anchor === "string") named.set(`${base}#${anchor}`, { schema, path });
    }
    for (const [key, child] of Object.entries(schema)) index(child, pointerTo(path, key), base);
  };
  return (reference, from) => {
    if (bases.size === 0) index(root, "", "schema:/root");
    const [address = "", fragment = ""] = reference.split("#");
    const base = bases.get(from) ?? "";
    const document = address === "" ? base : absolute(address, base);
    if (!fragment.startsWith("/")) return named.get(fragment === "" ? document : `${document}#${fragment}`);
    let found = named.get(document);
    for (const token of fragment.replace(/(%[0-9a-f]{2})+/gi, decodeURIComponent).split("/").slice(1)) {
      const key = token.replaceAll("~1", "/").replaceAll("~0", "~");
      if (!found || !(isRecord(found.schema) || Array.isArray(found.schema))) return undefined;
      if (!Object.hasOwn(found.schema, key)) return undefined;
      found = { schema: (found.schema as JsonSchema)[key], path: pointerTo(found.path, key) };
    }
    return found;
  };
}
