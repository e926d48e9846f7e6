// A pause as a form for the client's user, and what they filled in as its answer.
import type { ElicitRequestFormParams } from "@modelcontextprotocol/server";
import type { Decision } from "../../../protocol/approval.js";
import { isRecord, type JsonSchema } from "../../../protocol/json.js";
import type { Pause } from "../../../protocol/pause.js";
import { visibleJson } from "../visible.js";

export type Filled = { action: string; content?: Record<string, unknown> };
type Form = ElicitRequestFormParams["requestedSchema"];
type Field = Form["properties"][string];

/** The form for a pause. `isAgain` says that the last answer did not fit. */
export function formFor(pause: Pause, isAgain = false): ElicitRequestFormParams {
  const { kind, name, input, message, schema } = pause;
  if (kind === "question") {
    const text = isAgain ? `That answer was not accepted. ${message}` : (message ?? "");
    return { mode: "form", message: text, requestedSchema: layoutOf(schema).form };
  }
  const why = message === undefined ? "" : `${visibleJson(message).slice(1, -1)}\n`;
  return {
    mode: "form",
    message: `${why}Allow ${visibleJson(name)} to run with this input?\n${visibleJson(input, 2)}`,
    // The field is required because some clients accept a form with no fields without showing it.
    requestedSchema: formOfOne("approved", { type: "boolean", title: "Approve this call" }),
  };
}

export function decisionOf({ action, content }: Filled): Decision {
  if (action === "accept" && content?.approved === true) return { approved: true, by: "mcp-client" };
  const reason = action === "cancel" ? "The user dismissed the question." : "The user did not approve it.";
  return { approved: false, by: "mcp-client", reason };
}

export function answerOf({ schema }: Pause, { content = {} }: Filled): unknown {
  return layoutOf(schema).read(content);
}

/** A form is a flat object of simple fields. Any other schema is asked for in one field, as JSON if it must be. */
function layoutOf(schema: JsonSchema = { type: "string" }): {
  form: Form;
  read: (content: Record<string, unknown>) => unknown;
} {
  const field = fieldOf(schema);
  if (field) return { form: formOfOne("answer", field), read: ({ answer }) => answer };

  const fields = Object.entries(isRecord(schema.properties) ? schema.properties : {}).map(
    ([name, property]) => [name, fieldOf(property)] as const,
  );
  if (fields.length > 0 && fields.every(([, each]) => each)) {
    const required = Array.isArray(schema.required) ? { required: schema.required } : {};
    const form = { type: "object", properties: Object.fromEntries(fields), ...required } as Form;
    return { form, read: (content) => content };
  }
  const description = `JSON that fits this schema: ${JSON.stringify(schema)}`;
  return { form: formOfOne("answer", { type: "string", description }), read: ({ answer }) => parsed(answer) };
}

function formOfOne(name: string, field: Field): Form {
  return { type: "object", properties: { [name]: field }, required: [name] };
}

/** The keywords that the protocol allows for each type. The answer is checked against the whole schema. */
const KEYWORDS: Record<string, readonly string[]> = {
  string: ["enum", "minLength", "maxLength"],
  number: ["minimum", "maximum"],
  integer: ["minimum", "maximum"],
  boolean: [],
  array: ["minItems", "maxItems"],
};
const FORMATS: readonly unknown[] = ["email", "uri", "date", "date-time"];

function fieldOf(schema: unknown): Field | undefined {
  if (!isRecord(schema)) return undefined;
  const type = choicesOf(schema) ? "string" : schema.type;
  const keywords = typeof type === "string" ? KEYWORDS[type] : undefined;
  const choices = type === "array" ? choicesOf(schema.items) : undefined;
  if (!keywords || (type === "array" && !choices)) return undefined;
  const kept = ["title", "description", "default", ...keywords].filter((keyword) => schema[keyword] !== undefined);
  return {
    type,
    ...Object.fromEntries(kept.map((keyword) => [keyword, schema[keyword]])),
    ...(FORMATS.includes(schema.format) && { format: schema.format }),
    ...(choices && { items: { type: "string", enum: choices } }),
  } as Field;
}

function choicesOf(schema: unknown): string[] | undefined {
  const choices = isRecord(schema) ? schema.enum : undefined;
  return Array.isArray(choices) && choices.every((choice) => typeof choice === "string") ? choices : undefined;
}

/** Text that is not JSON stays text, which the schema then judges. */
function parsed(text: unknown): unknown {
  try {
    return JSON.parse(text as string);
  } catch {
    return text;
  }
}
