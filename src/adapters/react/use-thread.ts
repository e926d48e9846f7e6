import { useChat, type UseChatHelpers } from "@ai-sdk/react";
import type { UIMessage } from "ai";
import { useEffect, useMemo, useRef, useState } from "react";
import { ANY, checkOptions, FUNCTION, milliseconds, OBJECT, TEXT } from "../../protocol/check-options.js";
import { SetupError } from "../../protocol/errors.js";
import { ThreadChat, type ThreadSettings } from "./thread-chat.js";

export type UseThreadOptions<Message extends UIMessage = UIMessage> = ThreadSettings<Message> & {
  /** Names the thread among those of the signed-in user. */
  id: string;
  /** Where `chatHandler` is mounted. The default is `/api/chat`. */
  api?: string;
  /** Milliseconds between two reads of the thread while something waits. The default is 2,000. */
  pollEvery?: number;
  /** The least milliseconds between two renders of a streaming reply. */
  throttle?: number;
};

/** What `useChat` gives, with a `stop` that cancels the turn on the server. */
export type UseThreadHelpers<Message extends UIMessage = UIMessage> = UseChatHelpers<Message> & {
  /** True until the first attempt to read the history has ended. */
  isLoading: boolean;
};

const HOUR = 3_600_000;
const RULES = {
  id: TEXT,
  api: TEXT,
  pollEvery: milliseconds(1, HOUR),
  throttle: milliseconds(0, HOUR),
  headers: OBJECT,
  credentials: ANY,
  onToolCall: FUNCTION,
  onFinish: FUNCTION,
  onError: FUNCTION,
};

/**
 * `useChat` for a thread behind `chatHandler`. It loads the history, joins a reply in progress, sends answers as they
 * are given, and shows an outcome that arrives later.
 */
export function useThread<Message extends UIMessage = UIMessage>(
  options: UseThreadOptions<Message>,
): UseThreadHelpers<Message> {
  checkOptions("useThread()", options, RULES);
  const { id, api = "/api/chat", pollEvery = 2000, throttle } = options;
  if (!id) throw new SetupError('useThread() needs the "id" of a thread, such as { id: "chat-17" }.');
  const latest = useRef(options);
  useEffect(() => void (latest.current = options));
  const chat = useMemo(() => new ThreadChat<Message>(id, api, () => latest.current), [id, api]);
  const helpers = useChat({ chat, throttle });
  const [loaded, setLoaded] = useState<unknown>();

  useEffect(() => {
    const sync = (): void => void chat.sync();
    void chat.sync().then(() => setLoaded(chat));
    const timer = setInterval(() => document.hidden || !chat.needsPolling || sync(), pollEvery);
    const tabs = new BroadcastChannel(`toolhaft ${api} ${id}`);
    tabs.onmessage = sync;
    // A stream carries one message, and a turn may have changed others. The user's other tabs have seen none of it.
    chat.onStatus = (status) => {
      if (status === "ready") setTimeout(sync);
      if (status === "streaming" || status === "ready") tabs.postMessage(status);
    };
    addEventListener("focus", sync);
    return () => {
      clearInterval(timer);
      chat.onStatus = undefined;
      tabs.close();
      removeEventListener("focus", sync);
    };
  }, [chat, id, api, pollEvery]);
  // Leaving the page drops the connection, and the turn goes on.
  useEffect(() => () => void chat.stop(), [chat]);
  useEffect(() => chat.startOpenCalls(), [chat, helpers.messages]);

  return { ...helpers, stop: () => chat.stopTurn(), isLoading: loaded !== chat };
}
