import { type ReactNode, useEffect, useRef, useState } from "react";
import { Obstacles } from "../approvals/approval-card.js";
import { SchemaForm } from "../form/schema-form.js";
import { Card } from "../parts/blocks.js";
import { Choice } from "../parts/choice.js";
import { Result } from "../parts/result.js";
import { linkTo } from "../route.js";
import { RunStatus, StopButton } from "../runs/run-status.js";
import type { ToolDetail } from "../server.js";
import { act, type Run, useServer } from "../state.js";
import { timeSpan } from "../words.js";
import { useDraft } from "./draft.js";

const MODES = [
  ["form", "Form"],
  ["raw", "Raw text"],
] as const;

export function TryTool({ tool }: { tool: ToolDetail }): ReactNode {
  const { name, examples } = tool;
  const draft = useDraft(tool);
  const runs = currentRuns(useServer("runs").values(), name);
  const [latest] = runs;
  const [startedId, setStartedId] = useState<string>();
  const outcomes = useRef<HTMLDivElement>(null);
  // Under a long form, the answer would come out of sight.
  useEffect(() => {
    if (startedId && latest?.id === startedId)
      outcomes.current?.firstElementChild?.scrollIntoView({ block: "nearest" });
  }, [startedId, latest?.id, latest?.status]);

  const call = (): void => {
    void act("call", { name, arguments: draft.text }).then((started) => setStartedId(started?.traceId));
  };

  return (
    <>
      <Card
        title="Arguments"
        aside={<Choice label="Way to write" options={MODES} value={draft.mode} onChange={draft.setMode} />}
      >
        <div
          onKeyDown={(event) => {
            if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
            event.preventDefault();
            if (!event.repeat) call();
          }}
        >
          {draft.mode === "raw" ? (
            <textarea
              className="raw"
              aria-label="Arguments as raw text"
              spellCheck={false}
              autoCapitalize="off"
              value={draft.text}
              onChange={({ target }) => draft.setText(target.value)}
            />
          ) : draft.form ? (
            <SchemaForm {...draft.form} onChange={draft.setEntry} />
          ) : (
            <p className="hint">No form can be drawn for this schema. Use raw text.</p>
          )}
        </div>
        <div className="actions">
          <button className="primary" onClick={call} title="Ctrl+Enter">
            Call
          </button>
          {examples.map((example, index) => (
            <button key={index} onClick={() => draft.setText(JSON.stringify(example, undefined, 2))}>
              Example {index + 1}
            </button>
          ))}
          <span className="hint">
            {draft.mode === "raw" ? "Read and repaired as a model's text would be." : "The tool runs for real."}
          </span>
        </div>
      </Card>
      <div className="stack" aria-live="polite" tabIndex={-1} ref={outcomes}>
        {runs.map((run, index) => (
          <Outcome
            key={run.id}
            run={run}
            title={index === 0 ? "Result" : `Earlier call ${runs.length - index}`}
            isAlone={runs.length === 1}
          />
        ))}
      </div>
    </>
  );
}

/**
 * The calls to show: the tool's latest, and any that were still running when it started, so that no result is missed.
 */
function currentRuns(all: Iterable<Run>, name: string): Run[] {
  const runs = [...all].filter(({ kind, title }) => kind === "call" && title === name).reverse();
  const [latest] = runs;
  return latest ? runs.filter(({ end = Infinity }) => end >= latest.start) : [];
}

function Outcome({ run, title, isAlone }: { run: Run; title: string; isAlone: boolean }): ReactNode {
  const [call] = run.spans.values();
  const summary = (
    <div className="line">
      <RunStatus run={run} />
      {call?.duration !== undefined && <span className="hint">{timeSpan(call.duration)}</span>}
      <a href={linkTo("runs", run.id)}>Trace</a>
      <StopButton run={run} />
    </div>
  );
  return (
    <Card title={title} aside={summary}>
      {!isAlone && <code className="hint one-line">{call?.sent?.slice(0, 200)}</code>}
      <Obstacles run={run} />
      {call && <Result call={call} />}
    </Card>
  );
}
