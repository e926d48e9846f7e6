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
  const run = byId.get(picked) ?? runs[0];
  if (!run) {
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
        <Picker
          label="Runs"
          items={runs}
          picked={runs.indexOf(run)}
          onPick={({ id }) => location.replace(linkTo("runs", id))}
          draw={drawRun}
        />
      </div>
      <div className="pane" tabIndex={-1}>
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
      </div>
    </div>
  );
}

function titleOf({ title, conversation }: Run): ReactNode {
  return conversation === undefined ? <code>{title}</code> : title;
}

function summaryOf({ start, spans, conversation }: Run): string {
  const calls = [...spans.values()].filter(({ kind }) => kind === "call").length;
  return [clockTime(start), conversation !== undefined && "chat", count(calls, "call")].filter(Boolean).join(" · ");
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
