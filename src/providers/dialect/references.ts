import type { JsonSchema } from "../../protocol/json.js";
import { allNodes, followPointer } from "../../schema/subschemas.js";

type Located = { schema: unknown; path: string };

/** Finds what a `$ref` written at `from` points to inside the same document: a pointer, an anchor or an `$id`. */
export function referenceFinder(root: JsonSchema): (reference: string, from: string) => Located | undefined {
  const named = new Map<string, Located>();
  const bases = new Map<string, string>();
  const absolute = (reference: string, base: string): string =>
    URL.canParse(reference, base) ? new URL(reference, base).href.replace(/#$/, "") : reference;
  const baseAt = (path: string): string =>
    bases.get(path) ?? (path === "" ? "schema:/root" : baseAt(path.slice(0, path.lastIndexOf("/"))));

  const index = (): void => {
    for (const [schema, path] of allNodes(root)) {
      const id = typeof schema.$id === "string" ? absolute(schema.$id, baseAt(path)) : baseAt(path);
      const [base = ""] = id.split("#");
      bases.set(path, base);
      const anchors = [schema.$anchor, schema.$dynamicAnchor].filter((anchor) => typeof anchor === "string");
      for (const name of [id, ...anchors.map((anchor) => `${base}#${anchor}`)]) {
        if (!named.has(name)) named.set(name, { schema, path });
      }
    }
  };

  return (reference, from) => {
    if (bases.size === 0) index();
    const [address = "", fragment = ""] = reference.split("#");
    const name = address === "" ? baseAt(from) : absolute(address, baseAt(from));
    if (!fragment.startsWith("/")) return named.get(fragment === "" ? name : `${name}#${fragment}`);
    const document = named.get(name);
    const schema = followPointer(document?.schema, `#${fragment}`);
    return document && schema !== undefined ? { schema, path: document.path + fragment } : undefined;
  };
}
