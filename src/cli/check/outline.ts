import { isRecord, pointerTo } from "../../protocol/json.js";
import { referenceTargets } from "../../schema/references.js";
import { allNodes, eachChild, type SchemaNode } from "../../schema/subschemas.js";

/** The keywords whose schemas speak of the same value as the schema that holds them. */
export const IN_PLACE = /^((all|any|one)Of|not|if|then|else|dependentSchemas|dependencies)$/;

export type Parameter = {
  readonly name: string;
  readonly path: string;
  /** Its schema, and those that it refers to or is made of. */
  readonly forms: readonly SchemaNode[];
  readonly description: string;
  /** The parameter that it is a field of. */
  readonly parent: Parameter | undefined;
};

/** An input schema as the rules read it. Definitions that nothing refers to are left out. */
export class Outline {
  readonly root: SchemaNode;
  readonly paths: Map<SchemaNode, string> = new Map();
  readonly parameters: Parameter[] = [];
  readonly #targets: Map<SchemaNode, unknown>;

  constructor(root: SchemaNode) {
    this.root = root;
    const places = allNodes(root);
    this.#targets = [...places.keys()].some(({ $ref }) => $ref) ? referenceTargets(root) : new Map();
    // A condition names parameters that are declared elsewhere.
    type Visit = [node: unknown, path: string, parent: Parameter | undefined, isCondition: boolean];
    const queue: Visit[] = [[root, "", undefined, false]];
    for (const [node, path, parent, isCondition] of queue) {
      if (!isRecord(node) || this.paths.has(node)) continue;
      this.paths.set(node, path);
      const target = this.targetOf(node);
      if (target) queue.push([target, places.get(target) ?? path, parent, isCondition]);
      for (const [name, child] of Object.entries(isRecord(node.properties) ? node.properties : {})) {
        const forms = this.formsOf(child);
        const description = forms.flatMap((form) => (typeof form.description === "string" ? form.description : []));
        const here = pointerTo(`${path}/properties`, name);
        const parameter = { name, path: here, forms, description: description.join("\n").trim(), parent };
        if (!isCondition && child !== false) this.parameters.push(parameter);
        queue.push([child, here, parameter, isCondition]);
      }
      eachChild(node, (child, step, keyword) => {
        if (/^(properties|\$defs|definitions)$/.test(keyword)) return;
        queue.push([child, path + step, parent, isCondition || /^(not|if|then|else)$/.test(keyword)]);
      });
    }
  }

  targetOf(node: SchemaNode): SchemaNode | undefined {
    const target = this.#targets.get(node);
    return isRecord(target) ? target : undefined;
  }

  formsOf(node: unknown): SchemaNode[] {
    const forms = new Set(isRecord(node) ? [node] : []);
    for (const form of forms) {
      for (const next of [this.targetOf(form), form.anyOf, form.oneOf, form.allOf].flat()) {
        if (isRecord(next)) forms.add(next);
      }
    }
    return [...forms];
  }
}

/** The types that a parameter names, less null. */
export function typesOf({ forms }: Parameter): unknown[] {
  return forms.flatMap(({ type }) => type ?? []).filter((type) => type !== "null");
}

/** Whether a value's forms take nothing but listed values. */
export function isChoice(forms: readonly SchemaNode[]): boolean {
  const lists = (form: SchemaNode): boolean => Array.isArray(form.enum) || "const" in form;
  const isOpen = (form: SchemaNode): boolean => !!form.type && form.type !== "null" && !lists(form);
  return forms.some(lists) && !forms.some((form) => isOpen(form) && !form.anyOf && !form.oneOf && !form.$ref);
}
