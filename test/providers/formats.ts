import { type JsonSchema, tool, type ToolCall, type ToolResult, type ToolSpec } from "toolhaft";
import { anthropic } from "toolhaft/anthropic";
import { gemini } from "toolhaft/gemini";
import { openaiChat, type OpenAIOptions, openaiResponses, type WireNote } from "toolhaft/openai";
import { ANSWERS, type ScriptedReply } from "../support/provider-server-replies.js";
import type { Format } from "../support/provider-server-rules.js";
import type { Schema, SchemaRules } from "../support/provider-server-schemas.js";

export const FORMATS: Format[] = ["chat", "responses", "anthropic", "gemini"];

export type SentTool = { name: string; description?: string; schema: Schema; strict: boolean };

/** Any of the four wires behind one face, so that a test can run on each. */
export type AnyWire = {
  tools: SentTool[];
  notes: WireNote[];
  calls(reply: ScriptedReply): ToolCall[];
  results(results: ToolResult[]): unknown[];
};

type Definition = Omit<SentTool, "schema" | "strict"> & {
  strict?: boolean;
  parameters?: Schema;
  input_schema?: Schema;
  parametersJsonSchema?: Schema;
};

export function wireOf(format: Format, specs: readonly ToolSpec[], options: OpenAIOptions = {}): AnyWire {
  const wire = { chat: openaiChat, responses: openaiResponses, anthropic, gemini }[format](specs, options);
  const definitions = wire.tools.flatMap((each): object[] =>
    "function" in each ? [each.function] : "functionDeclarations" in each ? each.functionDeclarations : [each],
  ) as Definition[];
  return {
    tools: definitions.map(({ name, description, strict, ...rest }) => {
      return {
        name,
        description,
        strict: strict === true,
        schema: rest.parameters ?? rest.input_schema ?? rest.parametersJsonSchema ?? {},
      };
    }),
    notes: wire.notes,
    calls: (reply) => wire.calls(ANSWERS[format](reply, {}, 1).whole as never),
    results: (results) => wire.results(results),
  };
}

export const DIALECTS: [SchemaRules, Format, OpenAIOptions][] = [
  ["openai", "chat", {}],
  ["openai-strict", "responses", { strict: "auto" }],
  ["anthropic", "anthropic", {}],
  ["anthropic-strict", "anthropic", { strict: "auto" }],
  ["gemini", "gemini", {}],
  ["plain", "chat", { dialect: "plain" }],
];

/** The rules that a tool was sent under: it may have fallen back from strict mode. */
export function rulesFor(rules: SchemaRules, { strict }: SentTool): SchemaRules {
  return strict ? rules : (rules.replace("-strict", "") as SchemaRules);
}

export function specOf(input: JsonSchema, name = "probe"): ToolSpec {
  return tool({ name, description: "Probes.", input, execute: () => "" }).spec;
}

export function object(properties: Record<string, unknown>, required: string[] = Object.keys(properties)): JsonSchema {
  return { type: "object", properties, required };
}

/** What OpenAI's strict mode would make a model send for a value: every property, with a filler for those left out. */
export function filledIn(value: unknown, schema: Schema, root: Schema = schema): unknown {
  if (typeof value !== "object" || value === null) return value;
  const leaves = (node: Schema): Schema[] =>
    node.$ref
      ? leaves(root.$defs?.[node.$ref.slice(8)] ?? {})
      : ((node.anyOf as Schema[] | undefined)?.flatMap(leaves) ?? [node]);
  if (Array.isArray(value)) {
    const items = { anyOf: leaves(schema).flatMap((leaf) => leaf.items ?? []) };
    return value.map((item) => filledIn(item, items, root));
  }
  const shapes = leaves(schema).flatMap(({ properties }) => (properties ? [properties] : []));
  const properties = shapes.find((shape) => Object.keys(value).every((key) => key in shape)) ?? shapes[0] ?? {};
  const filled = Object.entries(properties).map(([name, property]): [string, unknown] => {
    if (name in value) return [name, filledIn((value as Record<string, unknown>)[name], property, root)];
    return [name, leaves(property).some((leaf) => leaf.properties?.leave_out) ? { leave_out: true } : null];
  });
  return { ...value, ...Object.fromEntries(filled) };
}

export function valueOf(call: ToolCall | undefined): unknown {
  return typeof call?.arguments === "string" ? JSON.parse(call.arguments) : call?.arguments;
}
