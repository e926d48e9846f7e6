import { memo, type ReactNode } from "react";
import { Obstacles } from "../approvals/approval-card.js";
import { Json, Labelled, Status } from "../parts/blocks.js";
import { Result } from "../parts/result.js";
import { linkTo } from "../route.js";
import { RunStatus } from "../runs/run-status.js";
import type { Span, TurnView } from "../server.js";
import { act, type Run } from "../state.js";
import { Markdown } from "./markdown.js";

type Props = Omit<TurnView, "traceId"> & { run: Run; canRetry: boolean };

/** A user's message and all that came of it. What the tools themselves started is left to the trace. */
export const Turn = memo(function Turn({ text, isDropped, run, canRetry }: Props): ReactNode {
  const [root] = run.spans.values();
  const own = [...run.spans.values()].filter(
    ({ parentId = "" }) => root && run.spans.get(parentId)?.parentId === root.id,
  );
  const lastReply = own.findLast(({ kind }) => kind === "model");
  const isCutOff = lastReply?.status === "no_reply" && !!lastReply.text;
  return (
    <div className={`turn stack ${isDropped ? "dropped" : ""}`}>
      {text !== undefined && <p className="prose from-user">{text}</p>}
      {own.map((span) =>
        span.kind === "call" ? (
          <Call key={span.id} call={span} />
        ) : (
          span.kind === "model" &&
          span.text && (
            <div key={span.id} className={span.status === "no_reply" ? "cut-off" : undefined}>
              <Markdown text={span.text} />
            </div>
          )
        ),
      )}
      {run.omitted > 0 && <p className="hint">This turn made more calls than the page keeps.</p>}
      {/* A `returnDirect` tool's result is the answer, and no model wrote it. */}
      {root?.status === "done" && root.text !== lastReply?.text && <p className="prose">{root.text}</p>}
      <Obstacles run={run} />
      {isDropped && text !== undefined ? (
        <p className="hint">This message got no complete reply, so the model will not see it again.</p>
      ) : (
        isCutOff && <p className="hint">This reply was cut off, so the model will not see it.</p>
      )}
      <div className="line">
        {run.status !== "done" && <RunStatus run={run} />}
        <a href={linkTo("runs", run.id)}>Trace</a>
        {canRetry && (
          <button className="small" onClick={() => void act("retry")}>
            Retry
          </button>
        )}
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
