import { type ReactNode, useRef } from "react";
import { useKept } from "../kept.js";
import { Json } from "../parts/blocks.js";
import { linkTo } from "../route.js";
import type { ApprovalView, Owner } from "../server.js";
import { act, type Run, showNotice, useServer } from "../state.js";
import { pauseTitle } from "../words.js";
import { AnswerForm } from "./answer-form.js";

const UNEDITED = {};

const WHY_NOT_HERE: Record<Owner, string | undefined> = {
  playground: undefined,
  agent: "It belongs to an agent's run",
  other_actor: "It acts for another actor than that of --context",
  other_tools: "Its tool is not loaded here",
};

const WISHES: Record<ApprovalView["kind"], string> = {
  approval: "needs approval.",
  question: "has a question.",
  event: "waits for an event. You can send one in its place.",
  client: "runs on a client. Give the result that the client would.",
};

/** A pause of any kind, with the means to reply to it. */
export function ApprovalCard({ approval }: { approval: ApprovalView }): ReactNode {
  const { id, kind, name, input, message, owner } = approval;
  const [edit, setEdit] = useKept<{ text?: string }>(`edit of ${id}`, UNEDITED);
  const card = useRef<HTMLDivElement>(null);
  const whyNotHere = owner && WHY_NOT_HERE[owner];
  const isApproval = kind === "approval";

  async function reply(action: string, body: object, outcome: string): Promise<void> {
    // The buttons are about to go, and the keyboard would lose its place.
    card.current?.closest<HTMLElement>("[tabindex]")?.focus({ preventScroll: true });
    const replied = await act(action, { id, ...body });
    if (replied?.traceId) location.hash = linkTo("runs", replied.traceId);
    else if (replied && owner) showNotice(`${name} ${outcome} when the program that made the call resumes it.`);
  }

  function decide(approved: boolean, reason: string): void {
    const outcome = approved ? "is approved, but has not run. It will run" : "is denied. The call will end";
    void reply("decide", { approved, reason, input: edit.text === input ? undefined : edit.text }, outcome);
  }

  return (
    <div className="approval stack" role="group" aria-label={pauseTitle(kind, name)} ref={card}>
      <p>
        <strong>
          <code>{name}</code> {WISHES[kind]}
        </strong>{" "}
        {owner ? "Another program left it in the store." : isApproval && "It has not run yet."}{" "}
        {whyNotHere && `${whyNotHere}, so ${isApproval ? "approving" : "answering"} it here does not run it.`}
      </p>
      {message && <p className="prose">{message}</p>}
      <Json text={input} />
      {edit.text !== undefined && (
        <textarea
          className="raw"
          aria-label="Edited input"
          spellCheck={false}
          autoCapitalize="off"
          value={edit.text}
          onChange={({ target }) => setEdit({ text: target.value })}
        />
      )}
      {isApproval ? (
        <Decision
          id={id}
          isEditing={edit.text !== undefined}
          onEdit={(isEditing) => setEdit(isEditing ? { text: input } : UNEDITED)}
          onDecide={decide}
        />
      ) : (
        <AnswerForm
          pause={approval}
          onAnswer={(form) => void reply("answer", { form }, "has its answer. It will go on")}
        />
      )}
    </div>
  );
}

type DecisionProps = {
  id: string;
  isEditing: boolean;
  onEdit: (isEditing: boolean) => void;
  onDecide: (approved: boolean, reason: string) => void;
};

function Decision({ id, isEditing, onEdit, onDecide }: DecisionProps): ReactNode {
  const [reason, setReason] = useKept(`reason for ${id}`, "");
  return (
    <div className="actions">
      <button onClick={() => onEdit(!isEditing)}>{isEditing ? "Discard edit" : "Edit"}</button>
      <input
        aria-label="Reason"
        placeholder="Reason (optional)"
        value={reason}
        onChange={({ target }) => setReason(target.value)}
      />
      <button onClick={() => onDecide(false, reason)}>Deny</button>
      <button className="primary" onClick={() => onDecide(true, reason)}>
        {isEditing ? "Approve edit" : "Approve"}
      </button>
    </div>
  );
}

/** What holds a run up, or stopped it. */
export function Obstacles({ run }: { run: Run }): ReactNode {
  const approvals = useServer("approvals").filter(({ traceId }) => traceId === run.id);
  return (
    <>
      {approvals.map((approval) => (
        <ApprovalCard key={approval.id} approval={approval} />
      ))}
      {run.problem && <p className="problem">{run.problem}</p>}
    </>
  );
}
