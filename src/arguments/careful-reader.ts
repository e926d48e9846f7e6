import type { Reading, ReadSettings } from "../protocol/arguments.js";
import type { Awaitable } from "../protocol/awaitable.js";
import type { StandardResult } from "../protocol/standard-schema.js";
import type { Input } from "../schema/input.js";
import { pathOf } from "../schema/standard.js";
import { refusal, refusalAt } from "./refusal.js";

export type Sent = { text: string | undefined; json: unknown; result: StandardResult<unknown> | undefined };

export function readCarefully(input: Input, { json, result }: Sent, _settings: ReadSettings): Awaitable<Reading> {
  if (!result) return refusalAt("", "expected one JSON object");
  if (result.issues) return refusal(Array.from(result.issues, (issue) => ({ path: pathOf(issue), message: issue.message })));
  return { ok: true, json, value: input.single ? (result.value as { input: unknown }).input : result.value, repairs: [] };
}
