// What `chatHandler`'s messages say about where a thread stands.
import { isToolUIPart, type UIMessage } from "ai";

type ToolPart = Extract<UIMessage["parts"][number], { toolCallId: string }>;

const WAITS: readonly unknown[] = ["approval", "event", "question", "client"];

function toolPartsOf(messages: readonly UIMessage[]): ToolPart[] {
  return messages.flatMap(({ parts }) => parts.filter(isToolUIPart));
}

function hasOutput({ state }: ToolPart): boolean {
  return state === "output-available" || state === "output-error" || state === "output-denied";
}

/** The answers that were given on this page, each as a text to compare. The server's copy is `providerExecuted`. */
export function answersIn(messages: readonly UIMessage[]): string[] {
  return toolPartsOf(messages)
    .filter((part) => part.state === "approval-responded" || (hasOutput(part) && !part.providerExecuted))
    .map(({ toolCallId, output, errorText, approval }) => JSON.stringify([toolCallId, output, errorText, approval]));
}

/** A client call or a question that has no answer yet. */
export function isOpenCall(part: ToolPart): boolean {
  return part.state === "input-available" && !part.providerExecuted;
}

/** How the turn of an assistant's message stands. */
export function statusOf(message: UIMessage | undefined): unknown {
  return (message?.metadata as { status?: unknown } | undefined)?.status;
}

/** Whether a reviewer, a webhook, another tab or `resumeReady` may take the thread further. */
export function mayChange(messages: readonly UIMessage[]): boolean {
  const isWaiting = (part: ToolPart): boolean =>
    !hasOutput(part) || WAITS.includes((part.output as { waiting?: unknown } | undefined)?.waiting);
  const status = statusOf(messages.at(-1));
  return status === "running" || status === "failed" || toolPartsOf(messages).some(isWaiting);
}
