// What a plain call does without: keys, approvals, caches, siblings and middleware. A bundle loads it at first use.
export { decide, getApproval, pendingApprovals, requireApproval } from "../journal/approvals.js";
export { deriveKey } from "../journal/keys.js";
export { settle, unknownOutcomes } from "../journal/unknown-outcomes.js";
export { prepareResume } from "./resume.js";
export { callSibling } from "./siblings.js";
export { askApproval } from "./steps/approval.js";
export { consultCache } from "./steps/cache.js";
export { claimKey, lookUpKey } from "./steps/key.js";
export { throughMiddleware } from "./steps/middleware.js";
export { record } from "./steps/record.js";
