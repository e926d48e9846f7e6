import type { Node } from "typescript/ast";
import type { Program, Type } from "typescript/sync";
import { type ObjectSchema, setOwn } from "../../protocol/json.js";
import type { DerivedFunction } from "../../tool/derived-function.js";
import { type Problem, problemAt } from "../problems.js";
import { SchemaBuilder } from "../schema/schema-builder.js";
import { withEnumLegend } from "../schema/union-schema.js";
import type { Schema } from "../schema/walk.js";
import type { Site } from "./find-functions.js";
import { type Contribution, contributionOf, isChosenByModel } from "./input-schema.js";
import { type Parameter, readParameter } from "./parameter.js";
import { annotatePath, nameDestructured } from "./parameter-notes.js";
import { nearestHint, type ParameterNote, readToolComment, type ReportTag } from "./tool-comment.js";

export type Derivation = {
  site: Site;
  derived: DerivedFunction;
  /** The same object as `derived.input`. */
  schema: Schema;
  /** By parameter: whether its JSON type needs a cast to become the declared one. */
  needsCast: boolean[];
};

type Part = Contribution & { parameter: Parameter; needsCast: boolean };
type ReportNode = (node: Node, sentence: string) => void;

/** Derives each function, and adds every fault, a repeated tool name included, to `problems`. */
export function deriveFunctions(program: Program, sites: readonly Site[], problems: Problem[]): Derivation[] {
  const firstUses = new Map<string, Problem>();
  return sites.map((site) => {
    const derivation = deriveFunction(program, site, problems);
    const { name } = derivation.derived;
    const first = firstUses.get(name);
    const here = problemAt(site.declaration, "");
    if (first && name !== "") {
      const where = first.file === here.file ? `line ${first.line}` : `${first.file}:${first.line}`;
      problems.push({
        ...here,
        message: `The tool name "${name}" is already used at ${where}. Give one another with "@tool name".`,
      });
    } else firstUses.set(name, here);
    return derivation;
  });
}

function deriveFunction(program: Program, site: Site, problems: Problem[]): Derivation {
  const subject = `Function "${site.name || "default"}"`;
  const report: ReportNode = (node, sentence) => problems.push(problemAt(node, `${subject} ${sentence}`));
  const reportTag: ReportTag = (tag, sentence) =>
    problems.push(problemAt(site.declaration, `${subject} ${sentence}`, tag.position));
  const comment = readToolComment(site.comment, reportTag);
  const name = comment.name || site.name;
  if (name === "") report(site.declaration, 'has no name. Write "@tool name".');
  if (comment.description === "") {
    report(site.declaration, "has no description. Start its doc comment with what the tool does and when to use it.");
  }

  const builder = new SchemaBuilder(program.getProject().checker, program);
  const parts = readParameters(builder, site, comment.parameters, problems);
  applyNotes(parts, comment.parameters, builder, reportTag);
  const input = combine(parts, builder.definitions, report);
  // A member that several branches of a union share would be listed once for each, so keep one for each path.
  const departures = [...new Map(builder.departures.map((each) => [each.path, each])).values()];
  return {
    site,
    schema: input,
    needsCast: parts.map((part) => part.needsCast),
    derived: {
      name,
      description: comment.description,
      input: input as ObjectSchema,
      options: comment.options,
      arguments: parts.map((part) => part.argument),
      ...(departures.length > 0 && { extras: { toolhaft: { departures } } }),
    },
  };
}

function readParameters(builder: SchemaBuilder, site: Site, notes: ParameterNote[], problems: Problem[]): Part[] {
  const blame = (node: Node): void => {
    builder.onFault = (path, sentence) =>
      problems.push(problemAt(node, `Parameter "${path}" of "${site.name || "default"}" ${sentence}`));
  };
  const nodes = site.implementation.parameters.filter(({ name }) => name.getText() !== "this");
  const types = nodes.length > 0 ? builder.checker.getTypeAtLocation(nodes) : [];
  const parameters = nodes.map((node, index) => {
    blame(node);
    return readParameter(builder, node, types[index] as Type);
  });
  nameDestructured(parameters, notes);
  const chosen = parameters.filter(isChosenByModel);
  return parameters.map((parameter) => {
    blame(parameter.node);
    builder.needsCast = false;
    const contribution = contributionOf(builder, parameter, chosen.length === 1 && chosen[0] === parameter);
    return { ...contribution, parameter, needsCast: builder.needsCast };
  });
}

function applyNotes(
  parts: Part[],
  notes: ParameterNote[],
  { definitions, departures }: SchemaBuilder,
  report: ReportTag,
): void {
  const seen = new Set<string>();
  for (const { path, note, tag } of notes) {
    const written = path.join(".");
    if (seen.has(written)) report(tag, `has "@param ${written}" twice. Keep one.`);
    seen.add(written);
    const owner = parts.find(({ parameter }) => parameter.name === path[0] && path[0] !== "");
    const inner = owner?.argument.from === "fields" ? path.slice(1) : path;
    // Hidden values and the flattened object itself may be documented for people; the model is shown none of it.
    const isHidden = ({ parameter }: Part): boolean =>
      parameter.injection
        ? owner !== undefined
        : (parameter.object?.injected.some(([member]) => member === inner[0]) ?? false);
    const candidates = owner ? [owner] : parts;
    if (inner.length === 0 || written === "this" || candidates.some(isHidden)) continue;
    const reportHere = (sentence: string): void => report(tag, `has "@param ${written}", which ${sentence}`);
    const isApplied = candidates.some((part) => {
      const schema = annotatePath(part.schema, inner, note, reportHere, definitions);
      return schema && (part.schema = schema);
    });
    const isLeftOut = departures.some(
      ({ kind, path: place }) => kind === "left-out-member" && `.${place.replaceAll("[]", "")}`.endsWith(`.${written}`),
    );
    if (!isApplied && !isLeftOut) reportHere(`names no parameter. ${nearestHint(written, parts.flatMap(namesIn))}`);
  }
}

function namesIn({ parameter: { name, object } }: Part): string[] {
  const members = object?.type.getProperties().map((member) => (name ? `${name}.${member.name}` : member.name));
  return [name, ...(members ?? [])].filter(Boolean);
}

function combine(parts: Part[], definitions: Record<string, Schema>, report: ReportNode): Schema {
  const properties: Record<string, Schema> = {};
  for (const { schema, parameter, argument } of parts) {
    for (const [name, member] of Object.entries(schema.properties ?? {})) {
      if (Object.hasOwn(properties, name))
        report(parameter.node, `shows the model two arguments named "${name}". Rename one.`);
      setOwn(properties, name, argument.from === "input" ? withEnumLegend(member, parameter.type) : member);
    }
  }
  const required = parts.flatMap(({ schema }) => schema.required ?? []);
  const { additionalProperties = false, patternProperties } =
    parts.find(({ schema }) => schema.additionalProperties || schema.patternProperties)?.schema ?? {};
  return {
    type: "object",
    properties,
    ...(required.length > 0 && { required }),
    ...(patternProperties && { patternProperties }),
    additionalProperties,
    ...(Object.keys(definitions).length > 0 && { $defs: definitions }),
  };
}
