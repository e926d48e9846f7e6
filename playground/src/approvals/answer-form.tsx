import { type ReactNode, useMemo } from "react";
import { blankEntry, type Filled, jsonOf } from "../form/entry.js";
import { fieldOf } from "../form/field.js";
import { SchemaForm } from "../form/schema-form.js";
import { useKept } from "../kept.js";
import type { ApprovalView } from "../server.js";

/** The form has the one field `answer`, since the answer itself need not be an object. `onAnswer` gets its JSON. */
export function AnswerForm({ pause, onAnswer }: { pause: ApprovalView; onAnswer: (json: string) => void }): ReactNode {
  const schema = JSON.stringify(pause.schema ?? {});
  const blank = useMemo(() => blankForm(JSON.parse(schema)), [schema]);
  const [form, setForm] = useKept(`answer to ${pause.id}`, blank);
  if (!form) return undefined;
  return (
    <>
      <SchemaForm {...form} onChange={(entry) => setForm({ ...form, entry })} />
      <div className="actions">
        <button className="primary" onClick={() => onAnswer(jsonOf(form.entry))}>
          Answer
        </button>
      </div>
    </>
  );
}

function blankForm(answer: unknown): Filled | undefined {
  const field = fieldOf(
    { type: "object", properties: { answer }, required: ["answer"], additionalProperties: false },
    answer,
  );
  const [option] = field.options;
  return option && { field, entry: blankEntry(option) };
}
