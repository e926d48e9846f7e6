// The AI SDK's own client, which is all that `useChat` holds, and plain requests beside it.
import { Chat } from "@ai-sdk/react";
import {
  type ChatInit,
  DefaultChatTransport,
  isToolUIPart,
  lastAssistantMessageIsCompleteWithApprovalResponses,
  lastAssistantMessageIsCompleteWithToolCalls,
  type ToolUIPart,
  type UIMessage,
} from "ai";
import type { Pause } from "toolhaft";
import { vi } from "vitest";

export type Server = { handle: (request: Request) => Promise<Response>; origin?: string };

export function visitor({ handle, origin = "http://localhost" }: Server, cookie: string) {
  const posts: string[] = [];
  const fetch = (path: RequestInfo | URL, init: RequestInit = {}): Promise<Response> => {
    if (init.method === "POST") posts.push(path as string);
    return handle(
      new Request(new URL(path as string, origin), { ...init, headers: { cookie, ...(init.headers as object) } }),
    );
  };
  const post = (path: string, body: unknown, headers?: object): Promise<Response> =>
    fetch(path, {
      method: "POST",
      body: JSON.stringify(body),
      headers: { "content-type": "application/json", ...headers },
    });
  return {
    fetch,
    post,
    posts,
    history: async (id = "chat"): Promise<UIMessage[]> => (await fetch(`/api/chat/${id}`)).json(),
    pauses: async (query = ""): Promise<Pause[]> => (await fetch(`/api/review/pauses${query}`)).json(),
    decide: (id: string | undefined, decision: unknown) => post(`/api/review/pauses/${id}`, decision),
    chat: (init: Pick<ChatInit<UIMessage>, "messages" | "onToolCall"> = {}) =>
      new Chat<UIMessage>({
        id: "chat",
        transport: new DefaultChatTransport({ fetch }),
        sendAutomaticallyWhen: (state) =>
          lastAssistantMessageIsCompleteWithToolCalls(state) ||
          lastAssistantMessageIsCompleteWithApprovalResponses(state),
        ...init,
      }),
  };
}

export function userMessage(text: string, id = "m1"): UIMessage {
  return { id, role: "user", parts: [{ type: "text", text }] };
}

export function callsIn(messages: readonly UIMessage[]): ToolUIPart[] {
  return messages.flatMap(({ parts }) => parts.filter(isToolUIPart)) as ToolUIPart[];
}

export function textsIn(messages: readonly UIMessage[]): string[] {
  return messages.flatMap(({ parts }) => parts.flatMap((part) => (part.type === "text" ? part.text : [])));
}

export function until(check: () => unknown): Promise<unknown> {
  return vi.waitFor(check, { timeout: 30_000, interval: 10 });
}

/** Waits until the client has sent all that it sends of its own accord. */
export async function settled(chat: Chat<UIMessage>): Promise<void> {
  do await new Promise((resolve) => setTimeout(resolve, 20));
  while (chat.status === "submitted" || chat.status === "streaming");
}

/** Without the members that the client sets to `undefined`. */
export function plain<T>(value: T): T {
  return JSON.parse(JSON.stringify(value)) as T;
}
