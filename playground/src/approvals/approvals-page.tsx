import type { ReactNode } from "react";
import { Empty } from "../parts/blocks.js";
import { useServer } from "../state.js";
import { count } from "../words.js";
import { ApprovalCard } from "./approval-card.js";

export function ApprovalsPage(): ReactNode {
  const approvals = useServer("approvals");
  return (
    <div className="pane" tabIndex={-1}>
      {approvals.length === 0 ? (
        <Empty title="Nothing waits for you">
          <p>A call that needs your decision or your answer appears here, with its whole input.</p>
        </Empty>
      ) : (
        <div className="column stack">
          <h1>
            {count(approvals.length, "call")} to{" "}
            {approvals.every(({ kind }) => kind === "approval") ? "decide" : "reply to"}
          </h1>
          {approvals.map((approval) => (
            <ApprovalCard key={approval.id} approval={approval} />
          ))}
        </div>
      )}
    </div>
  );
}
