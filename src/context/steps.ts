import type { Effect } from "../protocol/call.js";
import type { JsonSchema } from "../protocol/json.js";
import type { StandardSchema } from "../protocol/standard-schema.js";
import type { RuntimeKey } from "./keys.js";

/** A Standard Schema or a JSON Schema that an answer must fit. */
type AnswerSchema<Answer> = StandardSchema<unknown, Answer> | (JsonSchema & { readonly "~standard"?: never });

type WaitOptions<Answer> = {
  schema?: AnswerSchema<Answer>;
  /** Milliseconds to wait: 24 hours by default, and a year at most. Then a `CallError` with `timeout` is thrown. */
  expiresIn?: number;
};

/** Work and waits whose results are recorded, so that a tool which is entered again does not repeat them. */
export interface Steps {
  /**
   * Runs `work` at most once, and gives its recorded value from then on. Each step of a call needs its own name, such
   * as `pay 17`. Pass `key` to the service that you call, as its idempotency key.
   */
  run<Value>(
    name: string,
    work: (step: { key: string; signal: AbortSignal }) => Value | PromiseLike<Value>,
    options?: { effect?: Effect },
  ): Promise<Value>;
  /** Pauses the call until its caller answers a question. */
  ask<Answer = unknown>(name: string, options: WaitOptions<Answer> & { message: string }): Promise<Answer>;
  /** Pauses the call until an event arrives, such as a webhook. `start` runs once, with the id to answer under. */
  wait<Answer = unknown>(
    name: string,
    options?: WaitOptions<Answer> & { start?: (id: string) => unknown },
  ): Promise<Answer>;
}

/** Inject this to make a tool resumable: it is entered again from the top after a pause or a crash. */
export const steps: RuntimeKey<Steps> = { source: "runtime", name: "steps", isRequired: false };
