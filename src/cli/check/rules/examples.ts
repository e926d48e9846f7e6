import type { Entry } from "../../../pipeline/catalog.js";
import { plainValidator } from "../../../schema/plain-validator.js";
import { allNodes, type SchemaNode } from "../../../schema/subschemas.js";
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
export function* sampleFaults({ root, paths }: Outline): Generator<Fault> {
  for (const [node, path] of paths) {
    const examples: unknown[] = Array.isArray(node.examples) ? node.examples : [];
    // A default of null or "" is a common way to say that there is none.
    const hasDefault = (node.default ?? "") !== "";
    const validate = (hasDefault || examples.length > 0) && validatorOf(node, root);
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

function validatorOf(node: SchemaNode, root: SchemaNode): ReturnType<typeof plainValidator> | undefined {
  const { $defs, definitions, $schema } = root;
  const refers = (schema: SchemaNode, pattern: RegExp): boolean =>
    [...allNodes(schema).keys()].some(({ $ref }) => typeof $ref === "string" && pattern.test($ref));
  const alone = node !== root && refers(node, /^/) ? { $defs, definitions, ...node } : node;
  // Away from its document, only a reference to a definition still leads to the same place.
  if (node !== root && refers(alone, /^(?!#\/(\$defs|definitions)\/)/)) return undefined;
  return plainValidator({ $schema, ...alone });
}
