// The reviewers' inbox is served from a string, because a Worker or a bundled server has no files to read.
import { readFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { build } from "rolldown";

const INLINE = /\?inline$/;

async function textOf(file) {
  if (!file.endsWith(".ts")) return readFile(file, "utf8");
  const { output } = await build({ input: file, platform: "browser", write: false, output: { minify: true } });
  return output[0].code;
}

/** The plugin by which `import text from "./file?inline"` gives a file's text. A script is bundled first. */
export function inlineAssets() {
  return {
    name: "inline-assets",
    resolveId: { filter: { id: INLINE }, handler: (specifier, importer) => resolve(dirname(importer), specifier) },
    load: {
      filter: { id: INLINE },
      async handler(id) {
        return { code: `export default ${JSON.stringify(await textOf(id.replace(INLINE, "")))};`, moduleType: "js" };
      },
    },
  };
}
