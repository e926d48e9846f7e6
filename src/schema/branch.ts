import { canonicalJson } from "../protocol/canonical-json.js";
import { isRecord } from "../protocol/json.js";
import { patternOf } from "./subschemas.js";
import type { SchemaNode } from "./subschemas.js";

export type JsonType = "string" | "integer" | "number" | "boolean" | "null" | "array" | "object";

/**
 * What may stand at one place in a value, with references followed and unions flattened. It never forbids what the
 * schema allows, but leaves out keywords such as `not` and `format`: the validator has the last word.
 */
export type Shape = { readonly branches: readonly Branch[] };

export interface ShapeSource {
  readonly document: SchemaNode;
  /** The schema library that the document describes. Absent for plain JSON Schema. */
  readonly vendor: string | undefined;
  /** The shape of a value that must fit all of `nodes`. */
  of(nodes: readonly unknown[]): Shape;
}

/**
 * How a schema regards a key or a position: named by it, covered by a rule for the rest, let through unchecked, or
 * forbidden. `unmentioned` is for a library, whose JSON Schema is silent about keys that it may well drop.
 */
export type Standing = "declared" | "mapped" | "open" | "unmentioned" | "forbidden";
export type Slot = { readonly shape: Shape; readonly standing: Standing };

const MOST_CONDITIONS = 12;
const TYPES: readonly JsonType[] = ["string", "integer", "number", "boolean", "null", "array", "object"];

export function typeOf(value: unknown): JsonType {
  if (typeof value === "number") return Number.isInteger(value) ? "integer" : "number";
  return value === null ? "null" : Array.isArray(value) ? "array" : (typeof value as JsonType);
}

/** One alternative of a union: a value must fit all of its parts. */
export class Branch {
  readonly parts: readonly SchemaNode[];
  /** Holds `integer` wherever it holds `number`. */
  readonly types: ReadonlySet<JsonType>;
  /** The only values allowed, if the schema lists them. */
  readonly members: ReadonlySet<unknown> | undefined;
  readonly fields: ReadonlySet<string>;
  readonly required: ReadonlySet<string>;
  /** The parts with an `if` that is not yet decided. */
  readonly conditions: readonly SchemaNode[];
  readonly #source: ShapeSource;
  readonly #outcomes = new Map<string, Shape>();
  readonly #patterns: (readonly [RegExp, unknown])[][];
  readonly #tuples: unknown[][];
  readonly #tupleLength: number;
  readonly #slots = new Map<string | number | undefined, Slot>();

  constructor(parts: readonly SchemaNode[], source: ShapeSource, decided: readonly SchemaNode[] = []) {
    this.parts = parts;
    this.#source = source;
    // Each condition doubles the outcomes to keep, so a schema with very many leaves them to the validator.
    const conditions = parts.filter((part) => part.if !== undefined);
    this.conditions = conditions.length > MOST_CONDITIONS ? [] : conditions.filter((part) => !decided.includes(part));
    const lists = parts.flatMap((part) =>
      "const" in part ? [[part.const]] : Array.isArray(part.enum) ? [part.enum as unknown[]] : [],
    );
    const members = lists.reduce((kept, list) => {
      const listed = new Set(list.map(canonicalJson));
      return kept.filter((member) => listed.has(canonicalJson(member)));
    }, lists[0] ?? []);
    const admits = (part: SchemaNode, type: JsonType): boolean =>
      !part.type || [part.type].flat().some((named) => named === type || (named === "number" && type === "integer"));
    const listed = (type: JsonType): boolean => lists.length === 0 || members.some((member) => typeOf(member) === type);
    this.types = new Set(TYPES.filter((type) => listed(type) && parts.every((part) => admits(part, type))));
    this.members = lists.length > 0 ? new Set(members) : undefined;
    this.required = new Set(parts.flatMap((part) => (part.required ?? []) as string[]));
    this.fields = new Set(parts.flatMap((part) => Object.keys(part.properties ?? {})));
    this.#patterns = parts.map((part) =>
      Object.entries(part.patternProperties ?? {}).map(([text, node]) => [patternOf(text), node] as const),
    );
    this.#tuples = parts.map((part) => [part.prefixItems, part.items].find(Array.isArray) ?? []);
    this.#tupleLength = Math.max(0, ...this.#tuples.map((tuple) => tuple.length));
  }

  /** What belongs under a key of an object, or at a position of a list. */
  slot(key: string | number): Slot {
    const patterned =
      typeof key === "string" && this.#patterns.some((rules) => rules.some(([pattern]) => pattern.test(key)));
    // A model chooses the keys, so only those that the schema names get an entry of their own.
    const entry = typeof key === "number" ? Math.min(key, this.#tupleLength) : this.fields.has(key) ? key : undefined;
    if (patterned && entry === undefined) return this.#field(key);
    let slot = this.#slots.get(entry);
    if (!slot) this.#slots.set(entry, (slot = typeof key === "number" ? this.#item(key) : this.#field(key)));
    return slot;
  }

  /** What is left of this branch once a part's `if` is known to hold or not. */
  given(part: SchemaNode, holds: boolean): Shape {
    const key = `${this.parts.indexOf(part)} ${holds}`;
    let shape = this.#outcomes.get(key);
    if (!shape) {
      const decided = this.parts.filter((own) => own === part || !this.conditions.includes(own));
      const { branches } = this.#source.of([holds ? part.then : part.else]);
      shape = {
        branches: branches.map(
          ({ parts }) => new Branch([...new Set([...this.parts, ...parts])], this.#source, decided),
        ),
      };
      this.#outcomes.set(key, shape);
    }
    return shape;
  }

  #field(key: string): Slot {
    const { vendor, document } = this.#source;
    const declared = this.fields.has(key);
    const nodes = this.parts.flatMap(({ properties, additionalProperties }, index) => {
      const own = (this.#patterns[index] ?? []).filter(([pattern]) => pattern.test(key)).map(([, node]) => node);
      if (isRecord(properties) && Object.hasOwn(properties, key)) own.push(properties[key]);
      // A library's intersection has the fields of all its sides, however its converter closes each.
      return own.length > 0 || additionalProperties === undefined || (vendor && declared)
        ? own
        : [additionalProperties];
    });
    // ArkType describes its `object`, which means any object, as one without fields.
    const listsFields = (part: SchemaNode): boolean =>
      !!part.properties && (vendor !== "arktype" || this.fields.size > 0 || part === document);
    return this.#slotOf(nodes, declared, this.parts.some(listsFields));
  }

  #item(position: number): Slot {
    const nodes = this.parts.flatMap(({ items, additionalItems }, index) => {
      const node = this.#tuples[index]?.[position] ?? (Array.isArray(items) ? additionalItems : items);
      return node === undefined ? [] : [node];
    });
    return this.#slotOf(nodes, position < this.#tupleLength, this.#tupleLength > 0);
  }

  #slotOf(nodes: readonly unknown[], declared: boolean, listsMembers: boolean): Slot {
    const shape = this.#source.of(nodes);
    if (nodes.includes(false)) return { shape, standing: "forbidden" };
    if (declared) return { shape, standing: "declared" };
    if (nodes.length === 0 && listsMembers && this.#source.vendor) return { shape, standing: "unmentioned" };
    return { shape, standing: shape.branches.some(({ parts }) => parts.length === 0) ? "open" : "mapped" };
  }
}
