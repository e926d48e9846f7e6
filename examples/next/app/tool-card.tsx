import { type DynamicToolUIPart, getToolName, type ToolUIPart } from "ai";
import type { ReactNode } from "react";
import type { UseThreadHelpers } from "toolhaft/react";

type Props = {
  part: ToolUIPart | DynamicToolUIPart;
  thread: Pick<UseThreadHelpers, "addToolOutput" | "addToolApprovalResponse">;
};

const TITLES: Record<string, string> = {
  list_orders: "Your orders",
  refund: "Refund",
  cancel_order: "Cancellation",
  move_delivery: "Delivery",
  get_time_zone: "Your time zone",
};

/** One call, as it stands: running, waiting for somebody, or ended. */
export function ToolCard({ part, thread }: Props) {
  const name = getToolName(part);
  if (name === "ask_user") return <Question part={part} thread={thread} />;
  const card = (tone: Tone, children: ReactNode) => (
    <Card title={TITLES[name] ?? name} tone={tone}>
      {children}
    </Card>
  );
  switch (part.state) {
    case "approval-requested": {
      const { id, requestReason } = part.approval;
      const answer = (approved: boolean) => () => void thread.addToolApprovalResponse({ id, approved });
      return card(
        "waiting",
        <>
          {requestReason}
          <div className="choices">
            <button onClick={answer(true)}>Yes, go ahead</button>
            <button onClick={answer(false)}>No, keep it</button>
          </div>
        </>,
      );
    }
    case "output-available": {
      const { waiting } = part.output as { waiting?: string };
      if (!waiting) return card("done", String(part.output));
      return card("waiting", waiting === "approval" ? "Waiting for a supervisor" : "Waiting for your answer");
    }
    case "output-denied":
      return card("failed", "Not approved");
    case "output-error":
      return card("failed", part.errorText);
    default:
      return card("waiting", "Working…");
  }
}

/** Every question of this desk is a choice. For other schemas, build a form from `schema`. */
function Question({ part: { input, state, output, toolCallId }, thread }: Props) {
  const { message, schema } = input as { message: string; schema: { enum: string[] } };
  const isOpen = state === "input-available";
  return (
    <Card title={message} tone={isOpen ? "waiting" : "done"}>
      <div className="choices">
        {schema.enum.map((choice) => (
          <button
            key={choice}
            disabled={!isOpen}
            aria-pressed={choice === output}
            onClick={() => void thread.addToolOutput({ tool: "ask_user", toolCallId, output: choice })}
          >
            {choice}
          </button>
        ))}
      </div>
    </Card>
  );
}

type Tone = "waiting" | "done" | "failed";

function Card({ title, tone, children }: { title: string; tone: Tone; children: ReactNode }) {
  return (
    <div className={`card ${tone}`} role="group" aria-label={title}>
      <strong>{title}</strong>
      <div>{children}</div>
    </div>
  );
}
