// What a user's options become once they are checked.
import type { Values } from "../context/injection.js";
import type { PauseRequest } from "../journal/pauses.js";
import type { AuditSink, PolicyRule, Quota } from "../protocol/policy.js";

/** `true` reports the error to the model, a string or a function sets the text, and `false` throws it to you. */
export type ErrorPolicy<Thrown> = boolean | string | ((error: Thrown) => string);

export type ApprovalRule = Pick<PauseRequest, "from" | "expiresIn" | "outlivesExpiry"> & {
  /** Anything but `false` asks. */
  readonly when: (input: unknown, injected: Values) => unknown;
  readonly message?: string | ((input: unknown, injected: Values) => string);
};

export type Actor = "shared" | ((values: Values) => string);

export type Guards = {
  readonly policy: readonly PolicyRule<never>[];
  readonly quotas: readonly Quota<never>[];
  readonly audit: readonly AuditSink[];
};
