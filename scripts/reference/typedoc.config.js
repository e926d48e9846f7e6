// `npm run reference` writes one page for each import path, from the built declarations.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { format } from "prettier";
import manifest from "../../package.json" with { type: "json" };
import { CompactTheme, HELPERS } from "./theme.js";

const fromRoot = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

const entries = Object.entries(manifest.exports)
  .map(([subpath, target]) => [subpath.replace(".", manifest.name), target.default ?? target])
  // The loader exports nothing.
  .filter(([name, file]) => file.endsWith(".js") && !name.endsWith("/register"))
  .map(([name, file]) => ({ name, file: fromRoot(file.replace(/\.js$/, ".d.ts")) }));

/** TypeDoc names a module after its file, where a reader wants the path to import. */
function nameByImportPath(app) {
  app.converter.on("createDeclaration", (context, reflection) => {
    if (!reflection.parent?.isProject()) return;
    const file = context.getSymbolFromReflection(reflection)?.declarations?.[0].fileName;
    reflection.name = entries.find((entry) => entry.file === file)?.name ?? reflection.name;
  });
}

/** Shows a signature's types as they were written. The compiler's own form of `toolbox()` is a screen of mapped types. */
function keepWrittenTypes(app) {
  app.converter.on("createSignature", (context, signature, declaration) => {
    const scope = context.withScope(signature);
    const retype = (reflection, node) => node?.type && (reflection.type = app.converter.convertType(scope, node.type));
    retype(signature, declaration);
    signature.parameters?.forEach((parameter, index) => retype(parameter, declaration?.parameters?.[index]));
    signature.typeParameters?.forEach((each, index) =>
      retype(each, { type: declaration?.typeParameters?.[index]?.constraint }),
    );
  });
}

/** Uses our layout, in which the helpers stand on the page of their import path. */
function useCompactTheme(app) {
  app.renderer.defineTheme("compact", CompactTheme);
  app.renderer.postRenderAsyncJobs.push(async ({ outputDirectory, pages }) => {
    for (const { model, url } of pages) {
      const file = join(outputDirectory, url);
      if (model.name === HELPERS) rmSync(file);
      else writeFileSync(file, await withTidyCode(readFileSync(file, "utf8")));
    }
  });
}

/** Formats each block of code, so that a long signature needs no scrolling. */
async function withTidyCode(page) {
  const parts = page.split(/(?<=^```ts\n)(.*?)(?=^```$)/ms);
  const tidy = async (code) => {
    const isMethod = !/^(function|type|const) /.test(code);
    const line = code
      .replaceAll(/\s+/g, " ")
      .replace("__namedParameters", "options")
      .replace("const default", "const plugin");
    const formatted = await format(isMethod ? `interface I { ${line} }` : line, {
      parser: "typescript",
      printWidth: 100,
    });
    return isMethod ? formatted.replaceAll(/^(interface I \{\n|\}\n| {2})/gm, "") : formatted;
  };
  return (await Promise.all(parts.map(async (part, index) => (index % 2 ? tidy(part) : part)))).join("");
}

export default {
  plugin: [
    "typedoc-plugin-markdown",
    "typedoc-plugin-missing-exports",
    nameByImportPath,
    keepWrittenTypes,
    useCompactTheme,
  ],
  entryPoints: entries.map(({ file }) => file),
  tsconfig: "tsconfig.json",
  skipErrorChecking: true,
  out: fromRoot("docs/reference/api"),
  readme: "none",
  disableSources: true,
  excludeExternals: true,
  excludePrivate: true,
  internalModule: HELPERS,
  sort: ["source-order"],

  theme: "compact",
  router: "module",
  flattenOutputFiles: true,
  useCodeBlocks: true,
  expandObjects: true,
  expandParameters: true,
};
