import type { ObjectSchema } from "../../protocol/json.js";
import type { ToolSpec } from "../../protocol/spec.js";
import { aliases, type NameRule } from "./aliases.js";
import { type Change, Draft, Unsendable } from "./draft.js";
import { type Node, plain, propertyOf, tell, TOLD, withTold } from "./node.js";
import { normalize } from "./normalize.js";
import { flattenRoot } from "./root.js";

/** A schema as it is sent. */
export type SentSchema = ObjectSchema & { properties: Record<string, unknown>; required?: string[] };

/** One tool in one dialect. */
export type Rewritten = {
  readonly description: string;
  readonly schema: SentSchema;
  readonly changes: readonly Change[];
  /** The schema with its marks, for undoing the rewrite. */
  readonly draft: Draft;
  /** The name sent for each parameter whose own name the provider refuses. */
  readonly aliases: ReadonlyMap<string, string>;
  /** What the tool takes of each budget that a request's strict tools share. */
  readonly costs: Readonly<Record<string, number>>;
};

/** Gives the same answer for the same spec object, working it out once. */
export type Dialect = (spec: ToolSpec) => Rewritten | Unsendable;

export type DialectRules = {
  rewrite?: (draft: Draft) => void;
  parameterNames?: NameRule;
  costs?: (draft: Draft) => Record<string, number>;
};

export function dialect(rules: DialectRules): Dialect {
  const done = new WeakMap<ToolSpec, Rewritten | Unsendable>();
  return (spec) => {
    let answer = done.get(spec);
    if (!answer) {
      try {
        answer = rewrite(spec, rules);
      } catch (error) {
        if (!(error instanceof Unsendable)) throw error;
        answer = error;
      }
      done.set(spec, answer);
    }
    return answer;
  };
}

function rewrite(spec: ToolSpec, rules: DialectRules): Rewritten {
  const draft = new Draft(normalize(spec.inputSchema));
  flattenRoot(draft);
  rules.rewrite?.(draft);
  const names = rules.parameterNames
    ? aliases(Object.keys(draft.root.properties ?? {}), rules.parameterNames)
    : new Map();
  if (names.size > 0) draft.replace(renameParameters(draft, names));
  return {
    // Some servers drop the root's description, so what moved out of the root goes into the tool's.
    description: withTold(spec.description, draft.root[TOLD] ?? []),
    // Frozen because every request shares it: a change to one request's tools must not reach the next.
    schema: JSON.parse(JSON.stringify(plain({ ...draft.root, [TOLD]: [] })), (_key, value: unknown) =>
      Object.freeze(value),
    ) as SentSchema,
    changes: [...new Map(draft.changes.map((change) => [change.path + change.message, change])).values()],
    draft,
    aliases: names,
    costs: rules.costs?.(draft) ?? {},
  };
}

function renameParameters(draft: Draft, names: ReadonlyMap<string, string>): Node {
  // These keywords would judge the aliases by rules that were written for the real names.
  const root = draft.describe(draft.root, "propertyNames", "dependentRequired", "dependentSchemas");
  const properties = Object.keys(root.properties ?? {}).map((name): [string, Node] => {
    const [property = {}, alias] = [propertyOf(root, name), names.get(name)];
    if (alias === undefined) return [name, property];
    draft.note(property, `The parameter is sent as "${alias}".`);
    const describable = property.$ref === undefined ? property : { anyOf: [property] };
    return [alias, tell(describable, `also called ${JSON.stringify(name)}`)];
  });
  const required = root.required?.map((name) => names.get(name) ?? name);
  return { ...root, properties: Object.fromEntries(properties), ...(required && { required }) };
}
