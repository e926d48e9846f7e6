// The layout of the reference. The stock one repeats each signature as three tables, and each inherited member in full.
import { makeRecursiveVisitor, ReflectionKind as Kind } from "typedoc";
import { MarkdownTheme, MarkdownThemeContext } from "typedoc-plugin-markdown";

/** The name of the modules in which typedoc-plugin-missing-exports puts what is mentioned but not exported. */
export const HELPERS = "not-exported";

const isHelper = ({ parent }) => parent.name === HELPERS;
const isType = (entry) => entry.kindOf([Kind.Interface, Kind.TypeAlias]);
const titleOf = (entry) =>
  isType(entry) ? `type ${entry.name}` : entry.name + (entry.kindOf(Kind.Function) ? "()" : "");
const byName = (a, b) => a.name.localeCompare(b.name, "en");
const fileOf = (module) => `${module.name.replace("/", ".")}.md`;
const typeParametersOf = ({ typeParameters }) =>
  typeParameters && `Type parameters: ${typeParameters.map(({ name }) => `\`${name}\``).join(", ")}.`;
const asLine = (text) =>
  text
    .replaceAll(/\s+/g, " ")
    .replaceAll(/(?<=^|=>|:|<) ?\\\| /g, " ")
    .trim();
const asCell = (text) => asLine(text).replaceAll(/(?<!\\)\|/g, "\\|");
const paragraphs = (...parts) => parts.flat(Infinity).filter(Boolean).join("\n\n");

/** A type that is computed from others, whose comment says more than its definition would. */
function isComputed({ type }) {
  if (type?.type === "reference") return Boolean(type.reflection) && isComputed(type.reflection);
  if (type?.type === "intersection") return type.types.some((part) => part.type === "mapped");
  return ["conditional", "mapped", "indexedAccess"].includes(type?.type);
}

/** The members that an entry declares itself. A name that starts with "~" is there only for the compiler. */
function membersOf({ children = [] }) {
  return children.filter(({ kind, name, flags }) => kind !== Kind.Constructor && !flags.isInherited && name[0] !== "~");
}

/** What an interface extends, less the bases that have only members for the compiler. */
function basesOf({ extendedTypes = [] }) {
  return extendedTypes.filter(({ reflection }) => !reflection || membersOf(reflection).length > 0);
}

/** The entries that a declaration or a signature names in its own line of code. */
function namedIn(part, found = new Set()) {
  const visitor = makeRecursiveVisitor({
    reference: ({ reflection }) => reflection?.parent?.kindOf(Kind.Module) && found.add(reflection),
    reflection: ({ declaration }) => [declaration, ...membersOf(declaration)].forEach((inner) => namedIn(inner, found)),
  });
  const constraints = part.variant === "signature" ? part.typeParameters : [];
  for (const inner of [part.signatures, part.parameters, part.indexSignatures, constraints].flat())
    if (inner) namedIn(inner, found);
  for (const type of [part.type, ...basesOf(part)]) type?.visit(visitor);
  return found;
}

/** Every export, and each helper that a shown entry names. */
function shownIn(project) {
  const shown = new Set(project.children.flatMap((module) => module.getChildrenByKind(Kind.All & ~Kind.Module)));
  for (const entry of shown) {
    if (isComputed(entry)) continue;
    for (const part of [entry, ...membersOf(entry)]) namedIn(part, shown);
  }
  return shown;
}

class Page extends MarkdownThemeContext {
  constructor(...parameters) {
    super(...parameters);
    // NoInfer only steers the compiler.
    const { referenceType, someType } = this.partials;
    this.partials.referenceType = (type) =>
      type.name === "NoInfer" ? someType(type.typeArguments[0]) : referenceType(type);
  }

  urlTo(target) {
    const entry = target.parent.kindOf(Kind.Module) ? target : target.parent;
    const module = isHelper(entry) ? entry.parent.parent : entry.parent;
    const anchor = titleOf(entry).toLowerCase().replace("()", "").replace(" ", "-");
    return `${module === this.page.model ? "" : fileOf(module)}#${anchor}`;
  }

  linksTo(entries) {
    return Array.from(entries, (entry) => `[\`${entry.name}\`](${this.urlTo(entry)})`).join(", ");
  }

  commentOf({ comment }) {
    return comment ? this.helpers.getCommentParts(comment.summary).replaceAll(/(?<!\n)\n(?!\n|- )/g, " ") : "";
  }

  /** A block of code, and links to the types in it, since a block can hold no links. */
  code(part, block) {
    const named = namedIn(part);
    return [block, named.size > 0 && `See ${this.linksTo(named)}.`];
  }

  signaturesOf({ signatures }) {
    return signatures.map((each) => [this.commentOf(each), this.code(each, this.partials.signatureTitle(each))]);
  }

  tableOf(fields) {
    const rows = fields.map((field) => {
      const [signature] = field.signatures ?? [];
      const type = signature ? this.partials.functionType(field.signatures) : this.partials.someType(field.type);
      const cells = [`\`${field.name}${field.flags.isOptional ? "?" : ""}\``, type, this.commentOf(signature ?? field)];
      return `| ${cells.map(asCell).join(" | ")} |`;
    });
    return rows.length > 0 && ["| Field | Type | Meaning |", "|---|---|---|", ...rows].join("\n");
  }

  /** An object type, or an intersection with one, as a table of its fields. */
  objectOf(entry, parts) {
    const bases = [...basesOf(entry), ...parts.filter(({ type }) => type !== "reflection")];
    const members = [entry, ...parts.flatMap(({ declaration }) => declaration ?? [])].flatMap(membersOf);
    const hasHeading = (member) => member.signatures && !entry.kindOf(Kind.TypeAlias);
    return [
      typeParametersOf(entry),
      bases.length > 0 && `Extends ${bases.map((base) => asLine(this.partials.someType(base))).join(" and ")}.`,
      entry.signatures?.map((call) => `It is a function: ${asLine(this.partials.functionType([call]))}.`),
      this.tableOf(members.filter((member) => !hasHeading(member))),
      members.filter(hasHeading).map((method) => [`#### ${entry.name}.${method.name}()`, this.signaturesOf(method)]),
    ];
  }

  bodyOf(entry) {
    if (entry.kindOf(Kind.Function)) return this.signaturesOf(entry);
    if (isComputed(entry)) return [this.commentOf(entry), typeParametersOf(entry)];
    const parts = entry.type?.type === "intersection" ? entry.type.types : [];
    const hasFields = parts.some(({ declaration }) => declaration && membersOf(declaration).length > 0);
    const isObject = entry.type ? hasFields && parts.every(({ type }) => type !== "union") : !entry.indexSignatures;
    const body = isObject ? this.objectOf(entry, parts) : this.code(entry, this.partials.declarationTitle(entry));
    return [this.commentOf(entry), body];
  }

  modulePage(module, shown) {
    const here = [...shown].filter(({ parent }) => parent === module || parent.parent === module);
    const own = here.filter((entry) => !entry.isReference());
    const shared = here.filter((entry) => entry.isReference()).map((entry) => entry.getTargetReflectionDeep());
    const sections = Object.entries({
      "Functions and values": (entry) => !isHelper(entry) && !isType(entry),
      Types: (entry) => !isHelper(entry) && isType(entry),
      "Helper types, which you cannot import": isHelper,
    })
      .map(([title, belongs]) => ({ title, entries: own.filter(belongs).sort(byName) }))
      .filter(({ entries }) => entries.length > 0);
    const contents = sections.filter(({ entries }) => own.length > 12 && !isHelper(entries[0]));
    return paragraphs(
      `# ${module.name}`,
      contents.map(({ title, entries }) => `**${title}:** ${this.linksTo(entries)}`),
      shared.length > 0 && `This path also exports ${this.linksTo(shared)}.`,
      sections.map(({ title, entries }) => [
        `## ${title}`,
        entries.map((entry) => [`### ${titleOf(entry)}`, this.bodyOf(entry)]),
      ]),
    );
  }
}

function indexPage({ children: modules }) {
  return paragraphs(
    "# API reference",
    "These pages are generated from the source. [Look up the API](../api.md) says what each import path is for.",
    modules
      .toSorted(byName)
      .map((module) => `- [${module.name}](${fileOf(module)})`)
      .join("\n"),
  );
}

export class CompactTheme extends MarkdownTheme {
  render(page) {
    if (page.model.isProject()) return `${indexPage(page.model)}\n`;
    return `${new Page(this, page, this.application.options).modulePage(page.model, shownIn(page.project))}\n`;
  }
}
