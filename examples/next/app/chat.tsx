"use client";
import { isToolUIPart, type UIMessage } from "ai";
import { useRouter } from "next/navigation";
import { type MouseEvent, useEffect, useState } from "react";
import { useThread } from "toolhaft/react";
import { ToolCard } from "./tool-card";

const SUGGESTIONS = [
  "My espresso machine arrived dented. Can I have a refund?",
  "Can you move the delivery of my grinder?",
  "Please cancel the coffee beans.",
  "When are you open?",
];

/** The second half of a double click would land on whatever the first brought up, such as Stop where Send was. */
function ignoreSecondClick(event: MouseEvent): void {
  if (event.detail < 2 || !(event.target as Element).closest("button")) return;
  event.preventDefault();
  event.stopPropagation();
}

export function Chat({ id }: { id: string }) {
  const thread = useThread<UIMessage<{ status: string }>>({
    id,
    onToolCall({ toolCall: { toolName, toolCallId } }) {
      if (toolName !== "get_time_zone") return;
      const output = Intl.DateTimeFormat().resolvedOptions().timeZone;
      void thread.addToolOutput({ tool: toolName, toolCallId, output });
    },
  });
  const { messages, status, error, isLoading } = thread;
  const isBusy = status === "submitted" || status === "streaming";
  const canRetry = messages.at(-1)?.role === "user" || messages.at(-1)?.metadata?.status === "failed";
  const [draft, setDraft] = useState("");

  // A call that has ended may have changed the orders beside the chat.
  const router = useRouter();
  const outcomes = JSON.stringify(
    messages.flatMap(({ parts }) => parts.filter(isToolUIPart).map((part) => part.output)),
  );
  useEffect(() => router.refresh(), [router, outcomes]);

  function send(text: string): void {
    if (isBusy || text.trim() === "") return;
    setDraft("");
    void thread.sendMessage({ text });
  }

  return (
    <main onClickCapture={ignoreSecondClick}>
      <div className="scroller" tabIndex={0}>
        <div className="log" role="log" aria-label="Conversation" aria-busy={isBusy || isLoading}>
          {!isLoading && messages.length === 0 && (
            <div className="welcome">
              <h2>How can we help?</h2>
              {SUGGESTIONS.map((text) => (
                <button key={text} onClick={() => send(text)}>
                  {text}
                </button>
              ))}
            </div>
          )}
          {messages.map(({ id, role, parts, metadata }) => (
            <div key={id} className={role}>
              {parts.map((part, index) => {
                if (isToolUIPart(part)) return <ToolCard key={part.toolCallId} part={part} thread={thread} />;
                return part.type === "text" && <p key={index}>{part.text}</p>;
              })}
              {metadata?.status === "aborted" && <small>Stopped</small>}
            </div>
          ))}
          {isBusy && <div className="typing" aria-hidden />}
          {!isBusy && (error || canRetry) && (
            <div className="fault" role="alert">
              {error instanceof TypeError ? "The connection was lost." : (error?.message ?? "The reply was cut short.")}
              {canRetry && <button onClick={() => void thread.regenerate()}>Try again</button>}
            </div>
          )}
        </div>
      </div>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          send(draft);
        }}
      >
        <input
          aria-label="Message"
          placeholder="Write a message"
          autoFocus
          value={draft}
          onChange={({ target }) => setDraft(target.value)}
        />
        {isBusy ? (
          <button key="stop" type="button" onClick={() => void thread.stop()}>
            Stop
          </button>
        ) : (
          <button className="primary">Send</button>
        )}
      </form>
    </main>
  );
}
