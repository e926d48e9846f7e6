import type { Awaitable } from "./awaitable.js";
import type { JsonSchema, ObjectSchema } from "./json.js";
import type { Repair } from "./repair.js";
import type { Issue } from "./result.js";

export type ReadSettings = { readonly argumentBytes: number; readonly argumentDepth: number; readonly repair: boolean };

export type Reading =
  | {
      ok: true;
      /** The repaired JSON, before the schema's defaults and transforms. Middleware, keys and approvals hold this. */
      json: unknown;
      /** What the function receives. It shares nothing with an object that the caller passed. */
      value: unknown;
      repairs: Repair[];
    }
  | { ok: false; code: "invalid_arguments" | "truncated_arguments"; message: string; issues: Issue[] };

/** Turns what a model sent into one tool's input. Made once a tool. */
export interface ArgumentReader {
  /** What the model is shown. */
  readonly inputSchema: ObjectSchema;
  /** Never throws for what a model sent; it throws only what the schema's own code throws. */
  read(sent: unknown, settings: ReadSettings): Awaitable<Reading>;
  /** The arguments that a model would send for this input: `{ input }` for a single value, `{}` for none. */
  toArguments(input: unknown): unknown;
}

export type Checked = { ok: true; value: unknown } | { ok: false; issues: Issue[] };

/** Checks what one tool returns. Its issues quote nothing from the value. */
export interface OutputChecker {
  /** Absent if the schema's library cannot say. */
  readonly outputSchema: JsonSchema | undefined;
  check(value: unknown): Awaitable<Checked>;
}
