import { useMemo } from "react";
import { blankEntry, type Entry, type Filled, jsonOf } from "../form/entry.js";
import { fieldOf } from "../form/field.js";
import { readEntry } from "../form/read-entry.js";
import { useKept } from "../kept.js";
import type { ToolDetail } from "../server.js";

export type Mode = "form" | "raw";

/** A tool's arguments while they are being written. */
export type Draft = {
  mode: Mode;
  /** Absent if the schema allows no arguments at all. */
  form: Filled | undefined;
  /** What a call would send. */
  text: string;
  setMode: (mode: Mode) => void;
  setEntry: (entry: Entry) => void;
  setText: (text: string) => void;
};

/** `schema` is the one that `form` was made for. `raw` is the raw text, if that was edited after the form. */
type Written = { schema?: string; form?: Filled; raw?: string };

const NOTHING: Written = {};

export function useDraft({ name, inputSchema }: ToolDetail): Draft {
  const [mode, setMode] = useKept<Mode>(`mode of ${name}`, "form");
  const [written, setWritten] = useKept(`arguments of ${name}`, NOTHING);
  const schema = JSON.stringify(inputSchema);
  const form = useMemo(() => formOf(schema, written), [schema, written]);
  const formText = form ? jsonOf(form.entry) : "{}";
  return {
    mode,
    form,
    text: mode === "raw" ? (written.raw ?? formText) : formText,
    setMode,
    setEntry: (entry) => setWritten({ schema, form: form && { ...form, entry } }),
    setText: (raw) => setWritten({ schema, form, raw }),
  };
}

/** The form follows the raw text while that is JSON, and keeps what still fits when a reload changes the schema. */
function formOf(schema: string, written: Written): Filled | undefined {
  const current = written.schema === schema ? written.form : undefined;
  const field = current?.field ?? fieldOf(JSON.parse(schema));
  const [first] = field.options;
  const entry =
    (written.raw === undefined ? undefined : readEntry(field, written.raw)) ??
    current?.entry ??
    (written.form && readEntry(field, jsonOf(written.form.entry))) ??
    (first && blankEntry(first));
  return entry && { field, entry };
}
