import type { Node, SourceFile } from "typescript/ast";
import { type Symbol as TypeSymbol, SymbolFlags } from "typescript/sync";
import { type Problem, problemAt } from "../problems.js";
import { isBuiltIn } from "../schema/written-type.js";
import type { Opened } from "../session.js";
import { findFunctions, type Site, toolArguments } from "./find-functions.js";

/** How another module gets at a `@tool` function. */
export type Reach = {
  site: Site;
  exportName: string;
  /** The function is this member of the export. */
  member?: string;
  /** The export is a class, and someone must supply the instance. */
  needsInstance?: boolean;
};

/** The `@tool` functions that a file exports, re-exports, or exports an object or class with. */
export function exportedFunctions({ program, source }: Opened, problems: Problem[]): Reach[] {
  const { checker } = program.getProject();
  const byFile = new Map<SourceFile, Map<Node, Site>>();
  const sitesIn = (file: SourceFile): Map<Node, Site> => {
    const sites = byFile.get(file) ?? new Map(findFunctions(file, problems).map((site) => [site.declaration, site]));
    byFile.set(file, sites);
    return sites;
  };
  const siteOf = (symbol: TypeSymbol): Site | undefined => {
    const handle = symbol.valueDeclaration;
    const node = isBuiltIn(program, handle) || handle?.path.includes("/node_modules/") ? undefined : handle?.resolve();
    return node && sitesIn(node.getSourceFile()).get(node);
  };
  // In `export default { add }` the member is another name for a function, which only its type leads to.
  const otherNames: { symbol: TypeSymbol; reach: Omit<Reach, "site"> }[] = [];
  const reachMembers = (members: readonly TypeSymbol[], reach: Omit<Reach, "site">): Reach[] =>
    members.flatMap((member) => {
      const site = siteOf(member);
      if (!site && !reach.needsInstance) otherNames.push({ symbol: member, reach: { ...reach, member: member.name } });
      return site ? [{ ...reach, site, member: member.name }] : [];
    });

  const module = checker.getSymbolOfSourceFile(source.fileName);
  const seen = new Set<TypeSymbol>();
  const reaches: Reach[] = [];
  const classes: Reach[] = [];
  // The checker does not list `module.exports = ...`, which an importer sees as the default export.
  const whole = [...(module?.getExports().values() ?? [])].filter(({ name }) => name === "export=");
  for (const exported of module && whole.length === 0 ? checker.getExportsOfModule(module) : whole) {
    const symbol = exported.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
    if (seen.has(symbol) || !(symbol.flags & SymbolFlags.Value)) continue;
    seen.add(symbol);
    const exportName = whole.includes(exported) ? "default" : exported.name;
    const site = siteOf(symbol);
    if (site) reaches.push({ site, exportName });
    else reaches.push(...reachMembers(checker.getTypeOfSymbol(symbol).getProperties(), { exportName }));
    if (symbol.flags & SymbolFlags.Class) {
      classes.push(
        ...reachMembers(checker.getDeclaredTypeOfSymbol(symbol).getProperties(), { exportName, needsInstance: true }),
      );
    }
  }
  const reached = new Set(reaches.map(({ site }) => site));
  for (const reach of classes) {
    if (!reached.has(reach.site)) reaches.push(reach);
    reached.add(reach.site);
  }
  const implementationOf = (symbol: TypeSymbol): Node | undefined => {
    const handle = checker.getTypeOfSymbol(symbol).getSymbol()?.valueDeclaration;
    return isBuiltIn(program, handle) ? undefined : handle?.resolve();
  };
  const usedInPlace = namesPassedToTool(source);
  for (const site of sitesIn(source).values()) {
    if (reached.has(site) || usedInPlace.has(site.name)) continue;
    const other = otherNames.find(({ symbol }) => implementationOf(symbol) === site.implementation);
    if (other) {
      reaches.push({ ...other.reach, site });
      continue;
    }
    problems.push(
      problemAt(
        site.declaration,
        `Function "${site.name}" has @tool but is not exported. Export it, or its object or class.`,
      ),
    );
    // It is derived all the same, so that its other faults show in this run.
    reaches.push({ site, exportName: site.name });
  }
  const fileOf = ({ site }: Reach): string => site.declaration.getSourceFile().fileName;
  return reaches.sort((a, b) =>
    fileOf(a) === fileOf(b) ? a.site.declaration.pos - b.site.declaration.pos : fileOf(a) < fileOf(b) ? -1 : 1,
  );
}

/** The names in the first argument of each `tool(...)` of a file. */
export function namesPassedToTool(source: SourceFile): Set<string> {
  return new Set(
    toolArguments(source).flatMap(
      (argument) => /^[^{]*/.exec(argument.getText())?.[0].match(/[\p{ID_Continue}$]+/gu) ?? [],
    ),
  );
}
