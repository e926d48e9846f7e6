/** What a person is asked to approve: one call with its input. */
export type ApprovalRequest = {
  id: string;
  name: string;
  /** The repaired JSON, before the schema's defaults and transforms. */
  input: unknown;
  /** Milliseconds since the epoch. */
  expiresAt: number;
};

export type Decision = { approved: boolean; by?: string; reason?: string };

/** Asks on the spot, in place of a pause. */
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
export function requestOf({ id, name, input, expiresAt }: ApprovalRequest): ApprovalRequest {
  return { id, name, input, expiresAt };
}
