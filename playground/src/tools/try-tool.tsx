import { type ReactNode, useEffect, useRef, useState } from "react";
import { isRecord } from "../../../src/protocol/json.js";
import { Obstacles } from "../approvals/approval-card.js";
import { shownValues } from "../form/drawable.js";
import { SchemaForm } from "../form/schema-form.js";
import { Card } from "../parts/blocks.js";
import { Choice } from "../parts/choice.js";
import { Result } from "../parts/result.js";
import { linkTo } from "../route.js";
import { RunStatus, StopButton } from "../runs/run-status.js";
import type { ToolDetail } from "../server.js";
import { act, type Run, useServer } from "../state.js";
import { timeSpan } from "../words.js";

/** `text` is what the raw box holds, and `values` the last of it that was a JSON object. */
type Draft = { mode: "form" | "raw"; values: object; text: string };

const MODES = [
  ["form", "Form"],
  ["raw", "Raw text"],
] as const;

/** By tool, so that looking at another loses nothing. */
const drafts = new Map<string, Draft>();

export function TryTool({ tool: { name, inputSchema, examples } }: { tool: ToolDetail }): ReactNode {
  const [draft, setDraft] = useState<Draft>(drafts.get(name) ?? { mode: "form", values: {}, text: "{}" });
  const latest = [...useServer("runs").values()].findLast(
    (run) => run.title === name && run.conversation === undefined,
  );
  const [startedId, setStartedId] = useState<string>();
  const outcome = useRef<HTMLDivElement>(null);
  // Under a long form, the answer would come out of sight.
  useEffect(() => {
    if (startedId && latest?.id === startedId) outcome.current?.scrollIntoView({ block: "nearest" });
  }, [startedId, latest?.id, latest?.status]);

  function change(changes: Partial<Draft>): void {
    const next = { ...draft, ...changes };
    drafts.set(name, next);
    setDraft(next);
  }
  const fill = (values: object): void => change({ values, text: JSON.stringify(values, undefined, 2) });
  const call = (): void => {
    const sent = draft.mode === "raw" ? draft.text : JSON.stringify(shownValues(inputSchema, draft.values));
    void act("call", { name, arguments: sent }).then((started) => setStartedId(started?.traceId));
  };

  return (
    <>
      <Card
        title="Arguments"
        aside={<Choice label="Way to write" options={MODES} value={draft.mode} onChange={(mode) => change({ mode })} />}
      >
        <div
          onKeyDown={(event) => {
            if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
            event.preventDefault();
            if (!event.repeat) call();
          }}
        >
          {draft.mode === "form" ? (
            <SchemaForm schema={inputSchema} values={draft.values} onChange={fill} />
          ) : (
            <textarea
              className="raw"
              aria-label="Arguments as raw text"
              spellCheck={false}
              autoCapitalize="off"
              value={draft.text}
              onChange={({ target: { value } }) => change({ text: value, values: objectIn(value) ?? draft.values })}
            />
          )}
        </div>
        <div className="actions">
          <button className="primary" onClick={call} title="Ctrl+Enter">
            Call
          </button>
          {examples.filter(isRecord).map((example, index) => (
            <button key={index} onClick={() => fill(example)}>
              Example {index + 1}
            </button>
          ))}
          <span className="hint">
            {draft.mode === "raw" ? "Read and repaired as a model's text would be." : "The tool runs for real."}
          </span>
        </div>
      </Card>
      <div aria-live="polite" tabIndex={-1} ref={outcome}>
        {latest && <Outcome run={latest} />}
      </div>
    </>
  );
}

function Outcome({ run }: { run: Run }): ReactNode {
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
    <Card title="Result" aside={summary}>
      <Obstacles run={run} />
      {call && <Result call={call} />}
    </Card>
  );
}

function objectIn(text: string): object | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isRecord(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
