import { hasExpired } from "../journal/approvals.js";
import type { StoredApproval } from "../journal/records.js";
import type { ErrorResult } from "../protocol/result.js";
import type { Call } from "./call.js";
import { failure } from "./results.js";

export function denied(call: Call, reason: string | undefined): ErrorResult {
  return failure(
    call,
    "denied",
    `The call to "${call.name}" was denied and did not run.${reason ? ` Reason: ${reason}` : ""}`,
  );
}

export function deniedForChangedInput(call: Call): ErrorResult {
  return denied(call, "Its input changed after approval was asked for.");
}

/** The denial that an approval amounts to, if it is one. */
export function denialOf(call: Call, approval: StoredApproval): ErrorResult | undefined {
  if (approval.decision?.approved === false) return denied(call, approval.decision.reason);
  return hasExpired(approval) ? denied(call, "Its approval expired.") : undefined;
}
