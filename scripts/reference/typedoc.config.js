// `npm run reference` writes one page for each import path, from the built declarations.
import { fileURLToPath } from "node:url";
import manifest from "../../package.json" with { type: "json" };

const fromRoot = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

const entries = Object.entries(manifest.exports)
  .map(([subpath, target]) => [subpath.replace(".", manifest.name), target.default ?? target])
  .filter(([, file]) => file.endsWith(".js"))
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
  });
}

export default {
  plugin: ["typedoc-plugin-markdown", "typedoc-plugin-missing-exports", nameByImportPath, keepWrittenTypes],
  entryPoints: entries.map(({ file }) => file),
  tsconfig: "tsconfig.json",
  skipErrorChecking: true,
  out: fromRoot("docs/reference/api"),
  name: "API reference",
  readme: "none",
  // Paths and line numbers would make every page stale at every edit.
  disableSources: true,
  excludeExternals: true,
  excludePrivate: true,
  groupOrder: ["Functions", "Variables", "Classes", "*"],
  // The types that a signature mentions, and that users need not name.
  internalModule: "not-exported",
  collapseInternalModule: true,

  router: "module",
  flattenOutputFiles: true,
  hidePageHeader: true,
  hideBreadcrumbs: true,
  useCodeBlocks: true,
  expandObjects: true,
  expandParameters: true,
  indexFormat: "table",
  parametersFormat: "table",
  interfacePropertiesFormat: "table",
  classPropertiesFormat: "table",
  typeAliasPropertiesFormat: "table",
  typeDeclarationFormat: "table",
  propertyMembersFormat: "table",
  tableColumnSettings: { hideInherited: true, hideModifiers: true, hideOverrides: true },
};
