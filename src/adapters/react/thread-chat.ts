// The AI SDK's chat, kept in step with a thread on the server. It knows nothing of components.
import { Chat } from "@ai-sdk/react";
import { type ChatInit, type ChatStatus, getToolName, isToolUIPart, type UIMessage } from "ai";
import { Connection, Refused, type RequestSettings } from "./connection.js";
import { isOpenCall, mayChange, statusOf } from "./parts.js";

export type ThreadSettings<Message extends UIMessage> = Pick<ChatInit<Message>, "onToolCall" | "onFinish" | "onError"> &
  RequestSettings;

export class ThreadChat<Message extends UIMessage> extends Chat<Message> {
  /** Hears each change of `status`. */
  onStatus: ((status: ChatStatus) => void) | undefined;
  readonly #url: string;
  readonly #connection: Connection;
  readonly #settings: () => ThreadSettings<Message>;
  readonly #startedCalls = new Set<string>();

  /** `settings` gives the latest props, since a component's callbacks change with each render. */
  constructor(id: string, api: string, settings: () => ThreadSettings<Message>) {
    const connection = new Connection(settings);
    super({
      id,
      transport: connection.transport<Message>(api),
      sendAutomaticallyWhen: ({ messages }) => connection.hasUnsentAnswers(messages),
      onFinish: (event) => settings().onFinish?.(event),
      onError: (error) => settings().onError?.(error),
    });
    this.#url = `${api.replace(/\/$/, "")}/${encodeURIComponent(id)}`;
    this.#connection = connection;
    this.#settings = settings;
  }

  protected override setStatus(next: { status: ChatStatus; error?: Error }): void {
    const isChange = next.status !== this.status;
    super.setStatus(next);
    if (isChange) this.onStatus?.(next.status);
  }

  get isBusy(): boolean {
    return this.status === "submitted" || this.status === "streaming";
  }

  /** Whether there is reason to ask the server again: something waits, or the last request did not get through. */
  get needsPolling(): boolean {
    return mayChange(this.messages) || (this.error !== undefined && !(this.error instanceof Refused));
  }

  /** Sends any answer that did not get through, reads the thread, and joins a turn in progress. It never rejects. */
  async sync(): Promise<void> {
    if (this.isBusy) return;
    if (this.#connection.hasUnsentAnswers(this.messages) && !(this.error instanceof Refused)) return this.sendMessage();
    const shown = this.messages;
    try {
      const stored = await this.#connection.history<Message>(this.#url);
      // What the user did in the meantime is newer than this.
      if (this.isBusy || this.messages !== shown) return;
      this.#show(stored);
    } catch (error) {
      return this.#fail(error as Error);
    }
    if (statusOf(this.lastMessage) === "running") void this.resumeStream();
  }

  #show(stored: Message[]): void {
    const last = this.lastMessage;
    // A message that never arrived stays, with its error, so that `regenerate` can send it again.
    const unsent = this.error && last?.role === "user" && !stored.some(({ id }) => id === last.id) ? [last] : [];
    const next = [...stored, ...unsent];
    if (JSON.stringify(next) !== JSON.stringify(this.messages)) this.messages = next;
    this.#connection.delivered.clear();
    if (unsent.length === 0 && !(this.error instanceof Refused) && statusOf(stored.at(-1)) !== "failed")
      this.clearError();
  }

  #fail(error: Error): void {
    if (this.isBusy || this.error) return;
    this.setStatus({ status: "error", error });
    this.#settings().onError?.(error);
  }

  /** Cancels the turn on the server, which then ends the stream. */
  async stopTurn(): Promise<void> {
    // A stop that overtook its send would find nothing to cancel.
    await this.#connection.latestSend;
    try {
      await this.#connection.fetch(`${this.#url}/stop`, { method: "POST" });
    } catch (error) {
      await this.stop();
      this.#fail(error as Error);
    }
  }

  /** Gives each open call to `onToolCall` once, whether it came in the stream or with the history. */
  startOpenCalls(): void {
    const { onToolCall } = this.#settings();
    if (!onToolCall) return;
    for (const part of this.messages.flatMap(({ parts }) => parts.filter(isToolUIPart).filter(isOpenCall))) {
      const { toolCallId, input } = part;
      if (this.#startedCalls.has(toolCallId)) continue;
      this.#startedCalls.add(toolCallId);
      const toolCall = { toolCallId, toolName: getToolName(part), input };
      inOneTab(`toolhaft ${this.#url} ${toolCallId}`, () =>
        onToolCall({ toolCall } as Parameters<typeof onToolCall>[0]),
      );
    }
  }
}

/** The tab that gets the lock keeps it until it closes. Browsers have locks only on HTTPS and on localhost. */
function inOneTab(name: string, work: () => unknown): void {
  if (!("locks" in navigator)) return void work();
  void navigator.locks.request(name, { ifAvailable: true }, async (lock) => {
    if (!lock) return;
    await work();
    await new Promise(() => {});
  });
}
