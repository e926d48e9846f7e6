import { datePlan } from "../dates.js";
import type { Derivation } from "../signature/derive-function.js";
import { callText, type KeyImport } from "./call-text.js";
import { access, block, capitalised, list, literal, memberName, quote } from "./code-text.js";
import type { Reach } from "../signature/exported-functions.js";
import { type TypeNames, typeText } from "./type-text.js";

/** The names from outside that a tool's code uses, so that the module declares no others. */
export type Uses = Set<KeyImport | "withDates">;

export type ToolText = { reach: Reach; derivation: Derivation; exportName: string };

/** One tool's types and definition. The input's type is spelt out, so that a stale module fails to compile. */
export function toolText(
  { reach, derivation, exportName }: ToolText,
  claim: (name: string) => string,
  uses: Uses,
): string {
  const { derived, schema } = derivation;
  const local = claim(exportName);
  const types: string[] = [];
  const declare = (suffix: string, text: string): string => {
    const name = claim(capitalised(local) + suffix);
    types.push(`type ${name} = ${text};`);
    return name;
  };
  const spellInput = (date: TypeNames["date"], suffix: string): string => {
    const definitions = Object.entries(schema.$defs ?? {});
    const aliases = new Map(definitions.map(([name]) => [name, claim(capitalised(local) + name + suffix)]));
    const names = { date, definitions: aliases };
    types.push(
      ...definitions.map(([name, definition]) => `type ${aliases.get(name)} = ${typeText(definition, names)};`),
    );
    return declare(`Input${suffix}`, typeText(schema, names));
  };

  const { callee, functionType, instanceType } = referTo(reach);
  const input = spellInput("string", "");
  const parametersName = claim(`${capitalised(local)}Parameters`);
  const call = callText(derivation, parametersName);
  if ([...call.inject, ...call.arguments].some((text) => text.includes(parametersName))) {
    types.push(`type ${parametersName} = Parameters<${functionType}>;`);
  }
  for (const name of call.imports) uses.add(name);
  const context = call.needs.length > 0 ? `, ${declare("Context", list("{", call.needs, "}", ";"))}` : "";

  const dates = datePlan(schema);
  const invocation = list(`${callee}(`, call.arguments, ")");
  const readsInput = derived.arguments.some((argument) =>
    argument.from === "fields" ? argument.optional || argument.fields?.length !== 0 : "name" in argument,
  );
  const inputName = dates ? "json" : readsInput ? "input" : "_input";
  const received = `(${inputName}: ${input}${call.inject.length > 0 ? ", injected" : ""})`;
  let body = `\n  ${invocation.replaceAll("\n", "\n  ")}`;
  if (dates) {
    uses.add("withDates");
    const conversion = `const input = withDates<${spellInput("Date", "WithDates")}>(json, ${literal(dates)})`;
    body = ` ${block("{", [conversion, `return ${invocation}`], "}", ";")}`;
  }
  const fields = [
    `name: ${quote(derived.name)}`,
    `description: ${quote(derived.description)}`,
    ...Object.entries(derived.options).map(([option, value]) => `${option}: ${literal(value)}`),
    ...(derived.extras ? [`extras: ${literal(derived.extras)}`] : []),
    `input: ${literal(schema)}`,
    ...(call.inject.length > 0 ? [`inject: ${list("{", call.inject, "}")}`] : []),
    `execute: ${received} =>${body}`,
  ];
  // The annotation lets a project that emits declarations keep the source's types unexported.
  const toolType = `Tool<${input}, ResultOf<ReturnType<${functionType}>>${context}>`;
  const head = instanceType ? ` = (instance: ${instanceType}): ${toolType} =>` : `: ${toolType} =`;
  const definition = `const ${local}${head} ${block("tool({", fields, "})")};`;
  const exported =
    local === exportName ? `export ${definition}` : `${definition}\nexport { ${local} as ${memberName(exportName)} };`;
  return `${types.join("\n")}\n\n${exported}`;
}

function referTo({ exportName, member, needsInstance }: Reach): {
  callee: string;
  functionType: string;
  instanceType?: string;
} {
  const value = access("source", exportName);
  const type = value.startsWith("source.") ? `typeof ${value}` : `(typeof source)[${quote(exportName)}]`;
  if (member === undefined) return { callee: value, functionType: type };
  const ownerType = needsInstance ? `(${type})["prototype"]` : `(${type})`;
  return {
    callee: access(needsInstance ? "instance" : value, member),
    functionType: `${ownerType}[${quote(member)}]`,
    instanceType: needsInstance ? ownerType : undefined,
  };
}
