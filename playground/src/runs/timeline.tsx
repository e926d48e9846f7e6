import { type ReactNode, useEffect, useState } from "react";
import { Card, Json, Labelled, Script, Status, toneOf } from "../parts/blocks.js";
import { Picker } from "../parts/picker.js";
import { Result } from "../parts/result.js";
import type { Span } from "../server.js";
import type { Run } from "../state.js";
import { count, pauseTitle, spaced, timeSpan } from "../words.js";

/** `left` and `width` are shares of the whole run. */
type Row = { span: Span; depth: number; duration: number; left: number; width: number };

export function Timeline({ run }: { run: Run }): ReactNode {
  const [pickedId, setPickedId] = useState<string>();
  const { rows, total } = layOut(run, useNow(run.status === "running"));
  const picked = rows.find(({ span }) => span.id === pickedId) ?? rows[0];
  if (!picked) return null;
  const script = scriptOf(run, picked.span) ?? rows.find(({ span }) => span.script !== undefined)?.span.script;
  return (
    <>
      {script !== undefined && (
        <Card title="Script">
          <Script text={script} />
        </Card>
      )}
      <Card title="Timeline" aside={<span className="hint">{timeSpan(total)}</span>}>
        <div className="timeline">
          <Picker
            label="Trace"
            items={rows}
            picked={rows.indexOf(picked)}
            onPick={({ span }) => setPickedId(span.id)}
            draw={drawRow}
            depthOf={({ depth }) => depth}
          />
        </div>
        {run.omitted > 0 && <p className="hint">{count(run.omitted, "later row")} not kept.</p>}
      </Card>
      <Detail span={picked.span} />
    </>
  );
}

/** The script that this span runs, or that made its call. */
function scriptOf(run: Run, span: Span | undefined): string | undefined {
  return span && (span.script ?? scriptOf(run, run.spans.get(span.parentId ?? "")));
}

function useNow(isTicking: boolean): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = isTicking ? setInterval(() => setNow(Date.now()), 200) : undefined;
    return () => clearInterval(timer);
  }, [isTicking]);
  return now;
}

/** The spans with each one's children after it. */
function layOut({ spans }: Run, now: number): { rows: Row[]; total: number } {
  const all = [...spans.values()];
  const durationOf = (span: Span): number => span.duration ?? Math.max(0, now - span.start);
  const start = all[0]?.start ?? now;
  const total = Math.max(0.001, ...all.map((span) => span.start + durationOf(span) - start));
  const children = Map.groupBy(all, ({ parentId = "" }) => (spans.has(parentId) ? parentId : undefined));
  const rowsUnder = (id: string | undefined, depth: number): Row[] =>
    (children.get(id) ?? []).flatMap((span) => {
      const duration = durationOf(span);
      const row = { span, depth, duration, left: (span.start - start) / total, width: duration / total };
      return [row, ...rowsUnder(span.id, depth + 1)];
    });
  return { rows: rowsUnder(undefined, 0), total };
}

function nameOf({ pause, name }: Span): string {
  return pause ? pauseTitle(pause, name) : name;
}

function drawRow({ span, depth, duration, left, width }: Row): ReactNode {
  const { status } = span;
  const tone = toneOf(status);
  return (
    <>
      <span className="one-line" style={{ paddingLeft: `${depth * 0.9}rem` }}>
        <span className={`dot ${tone}`} /> {span.kind === "call" ? <code>{span.name}</code> : nameOf(span)}{" "}
        <span className={status === "ok" || status === "done" ? "unseen" : "hint"}>{spaced(status)}</span>
      </span>
      <span className="track">
        <span
          className={`bar of-${span.kind} ${tone === "bad" ? "failed" : ""}`}
          style={{ left: `min(${left * 100}%, 100% - 3px)`, width: `${width * 100}%` }}
        />
      </span>
      <span className="hint duration">{timeSpan(duration)}</span>
    </>
  );
}

function Detail({ span }: { span: Span }): ReactNode {
  const { kind, sent, text, usage } = span;
  return (
    <Card title={nameOf(span)} aside={<Status status={span.status} />}>
      {sent !== undefined && (
        <Labelled label={kind === "call" ? "Arguments, as sent" : "Input, as repaired"}>
          <Json text={sent} />
        </Labelled>
      )}
      {text && (
        <Labelled label={kind === "approval" ? "Reply" : "Text"}>
          <p className="prose">{text}</p>
        </Labelled>
      )}
      {usage && (
        <p className="hint">
          {count(usage.inputTokens, "token")} read, {usage.outputTokens.toLocaleString("en")} written
        </p>
      )}
      <Result call={span} />
    </Card>
  );
}
