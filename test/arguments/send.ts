import { runtime, tool, toolbox } from "toolhaft";
import type { JsonSchema, Limits, ToolResult } from "toolhaft";

export type Outcome = {
  /** What the function received. Absent if it did not run. */
  ran?: unknown;
  /** Each as `kind` and path. */
  repairs?: string[];
  code?: string;
  message?: string;
  /** The message of each issue, by its path. */
  issues?: Record<string, string>;
};

export type SendOptions = { jsonSchema?: object; repair?: boolean; limits?: Partial<Limits> };

/** Makes a tool of a schema, and gives a function that sends it arguments as a model would. */
export function sender(
  input: unknown,
  { jsonSchema, ...options }: SendOptions = {},
): (sent: unknown) => Promise<Outcome> {
  const received = new Map<string | undefined, unknown>();
  const probe = tool({
    name: "probe",
    description: "Notes what it receives.",
    input: input as JsonSchema,
    jsonSchema: jsonSchema as JsonSchema | undefined,
    inject: { callId: runtime.callId },
    execute: (value: unknown, { callId }) => void received.set(callId, value),
  });
  const box = toolbox([probe], options);
  let calls = 0;
  return async (sent) => {
    const id = String(calls++);
    const outcome = outcomeOf(await box.execute({ id, name: "probe", arguments: sent as string }));
    if (received.has(id)) outcome.ran = received.get(id);
    received.delete(id);
    return outcome;
  };
}

export function send(input: unknown, sent: unknown, options?: SendOptions): Promise<Outcome> {
  return sender(input, options)(sent);
}

function outcomeOf(result: ToolResult): Outcome {
  if (result.status === "pending") throw new Error("The probe needs no approval.");
  if (result.status === "ok") return { repairs: result.repairs.map(({ kind, path }) => `${kind} ${path}`.trim()) };
  const { code, message, issues = [] } = result.error;
  return { code, message, issues: Object.fromEntries(issues.map((issue) => [issue.path, issue.message])) };
}

/** A closed object schema. A key that ends in `?` is optional. */
export function closed(fields: Record<string, unknown>): JsonSchema {
  const entries = Object.entries(fields).map(([key, field]) => [
    key.replace(/\?$/, ""),
    typeof field === "string" ? { type: field } : field,
  ]);
  const required = Object.keys(fields).filter((key) => !key.endsWith("?"));
  return { type: "object", properties: Object.fromEntries(entries), required, additionalProperties: false };
}
