import type { ReactNode } from "react";
import { Obstacles } from "../approvals/approval-card.js";
import { Empty } from "../parts/blocks.js";
import { Picker } from "../parts/picker.js";
import { linkTo } from "../route.js";
import { type Run, useServer } from "../state.js";
import { clockTime, count } from "../words.js";
import { RunStatus, StopButton } from "./run-status.js";
import { Timeline } from "./timeline.js";

export function RunsPage({ picked }: { picked: string }): ReactNode {
  const byId = useServer("runs");
  const runs = [...byId.values()].reverse();
  const run = picked === "" ? runs[0] : byId.get(picked);
  if (runs.length === 0 && picked === "") {
    return (
      <Empty title="No runs yet">
        <p>
          <a href={linkTo("tools")}>Call a tool</a>, and all that it does appears here on a timeline.
        </p>
      </Empty>
    );
  }
  return (
    <div className="split">
      <div className="side">
        {runs.length > 0 && (
          <Picker
            label="Runs"
            items={runs}
            picked={runs.findIndex((each) => each === run)}
            onPick={({ id }) => location.replace(linkTo("runs", id))}
            draw={drawRun}
          />
        )}
      </div>
      <div className="pane" tabIndex={-1}>
        {run ? (
          <RunView run={run} />
        ) : (
          <Empty title="This run is no longer kept">
            <p>The playground keeps only its latest runs, and none from before it was started.</p>
          </Empty>
        )}
      </div>
    </div>
  );
}

function RunView({ run }: { run: Run }): ReactNode {
  return (
    <div className="sheet stack">
      <div className="heading">
        <div className="line">
          <h1 className="one-line">{titleOf(run)}</h1>
          <RunStatus run={run} />
          <StopButton run={run} />
        </div>
        <p className="hint">{summaryOf(run)}</p>
      </div>
      <Obstacles run={run} />
      <Timeline key={run.id} run={run} />
    </div>
  );
}

function titleOf({ title, kind }: Run): ReactNode {
  return kind === "call" ? <code>{title}</code> : title;
}

function summaryOf({ start, spans, kind }: Run): string {
  const calls = [...spans.values()].filter((span) => span.kind === "call").length;
  return [clockTime(start), kind === "turn" && "chat", count(calls, "call")].filter(Boolean).join(" · ");
}

function drawRun(run: Run): ReactNode {
  return (
    <>
      <div className="line">
        <span className="name">{titleOf(run)}</span>
        <RunStatus run={run} />
      </div>
      <div className="hint one-line">{summaryOf(run)}</div>
    </>
  );
}
