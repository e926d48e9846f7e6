import type { ReactNode } from "react";
import type { ContentPart } from "../../../src/protocol/call.js";
import type { RepairKind } from "../../../src/protocol/repair.js";
import { textOf } from "../../../src/protocol/result.js";
import type { Span } from "../server.js";
import { count } from "../words.js";
import { Json, Labelled, PathNotes } from "./blocks.js";

const REPAIRS: Record<RepairKind, string> = {
  empty_arguments: "Read blank arguments as {}",
  double_encoded: "Decoded an object sent as a string",
  code_fence: "Removed a code fence",
  wrapper: "Unwrapped the arguments",
  empty_opener: "Dropped a leading {}",
  closing_tag: "Dropped a closing tag",
  trailing_comma: "Dropped a trailing comma",
  raw_whitespace: "Kept a raw line break or tab",
  python_syntax: "Read Python syntax",
  literal_backslash: "Kept a backslash that is no escape",
  quoted_value: "Unquoted a value",
  number_as_string: "Read a number as a string",
  big_integer: "Kept a big integer's digits",
  null_omitted: "Left out a null",
  enum_case: "Matched an option in another case",
};

/** What a call has reported so far, and what came of it. */
export function Result({ call: { status, result, progress } }: { call: Span }): ReactNode {
  // The model is told each issue, unless the tool sets a text of its own.
  const untold = result?.issues.filter(({ message }) => !textOf(result).includes(message)) ?? [];
  return (
    <>
      {progress && (
        <Labelled label="Progress">
          <PathNotes notes={progress.map((message) => ({ path: "", message }))} />
        </Labelled>
      )}
      {result && (
        <Labelled label="The model reads">
          {result.content.map((part, index) => (
            <Part key={index} part={part} isError={status !== "ok"} />
          ))}
        </Labelled>
      )}
      {result?.hasHiddenCause && (
        <p className="hint">
          What went wrong is in the terminal. It may hold secrets, so the model is not told either.
        </p>
      )}
      {untold.length > 0 && (
        <Labelled label="Issues">
          <PathNotes notes={untold} />
        </Labelled>
      )}
      {!!result?.repairs.length && (
        <Labelled label="Repairs">
          <ul className="notes">
            {result.repairs.map(({ kind, path }, index) => (
              <li key={index} className="repair">
                <span>
                  {REPAIRS[kind]} {path && "at"} {path && <code className="chip">{path}</code>}
                </span>
                <code className="hint">{kind}</code>
              </li>
            ))}
          </ul>
        </Labelled>
      )}
      {result?.artifact !== undefined && (
        <Labelled label="Artifact, for your code">
          <Json text={result.artifact} />
        </Labelled>
      )}
    </>
  );
}

function Part({ part, isError }: { part: ContentPart; isError: boolean }): ReactNode {
  if (part.type === "text") {
    return (
      <pre className={`code content ${isError ? "bad" : ""}`} tabIndex={0}>
        {part.text}
      </pre>
    );
  }
  const source = `data:${part.mediaType};base64,${part.data}`;
  const bytes = Math.floor((part.data.replace(/=*$/, "").length * 3) / 4);
  return (
    <figure>
      {part.type === "image" && <img src={source} alt="Returned by the tool" />}
      {part.type === "audio" && <audio src={source} controls />}
      <figcaption className="hint">
        {part.mediaType}, {count(bytes, "byte")}
      </figcaption>
    </figure>
  );
}
