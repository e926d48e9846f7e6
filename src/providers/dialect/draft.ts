import { SetupError } from "../../protocol/errors.js";
import { DEFINITIONS, INLINED, mapChildren, type Node, nodesOf, PATH, plain, tell, without } from "./node.js";

/** Rewrites one node. It may widen what the node accepts, never narrow it: the tool's own schema is still enforced. */
export type Step = (node: Node, draft: Draft) => Node;

export type Change = { path: string; message: string };

/** A part of a schema that a dialect has no way to say. The wire adds the tool and the fix. */
export class Unsendable extends SetupError {
  readonly path: string;

  constructor(path: string | undefined, reason: string) {
    super(reason);
    this.path = path ?? "";
  }
}

// Writing references out can double a schema at every level.
const MOST_NODES = 50_000;

/** One tool's schema on its way into a dialect, with a record of what changed. */
export class Draft {
  root: Node;
  readonly changes: Change[] = [];
  #recursive: Map<string, boolean> = new Map();

  constructor(root: Node) {
    this.root = root;
  }

  /** Applies a step to every node, parents first. */
  apply(step: Step): void {
    let visited = 0;
    const visit = (node: Node, above: readonly string[] = []): Node => {
      if (++visited > MOST_NODES) {
        throw new Unsendable(node[PATH], `it has over ${MOST_NODES} parts once its references are written out`);
      }
      const next = step({ ...node, [INLINED]: above }, this);
      return mapChildren(next, (child) => visit(child, next[INLINED]));
    };
    this.replace(visit(this.root));
  }

  /** Sets the root, less the definitions that nothing refers to any more. */
  replace(root: Node): void {
    this.root = root;
    this.#recursive = new Map();
    const used = Object.keys(root.$defs ?? {}).length > 0 ? this.#reachedFrom(root) : new Set();
    const kept = Object.entries(root.$defs ?? {}).filter(([name]) => used.has(DEFINITIONS + name));
    this.root = kept.length > 0 ? { ...root, $defs: Object.fromEntries(kept) } : without(root, "$defs");
  }

  target(reference: string): Node {
    return this.root.$defs?.[reference.slice(DEFINITIONS.length)] ?? {};
  }

  isRecursive(reference: string): boolean {
    const answer = this.#recursive.get(reference) ?? this.#reachedFrom(this.target(reference)).has(reference);
    this.#recursive.set(reference, answer);
    return answer;
  }

  note(node: Node, message: string): void {
    this.changes.push({ path: node[PATH] ?? "", message });
  }

  /** Moves keywords into the node's description. */
  describe(node: Node, ...keywords: string[]): Node {
    let next = node;
    for (const keyword of keywords.filter((name) => node[name] !== undefined)) {
      this.note(node, `"${keyword}" moved into the description.`);
      const value = plain({ [keyword]: node[keyword] })[keyword];
      // A pattern is easier to read without JSON's doubled backslashes.
      const words = keyword === "pattern" || keyword === "format" ? String(value) : JSON.stringify(value);
      next = tell(without(next, keyword), `${keyword}: ${words}`);
    }
    return next;
  }

  #reachedFrom(start: Node): Set<string> {
    const references = (node: Node): string[] => nodesOf(node).flatMap(({ $ref }) => $ref ?? []);
    const reached = new Set(references(start));
    for (const reference of reached) for (const next of references(this.target(reference))) reached.add(next);
    return reached;
  }
}
