import type { ReactNode } from "react";
import { Status } from "../parts/blocks.js";
import { act, type Run, useServer } from "../state.js";

export function RunStatus({ run }: { run: Run }): ReactNode {
  const isWaiting = useServer("approvals").some(({ traceId }) => traceId === run.id);
  return <Status status={isWaiting ? "waiting" : run.status} />;
}

export function StopButton({ run }: { run: Run }): ReactNode {
  return (
    run.status === "running" && (
      <button className="small" onClick={() => void act("cancel", { traceId: run.id })}>
        Stop
      </button>
    )
  );
}
