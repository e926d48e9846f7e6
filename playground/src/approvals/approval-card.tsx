import { type ReactNode, useRef } from "react";
import { useKept } from "../kept.js";
import { Json } from "../parts/blocks.js";
import { linkTo } from "../route.js";
import type { ApprovalView, Owner } from "../server.js";
import { act, type Run, showNotice, useServer } from "../state.js";

const WHY_NOT_HERE: Record<Owner, string | undefined> = {
  playground: undefined,
  agent: "It belongs to an agent's run",
  other_actor: "It acts for another actor than that of --context",
  other_tools: "Its tool is not loaded here",
};

export function ApprovalCard({ approval }: { approval: ApprovalView }): ReactNode {
  const { name, input, owner } = approval;
  const whyNotHere = owner && WHY_NOT_HERE[owner];
  return (
    <div className="approval stack" role="group" aria-label={`Approval of ${name}`}>
      <p>
        <strong>
          <code>{name}</code> needs approval.
        </strong>{" "}
        {owner ? "Another program left it in the store." : "It has not run yet."}{" "}
        {whyNotHere && `${whyNotHere}, so approving it here does not run it.`}
      </p>
      <Json text={input} />
      <Decision approval={approval} />
    </div>
  );
}

function Decision({ approval: { id, name, owner } }: { approval: ApprovalView }): ReactNode {
  const [reason, setReason] = useKept(`reason for ${id}`, "");
  const buttons = useRef<HTMLDivElement>(null);

  async function decide(approved: boolean): Promise<void> {
    // The buttons are about to go, and the keyboard would lose its place.
    buttons.current?.closest<HTMLElement>("[tabindex]")?.focus({ preventScroll: true });
    const decided = await act("decide", { id, approved, reason });
    if (decided?.traceId) location.hash = linkTo("runs", decided.traceId);
    else if (decided && owner) {
      const outcome = approved ? "is approved, but has not run. It will run" : "is denied. The call will end";
      showNotice(`${name} ${outcome} when the program that made the call resumes it.`);
    }
  }

  return (
    <div className="actions" ref={buttons}>
      <input
        aria-label="Reason"
        placeholder="Reason (optional)"
        value={reason}
        onChange={({ target }) => setReason(target.value)}
      />
      <button onClick={() => void decide(false)}>Deny</button>
      <button className="primary" onClick={() => void decide(true)}>
        Approve
      </button>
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
