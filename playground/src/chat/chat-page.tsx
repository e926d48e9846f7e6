import { type ReactNode, useLayoutEffect, useRef } from "react";
import { useKept } from "../kept.js";
import { Empty } from "../parts/blocks.js";
import type { Catalog } from "../server.js";
import { act, useServer } from "../state.js";
import { count } from "../words.js";
import { Turn } from "./turn.js";

export function ChatPage({ catalog: { model, file, tools } }: { catalog: Catalog }): ReactNode {
  const chat = useServer("chat");
  const runs = useServer("runs");
  const last = runs.get(chat.turns.at(-1)?.traceId ?? "");
  const running = last?.status === "running" ? last : undefined;
  const [text, setText] = useKept("message", "");
  const box = useRef<HTMLTextAreaElement>(null);
  const log = useRef<HTMLDivElement>(null);
  const isAtEnd = useRef(true);
  const approvals = useServer("approvals");
  useLayoutEffect(() => {
    if (isAtEnd.current) log.current?.scrollTo({ top: log.current.scrollHeight });
  }, [last, chat, approvals]);

  async function send(): Promise<void> {
    if (running || text.trim() === "") return;
    isAtEnd.current = true;
    setText("");
    // Stop is about to take the place of Send, and a second Enter would press it.
    box.current?.focus();
    if (!(await act("say", { text }))) setText(text);
  }

  if (model === undefined) {
    return (
      <Empty title="Chat needs a model">
        <p>Start the playground with one, and watch it use your tools.</p>
        <pre className="code">toolhaft dev {file} --model PROVIDER:NAME</pre>
      </Empty>
    );
  }
  return (
    <div className="chat">
      <div
        className="pane"
        role="log"
        aria-label="Conversation"
        tabIndex={0}
        ref={log}
        onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
          isAtEnd.current = scrollHeight - scrollTop - clientHeight < 40;
        }}
      >
        {chat.turns.length === 0 ? (
          <Empty title="Ask for something">
            <p>
              <code>{model}</code> has {count(tools.length, "tool")}, and its calls run for real.
            </p>
          </Empty>
        ) : (
          <div className="column stack">
            <h1 className="unseen">Chat</h1>
            {chat.turns.map(({ traceId, ...turn }) => {
              const run = runs.get(traceId);
              const canRetry = chat.canRetry && run === last && !running;
              return run && <Turn key={traceId} {...turn} run={run} canRetry={canRetry} />;
            })}
          </div>
        )}
      </div>
      <div className="composer column">
        <textarea
          ref={box}
          aria-label="Message"
          placeholder="Write as your user would"
          value={text}
          onChange={({ target }) => setText(target.value)}
          onKeyDown={(event) => {
            if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
            event.preventDefault();
            void send();
          }}
        />
        <div className="actions">
          <code className="hint one-line">{model}</code>
          <button disabled={chat.turns.length === 0} onClick={() => void act("new-chat")}>
            New chat
          </button>
          <button
            className={running ? undefined : "primary"}
            onClick={() => void (running ? act("cancel", { traceId: running.id }) : send())}
          >
            {running ? "Stop" : "Send"}
          </button>
        </div>
      </div>
    </div>
  );
}
