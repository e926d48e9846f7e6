import { type ReactNode, useRef, useState } from "react";
import { Json } from "../parts/blocks.js";
import { linkTo } from "../route.js";
import type { ApprovalView } from "../server.js";
import { act, type Run, useServer } from "../state.js";

export function ApprovalCard({ approval: { id, name, input, traceId } }: { approval: ApprovalView }): ReactNode {
  const [reason, setReason] = useState("");
  const card = useRef<HTMLDivElement>(null);

  async function decide(approved: boolean): Promise<void> {
    // The buttons are about to go, and the keyboard would lose its place.
    card.current?.parentElement?.closest<HTMLElement>("[tabindex]")?.focus({ preventScroll: true });
    const resumed = (await act("decide", { id, approved, reason }))?.traceId;
    if (resumed) location.hash = linkTo("runs", resumed);
  }

  return (
    <div className="approval stack" role="group" aria-label={`Approval of ${name}`} ref={card}>
      <p>
        <strong>
          <code>{name}</code> needs approval.
        </strong>{" "}
        {traceId ? "It has not run yet." : "Another program left it in the store."}
      </p>
      <Json text={input} />
      <div className="actions">
        <input
          aria-label="Reason"
          placeholder="Reason (optional)"
          value={reason}
          onChange={({ target }) => setReason(target.value)}
        />
        <button onClick={() => void decide(false)}>Deny</button>
        {/* The second click of a double click would land on the next approval. */}
        <button className="primary" onClick={({ detail }) => detail < 2 && void decide(true)}>
          Approve
        </button>
      </div>
    </div>
  );
}

/** What holds a run up, or stopped it. */
export function Obstacles({ run }: { run: Run }): ReactNode {
  const approvals = useServer("approvals").filter(({ traceId }) => traceId === run.id);
  return (
    <>
      {approvals.map((approval) => (
        <ApprovalCard key={approval.id} approval={approval} />
      ))}
      {run.problem && <p className="problem">{run.problem}</p>}
    </>
  );
}
