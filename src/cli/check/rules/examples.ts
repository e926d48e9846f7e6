import type { Entry } from "../../../core.js";
import { plainValidator } from "../../../schema/plain-validator.js";
import type { SchemaNode } from "../../../schema/subschemas.js";
import { messageOf, shorten } from "../../text.js";
import type { Fault } from "../finding.js";
import type { Outline } from "../outline.js";
import { quote } from "../words.js";

const FIX = "Correct the example or the schema: a model copies what it is shown.";

/** Reads each of a tool's examples as a call would be read, but with no repair. */
export async function exampleFaults({ spec, tool, settings }: Entry): Promise<Fault[]> {
  const faults: Fault[] = [];
  for (const [index, example] of (spec.examples ?? []).entries()) {
    let reasons: string[];
    try {
      const reading = await tool.reader.read(JSON.stringify(example), { ...settings, repair: false });
      if (reading.ok) continue;
      reasons = reading.issues.map(({ path, message }) => (path ? `${path}: ${message}` : message));
    } catch (thrown) {
      reasons = [`reading it threw ${quote(messageOf(thrown))}`];
    }
    const message = `Example ${index + 1} does not fit the schema (${shorten(reasons.join("; "), 300)}).`;
    faults.push({ rule: "bad-example", message, fix: FIX });
  }
  return faults;
}

/** The same for the `examples` and `default` inside a schema. */
export function* sampleFaults(outline: Outline): Generator<Fault> {
  for (const [node, path] of outline.paths) {
    const examples: unknown[] = Array.isArray(node.examples) ? node.examples : [];
    // A default of null or "" is a common way to say that there is none.
    const hasDefault = (node.default ?? "") !== "";
    const validate = (hasDefault || examples.length > 0) && validatorOf(node, outline);
    if (!validate) continue;
    for (const [index, example] of examples.entries()) {
      if (!validate(example).issues) continue;
      const message = `The example ${quote(example)} does not fit its schema.`;
      yield { rule: "bad-example", path: `${path}/examples/${index}`, message, fix: FIX };
    }
    if (hasDefault && validate(node.default).issues) {
      const message = `The default, ${quote(node.default)}, is refused if the model sends it.`;
      yield { rule: "bad-default", path: `${path}/default`, message, fix: "Correct the default or the schema." };
    }
  }
}

function validatorOf(node: SchemaNode, outline: Outline): ReturnType<typeof plainValidator> {
  // A copy that holds only the definitions it leads to, so that the work does not grow with the whole document.
  const names = new Map<SchemaNode, string>();
  const copy = (schema: SchemaNode): SchemaNode =>
    JSON.parse(
      JSON.stringify(schema, function (this: SchemaNode, key: string, member: unknown): unknown {
        if (!outline.paths.has(this)) return member;
        if (/^(\$defs|definitions|\$id)$/.test(key)) return undefined;
        if (key !== "$ref") return member;
        const target = outline.targetOf(this);
        if (target && !names.has(target)) names.set(target, `target${names.size}`);
        return target && `#/$defs/${names.get(target)}`;
      }),
    ) as SchemaNode;
  const alone = copy(node);
  const $defs: SchemaNode = {};
  for (const [target, name] of names) $defs[name] = copy(target);
  return plainValidator({ $schema: outline.root.$schema, ...alone, $defs });
}
