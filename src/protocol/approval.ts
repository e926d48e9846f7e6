/** What a person is asked to approve: one call with its input. */
export type ApprovalRequest = {
  id: string;
  name: string;
  /** The repaired JSON, with the schema's defaults filled in and before its transforms. */
  input: unknown;
  /** Milliseconds since the epoch. */
  expiresAt: number;
  /** Why the person is asked, if the tool says. */
  message?: string;
};

/** A person's reply to a request for approval. The model is told the `reason` for a denial. */
export type Decision = {
  approved: boolean;
  /** Approves these arguments in place of the ones that were asked for. The model is told of the change. */
  input?: unknown;
  by?: string;
  reason?: string;
};

/** Who may approve: only your application's own `decide` or `approver`, or also the caller whose call it is. */
export type ApprovalSource = "reviewer" | "caller";

/** Decides an approval on the spot, so that the call need not pause. */
export type Approver = (request: ApprovalRequest) => boolean | Decision | Promise<boolean | Decision>;

/** An approval as the store keeps it. */
export type Approval = ApprovalRequest & {
  /** Whom the call acts for. */
  actor: string;
  /** The agent run that waits for it, if any. */
  runId?: string;
  decision?: Decision & { at: number };
};

/** The request alone, without what is kept beside it. */
export function requestOf({ id, name, input, expiresAt, message }: ApprovalRequest): ApprovalRequest {
  return { id, name, input, expiresAt, ...(message !== undefined && { message }) };
}
