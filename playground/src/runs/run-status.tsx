import type { ReactNode } from "react";
import { Status } from "../parts/blocks.js";
import { act, type Run } from "../state.js";

export function RunStatus({ run }: { run: Run }): ReactNode {
  const isWaiting = run.status === "running" && [...run.spans.values()].some(({ status }) => status === "waiting");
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
