// The smallest page that uses a hook. The test reads and drives it through `window.thread`.
import { useChat, type UseChatHelpers } from "@ai-sdk/react";
import { lastAssistantMessageIsCompleteWithToolCalls, type UIMessage } from "ai";
import { createElement, StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { useThread } from "toolhaft/react";

declare global {
  var thread: UseChatHelpers<UIMessage> & { isLoading?: boolean };
}

const query = new URLSearchParams(location.search);

function onToolCall({
  toolCall: { toolName, toolCallId },
}: {
  toolCall: { toolName: string; toolCallId: string };
}): void {
  if (toolName !== "locate" || query.has("idle")) return;
  localStorage.located = Number(localStorage.located ?? 0) + 1;
  void thread.addToolOutput({ tool: toolName, toolCallId, output: "Oslo" });
}

function Page(): string {
  globalThis.thread = query.has("stock")
    ? useChat({ id: "chat", onToolCall, sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithToolCalls })
    : useThread({ id: "chat", onToolCall, pollEvery: 100 });
  const { isLoading, status, messages } = thread;
  const texts = messages.flatMap(({ parts }) => parts.flatMap((part) => (part.type === "text" ? part.text : [])));
  return `${texts.join(" | ")} [${isLoading ? "loading" : status}]`;
}

createRoot(document.querySelector("main") as Element).render(createElement(StrictMode, {}, createElement(Page)));
