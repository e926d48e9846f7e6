import { type ReactNode, useId } from "react";
import { spaced } from "../words.js";

export function Card({ title, aside, children }: { title: string; aside?: ReactNode; children: ReactNode }): ReactNode {
  const id = useId();
  return (
    <section className="card" aria-labelledby={id}>
      <header>
        <h2 id={id}>{title}</h2>
        {aside}
      </header>
      <div className="stack">{children}</div>
    </section>
  );
}

export function Labelled({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <div className="labelled" role="group" aria-label={label}>
      <div className="caption">{label}</div>
      {children}
    </div>
  );
}

export function Empty({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <div className="empty">
      <h1>{title}</h1>
      {children}
    </div>
  );
}

const TONES: Record<string, string> = {
  ok: "good",
  done: "good",
  approved: "good",
  edited: "good",
  answered: "good",
  running: "busy",
  waiting: "wary",
  pending: "wary",
  aborted: "plain",
};

export function toneOf(status: string): string {
  return TONES[status] ?? "bad";
}

export function Status({ status }: { status: string }): ReactNode {
  return <span className={`badge ${toneOf(status)}`}>{spaced(status)}</span>;
}

const JSON_TOKEN = /("(?:[^"\\]|\\.)*":?|-?\d[\d.eE+-]*|\btrue\b|\bfalse\b|\bnull\b)/;
const LONGEST_COLOURED = 30_000;

export function Json({ text }: { text: string }): ReactNode {
  return (
    <pre className="code" tabIndex={0}>
      {text.length > LONGEST_COLOURED ? text : text.split(/(?<=\n)/).map(drawLine)}
    </pre>
  );
}

function drawLine(line: string, index: number): ReactNode {
  // A line that wraps goes on under its own start.
  const hang = Math.min(line.search(/[^ ]|$/) + 2, 20);
  const kindOf = (token: string): string => (token.endsWith(":") ? "key" : token[0] === '"' ? "string" : "literal");
  return (
    <span key={index} className="row" style={{ paddingLeft: `${hang}ch`, textIndent: `-${hang}ch` }}>
      {line.split(JSON_TOKEN).map((piece, place) => (
        <span key={place} className={place % 2 === 1 ? kindOf(piece) : undefined}>
          {piece}
        </span>
      ))}
    </span>
  );
}

/** With line numbers, since an error names its line. */
export function Script({ text }: { text: string }): ReactNode {
  return (
    <pre className="code script" tabIndex={0}>
      {text.split(/(?<=\n)/).map((line, index) => (
        <span key={index} className="row">
          {line}
        </span>
      ))}
    </pre>
  );
}

/** Remarks on places in a value or a schema. */
export function PathNotes({ notes }: { notes: readonly { path: string; message: string }[] }): ReactNode {
  return (
    <ul className="notes">
      {notes.map(({ path, message }, index) => (
        <li key={index}>
          {path && <code className="chip">{path}</code>} {message}
        </li>
      ))}
    </ul>
  );
}
