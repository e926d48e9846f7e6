import { isRecord } from "../protocol/json.js";
import type { JsonSchema } from "../protocol/json.js";
import { Branch } from "./branch.js";
import type { Shape, ShapeSource } from "./branch.js";
import { modernised } from "./modernise.js";
import { referenceTargets } from "./references.js";
import type { SchemaNode } from "./subschemas.js";

type Parts = readonly SchemaNode[];

// An `allOf` of unions multiplies out. Past this many branches, a further union is left to the validator.
const MOST_BRANCHES = 512;
const STRUCTURE = /^(\$.*|(all|any|one)Of|definitions|title|description|default|examples|nullable)$/;

/** The shapes of one schema, each made when a value first reaches it, so that recursion ends. */
export class Shapes implements ShapeSource {
  readonly document: SchemaNode;
  readonly vendor: string | undefined;
  readonly root: Shape;
  readonly #targets: Map<SchemaNode, unknown>;
  readonly #numbers = new Map<unknown, number>();
  readonly #shapes = new Map<string, Shape>();
  readonly #expansions = new Map<SchemaNode, Parts[]>();

  constructor(schema: JsonSchema, vendor: string | undefined) {
    this.document = modernised(schema);
    this.vendor = vendor;
    this.#targets = referenceTargets(this.document);
    this.root = this.of([this.document]);
  }

  of(nodes: readonly unknown[]): Shape {
    const key = this.#keyOf(nodes);
    let shape = this.#shapes.get(key);
    if (!shape) {
      const branches = this.#multiply(nodes.map((node) => this.#expand(node))).map((parts) => new Branch(parts, this));
      this.#shapes.set(key, (shape = { branches: branches.filter(({ types }) => types.size > 0) }));
    }
    return shape;
  }

  #keyOf(nodes: readonly unknown[]): string {
    for (const node of nodes) if (!this.#numbers.has(node)) this.#numbers.set(node, this.#numbers.size);
    return nodes.map((node) => this.#numbers.get(node)).join();
  }

  #expand(node: unknown): Parts[] {
    if (!isRecord(node)) return node === false ? [] : [[]];
    let expansion = this.#expansions.get(node);
    if (expansion) return expansion;
    this.#expansions.set(node, [[]]);
    const list = (keyword: string): unknown[] => (Array.isArray(node[keyword]) ? (node[keyword] as unknown[]) : []);
    const unions = [list("anyOf"), list("oneOf")].filter((members) => members.length > 0);
    expansion = this.#multiply([
      // `{ not: {} }` is how converters write `never`.
      JSON.stringify(node.not) === "{}"
        ? []
        : [Object.keys(node).every((keyword) => STRUCTURE.test(keyword)) ? [] : [node]],
      ...[this.#targets.get(node), ...list("allOf")].map((member) => this.#expand(member)),
      [node.unevaluatedProperties === false ? this.#closure(node) : []],
      ...unions.map((members) => members.flatMap((member) => this.#expand(member))),
    ]);
    this.#expansions.set(node, expansion);
    return expansion;
  }

  /** Says what `unevaluatedProperties: false` is sure to forbid: any key that no schema of the same object names. */
  #closure(node: SchemaNode): Parts {
    const beside = new Set([node]);
    for (const each of beside) {
      const rest = each.additionalProperties || each.unevaluatedProperties || each.$dynamicRef || each.$recursiveRef;
      if (rest || (each.$ref && !this.#targets.has(each))) return [];
      const { allOf, anyOf, oneOf, dependentSchemas, dependencies } = each;
      const lists = [allOf, anyOf, oneOf, dependentSchemas, dependencies].flatMap((list) => Object.values(list ?? []));
      for (const next of [this.#targets.get(each), each.if, each.then, each.else, ...lists])
        if (isRecord(next)) beside.add(next);
    }
    const patterns = [...beside].flatMap(({ properties, patternProperties }) => [
      ...Object.keys(patternProperties ?? {}),
      `^(?:${Object.keys(properties ?? {})
        .map((name) => name.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&"))
        .join("|")})$`,
    ]);
    const patternProperties = Object.fromEntries(patterns.map((pattern) => [pattern, true]));
    return [{ patternProperties, additionalProperties: false }];
  }

  #multiply(factors: readonly Parts[][]): Parts[] {
    let product: Parts[] = [[]];
    for (const factor of factors) {
      if (product.length > 1 && factor.length > 1 && product.length * factor.length > MOST_BRANCHES) continue;
      const joined = product.flatMap((left) => factor.map((right) => [...new Set([...left, ...right])]));
      product = [...new Map(joined.map((parts) => [this.#keyOf(parts), parts])).values()];
    }
    return product;
  }
}
