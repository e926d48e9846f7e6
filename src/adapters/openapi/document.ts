import { SetupError } from "../../protocol/errors.js";
import { isRecord } from "../../protocol/json.js";
import { followPointer } from "../../schema/subschemas.js";
import type { Options } from "./options.js";
import { type Node, parse } from "./parse.js";

/** A fault of the document's, which costs one operation. Its message tells the user what to do. */
export class Unusable extends Error {}

const MAX_FILES = 10_000;

/** An OpenAPI document with the other files that it refers to. None of them is ever changed. */
export class Document {
  readonly isSwagger: boolean;
  /** By name, relative to the document, whose own name is empty. A file that did not load is its error. */
  readonly #files = new Map<string, unknown>();
  /** The file that each reference stands in, where that is not the document itself. */
  readonly #homes = new Map<Node, string>();

  private constructor(readonly root: Node) {
    this.isSwagger = root.openapi === undefined;
    this.#files.set("", root);
  }

  static async read(source: unknown, load: Options["load"]): Promise<Document> {
    const document = new Document(checked(parse(source, "the OpenAPI document")));
    if (load) await document.#loadOthers(load);
    return document;
  }

  /** What a node's `$ref` points at. */
  target(node: Node): unknown {
    const { name, pointer } = this.#address(node);
    const file = this.#files.get(name);
    if (file === undefined)
      throw new Unusable(`It refers to another file, "${name}". Pass load(ref) to read it, or bundle the document.`);
    if (file instanceof Error) throw new Unusable(`It refers to "${name}", which did not load. ${file.message}`);
    const target = followPointer(file, pointer);
    if (target === undefined)
      throw new Unusable(`Its reference "${name}${pointer}" points at nothing. Correct it in the document.`);
    return target;
  }

  /** The object that a value is or refers to. What stands beside a `$ref`, such as a description, wins. */
  follow(value: unknown, seen: readonly unknown[] = []): Node {
    if (!isRecord(value)) return {};
    if (typeof value.$ref !== "string") return value;
    if (seen.includes(value) || seen.length > 100)
      throw new Unusable(`Its reference "${value.$ref}" leads back to itself. Correct it in the document.`);
    const { $ref: _followed, ...beside } = value;
    const target = this.follow(this.target(value), [...seen, value]);
    return Object.keys(beside).length === 0 ? target : { ...target, ...beside };
  }

  #address(node: Node): { name: string; pointer: string } {
    const [name = "", fragment = ""] = (node.$ref as string).split(/#(.*)/s);
    const home = this.#homes.get(node) ?? "";
    return { name: name === "" ? home : nameFrom(home, name), pointer: `#${fragment}` };
  }

  async #loadOthers(load: NonNullable<Options["load"]>): Promise<void> {
    // The map grows as each file names others.
    for (const [home, file] of this.#files) {
      for (const node of referencesIn(file)) {
        if (home !== "") this.#homes.set(node, home);
        const { name } = this.#address(node);
        if (this.#files.has(name)) continue;
        if (this.#files.size > MAX_FILES)
          throw new SetupError(`The OpenAPI document refers to more than ${MAX_FILES} files. Bundle it into one.`);
        try {
          this.#files.set(name, parse(await load(name), name));
        } catch (thrown) {
          this.#files.set(name, thrown instanceof Error ? thrown : new Error(String(thrown)));
        }
      }
    }
  }
}

function checked(root: unknown): Node {
  const refuse = (fault: string): never => {
    throw new SetupError(`Cannot read the OpenAPI document: ${fault}`);
  };
  if (!isRecord(root)) return refuse("it holds no fields. Pass the document's content, not its path or address.");
  const version = root.openapi ?? root.swagger;
  if (version == null) refuse('it has no "openapi" or "swagger" field at its top.');
  // Unquoted in YAML, a version is a number.
  if (!(root.openapi === undefined ? /^2(\.0)*$/ : /^3($|\.[01]\b)/).test(textOf(version)))
    refuse(`its version is ${textOf(version)}. Convert it to Swagger 2.0, or to OpenAPI 3.0 or 3.1.`);
  if (!isRecord(root.paths)) refuse('it has no "paths", so there is nothing to call.');
  return root;
}

function* referencesIn(file: unknown): Generator<Node> {
  const pending = [file];
  for (const value of pending) {
    if (typeof value !== "object" || value === null) continue;
    if (typeof (value as Node).$ref === "string") yield value as Node;
    for (const member of Object.values(value)) if (typeof member === "object") pending.push(member);
  }
}

/** A file's name relative to the document, given its name relative to the file `home`. */
function nameFrom(home: string, name: string): string {
  if (URL.canParse(name, URL.canParse(home) ? home : undefined))
    return new URL(name, URL.canParse(home) ? home : undefined).href;
  if (name.startsWith("/")) return name;
  const steps = home.split("/").slice(0, -1);
  for (const step of name.split("/")) {
    if (step === ".." && steps.length > 0 && steps.at(-1) !== "..") steps.pop();
    else if (step !== ".") steps.push(step);
  }
  return steps.join("/");
}

// Documents are written by hand, so any field may be absent or of another type than it should be.

export function textOf(value: unknown): string {
  return typeof value === "string" || typeof value === "number" || value instanceof Number ? String(value) : "";
}

/** People also quote a flag, or write YAML 1.1's `yes` and `no`. */
export function flagOf(value: unknown): boolean | undefined {
  if (typeof value !== "string") return typeof value === "boolean" ? value : undefined;
  return /^(true|yes)$/i.test(value) ? true : /^(false|no)$/i.test(value) ? false : undefined;
}

export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

export function recordOf(value: unknown): Node {
  return isRecord(value) ? value : {};
}
