import { memo, type ReactNode } from "react";
import { Obstacles } from "../approvals/approval-card.js";
import { Json, Labelled, Status } from "../parts/blocks.js";
import { Result } from "../parts/result.js";
import { linkTo } from "../route.js";
import { RunStatus } from "../runs/run-status.js";
import type { Span } from "../server.js";
import type { Run } from "../state.js";

/** A user's message and all that came of it. What the tools themselves started is left to the trace. */
export const Turn = memo(function Turn({ run }: { run: Run }): ReactNode {
  const [root] = run.spans.values();
  const own = [...run.spans.values()].filter(
    ({ parentId = "" }) => root && run.spans.get(parentId)?.parentId === root.id,
  );
  const lastSaid = own.findLast(({ kind }) => kind === "model")?.text;
  return (
    <div className="turn stack">
      <p className="prose from-user">{run.title}</p>
      {own.map((span) =>
        span.kind === "call" ? (
          <Call key={span.id} call={span} />
        ) : (
          span.kind === "model" &&
          span.text && (
            <p key={span.id} className="prose">
              {span.text}
            </p>
          )
        ),
      )}
      {/* A `returnDirect` tool's result is the answer, and no model wrote it. */}
      {root?.status === "done" && root.text !== lastSaid && <p className="prose">{root.text}</p>}
      <Obstacles run={run} />
      <div className="line">
        {run.status !== "done" && <RunStatus run={run} />}
        <a href={linkTo("runs", run.id)}>Trace</a>
      </div>
    </div>
  );
});

function Call({ call }: { call: Span }): ReactNode {
  const { name, sent = "", status, progress } = call;
  return (
    <details className="call">
      <summary>
        <code className="name">{name}</code>
        <code className="hint one-line">{(status === "running" && progress?.at(-1)) || sent.slice(0, 200)}</code>
        <Status status={status} />
      </summary>
      <div className="stack">
        <Labelled label="Arguments, as sent">
          <Json text={sent} />
        </Labelled>
        <Result call={call} />
      </div>
    </details>
  );
}
