import { isUnionTypeNode } from "typescript/ast";
import { type Checker, type Program, type Type, TypeFlags } from "typescript/sync";
import type { Departure } from "../../tool/derived-function.js";
import { markersOf } from "../markers.js";
import { arraySchema, isList } from "./array-schema.js";
import { DATE_TIME_PATTERN } from "./formats.js";
import { objectSchema } from "./object-schema.js";
import { primitiveSchema } from "./primitive-schema.js";
import { annotated, membersOf, presentMembers, unionSchema } from "./union-schema.js";
import { IS_DATE, type Place, type Schema, type Walk } from "./walk.js";
import { isBuiltIn, isLibraryFile, type Resolved, resolveWritten } from "./written-type.js";

const MOST_TYPES = 10_000;
const MOST_LEVELS = 64;

/** Turns the types of one function into JSON Schema. A type that contains itself becomes a definition. */
export class SchemaBuilder implements Walk {
  needsCast = false;
  readonly definitions: Record<string, Schema> = {};
  readonly departures: Departure[] = [];
  /** Set by whoever is walking, since a fault is shown at the parameter that leads to it. */
  onFault: (path: string, sentence: string) => void = () => {};
  readonly #open = new Set<Type>();
  readonly #names = new Map<Type, string>();
  #typesLeft = MOST_TYPES;
  #faults = 0;
  /** Whether a library wrote the type that is being walked. The user cannot mend what is loose in it. */
  #isInLibrary = false;

  constructor(
    readonly checker: Checker,
    readonly program: Program,
  ) {}

  refuse({ path }: Place, sentence: string): Schema {
    this.#faults++;
    this.onFault(path, sentence);
    return {};
  }

  schemaOf(type: Type, place: Place): Schema {
    if (this.#typesLeft < 0) return {};
    if (--this.#typesLeft < 0 || this.#open.size > MOST_LEVELS) {
      this.#typesLeft = -1;
      const limits = `${MOST_TYPES} types or ${MOST_LEVELS} levels`;
      return this.refuse({ path: place.path.split(/[.[]/, 1)[0] ?? "" }, `expands past ${limits}. Use a smaller type.`);
    }
    const written = place.written && resolveWritten(this, place.written);
    const faultsBefore = this.#faults;
    const wasInLibrary = this.#isInLibrary;
    this.#isInLibrary = written
      ? isLibraryFile((written.declaration ?? written.node).getSourceFile().fileName)
      : (place.isLibraryMember ?? wasInLibrary);
    const schema = this.#structure(type, place.path, written);
    this.#isInLibrary = wasInLibrary;
    return this.#faults > faultsBefore ? schema : annotated(this, schema, place, written);
  }

  #structure(type: Type, path: string, written: Resolved | undefined): Schema {
    if (type.flags & TypeFlags.Unknown) return {};
    if (type.flags & TypeFlags.Any) {
      if (this.#isInLibrary && !type.isErrorType()) return this.#unchecked(path, {});
      return this.refuse({ path }, adviceForAny(this.checker, type));
    }
    const members = presentMembers(type);
    const [only] = members;
    if (!only) return primitiveSchema(this, type, { path });
    if (members.length === 1 && !(written && isUnionTypeNode(written.node))) return this.#single(only, path, written);
    const build = (): Schema => unionSchema(this, members, path, written);
    if (members.every(({ flags }) => flags & TypeFlags.Primitive)) return build();
    // The checker's `Json | undefined` has no name, but the `Json` that was written has.
    const asWritten = written && isUnionTypeNode(written.node) ? this.checker.getTypeFromTypeNode(written.node) : type;
    const named =
      membersOf(asWritten).length === members.length &&
      members.every((member, index) => membersOf(asWritten)[index] === member)
        ? asWritten
        : type;
    return named.isUnionType() && named.getAliasSymbol() ? this.#guardRecursion(named, build) : build();
  }

  #single(type: Type, path: string, written: Resolved | undefined): Schema {
    if (markersOf(type).length > 0) {
      return this.refuse(
        { path },
        "is injected from too deep. Make it a parameter, or a direct member of an options object.",
      );
    }
    if (type.flags & TypeFlags.NonPrimitive) {
      if (this.#isInLibrary) return this.#unchecked(path, { type: "object", additionalProperties: {} });
      return this.refuse(
        { path },
        "has the type object, which says nothing of its members. List them, or use Record<string, unknown>.",
      );
    }
    const parts = type.isIntersectionType() ? type.getTypes() : [type];
    if (parts.some(isGeneric)) return this.#constraint(type, path);
    const core = parts.find(({ flags }) => flags & TypeFlags.Primitive);
    const special = core ?? parts.find((part) => isList(this, part) || isDate(this.program, part));
    if (special && special !== type) this.needsCast = true;
    if (core) return primitiveSchema(this, core, { path });
    if (!special) return this.#guardRecursion(type, () => objectSchema(this, type, path, written));
    if (isList(this, special)) return this.#guardRecursion(type, () => arraySchema(this, special, path, written));
    return { type: "string", format: "date-time", pattern: DATE_TIME_PATTERN, [IS_DATE]: true };
  }

  #unchecked(path: string, schema: Schema): Schema {
    this.departures.push({ kind: "unchecked-value", path });
    return schema;
  }

  #constraint(type: Type, path: string): Schema {
    const constraint = this.checker.getBaseConstraintOfType(type);
    if (constraint && constraint !== type && !(constraint.flags & TypeFlags.Unknown))
      return this.schemaOf(constraint, { path });
    const name = this.checker.typeToString(type);
    return this.refuse(
      { path },
      `has the type ${name}, which could be anything. Constrain it with extends, or name a type.`,
    );
  }

  #guardRecursion(type: Type, build: () => Schema): Schema {
    if (this.#open.has(type) || this.#names.has(type)) {
      // Whether the definition needs a cast is not known here, and a spare cast does no harm.
      if (!this.#open.has(type)) this.needsCast = true;
      return { $ref: `#/$defs/${this.#nameOf(type)}` };
    }
    this.#open.add(type);
    const schema = build();
    this.#open.delete(type);
    const name = this.#names.get(type);
    if (name === undefined) return schema;
    this.definitions[name] = schema;
    return { $ref: `#/$defs/${name}` };
  }

  #nameOf(type: Type): string {
    const known = this.#names.get(type);
    if (known) return known;
    const written = (type.getAliasSymbol() ?? type.getSymbol())?.name ?? "";
    const base = /^[A-Za-z]\w*$/.test(written) ? written : "Value";
    const taken = new Set(this.#names.values());
    let name = base;
    for (let count = 2; taken.has(name); count++) name = `${base}${count}`;
    this.#names.set(type, name);
    return name;
  }
}

function isGeneric({ flags }: Type): boolean {
  return (flags & (TypeFlags.InstantiableNonPrimitive | TypeFlags.Index)) !== 0;
}

function isDate(program: Program, type: Type): boolean {
  const symbol = type.isClassOrInterface() ? type.getSymbol() : undefined;
  return symbol?.name === "Date" && isBuiltIn(program, symbol.declarations[0]);
}

function adviceForAny(checker: Checker, type: Type): string {
  if (type.isErrorType()) {
    const name = checker.typeToString(type);
    const shown = name === "any" ? "" : ` (${name})`;
    return `has a type that cannot be resolved${shown}. Check its name, type arguments and import.`;
  }
  return "has the type any, so nothing would be checked. Give it a type; write unknown to accept any JSON value.";
}
