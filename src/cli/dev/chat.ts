import { memoryStore, type MessageView, readThread, type StartOptions, type Thread } from "../../core.js";
import { secretId } from "../../protocol/ids.js";
import { ignore } from "../../protocol/waiting.js";
import { type ChatSettings, openThread } from "../chat/open-thread.js";
import type { Loaded } from "../load-tools.js";
import type { Feed } from "./feed.js";
import { Refusal } from "./problems.js";
import type { Runner } from "./runner.js";
import type { TurnView } from "./views.js";

export type { ChatSettings };

/** `turns` is what the page shows. Retry sends `unfinished.text` again, or resumes the turn if there is no text. */
type Conversation = { threadId: string; turns: TurnView[]; unfinished?: { text?: string } };

const STEPS_AT_A_TIME = 20;
const CAN_GO_ON = ["failed", "aborted", "max_steps"];

/** The one conversation, which every tab shares. */
export class Chat {
  #conversation: Conversation = { threadId: secretId(), turns: [] };
  /** Keeps the chat if the toolbox has no durable store, since its own memory store is lost at each reload. */
  readonly #memory = memoryStore();

  constructor(
    private readonly runner: Runner,
    private readonly feed: Feed,
    private readonly settings: ChatSettings | undefined,
  ) {}

  say(text: string): string {
    return this.#takeTurn(text, this.#conversation.turns);
  }

  /** Sends a message that got no reply again. A turn that got further goes on from there, and repeats no call. */
  retry(): string {
    const { turns, unfinished } = this.#conversation;
    if (!unfinished) throw new Refusal(409, "There is no turn to retry.");
    return this.#takeTurn(unfinished.text, turns.at(-1)?.isDropped ? turns.slice(0, -1) : turns);
  }

  clear(): void {
    for (const { traceId } of this.#conversation.turns) this.runner.cancel(traceId);
    this.#conversation = { threadId: secretId(), turns: [] };
    this.#publish();
  }

  /** With no `text`, the model is asked to go on. `earlier` are the turns to show above this one. */
  #takeTurn(text: string | undefined, earlier: readonly TurnView[]): string {
    const conversation = this.#conversation;
    if (!this.settings) throw new Refusal(409, "There is no model. Start toolhaft dev with --model PROVIDER:NAME.");
    if (conversation.turns.some(({ traceId }) => this.runner.isRunning(traceId))) {
      throw new Refusal(409, "The model is still answering.");
    }
    const turn: TurnView = { traceId: "", text, isDropped: false };
    turn.traceId = this.runner.start({ kind: "turn", title: text ?? "Retry" }, (loaded, options) =>
      this.#drive(conversation, turn, loaded, options).finally(() => this.#publish()),
    );
    Object.assign(conversation, { turns: [...earlier, turn], unfinished: undefined });
    this.#publish();
    return turn.traceId;
  }

  async #drive(
    conversation: Conversation,
    turn: TurnView,
    loaded: Loaded,
    { signal, approver, answerer, onEvent }: StartOptions,
  ): Promise<string> {
    const { text } = turn;
    const options = { signal, approver, answerer, onEvent };
    const store = loaded.inside.store.durable ? loaded.inside.store : this.#memory;
    const open = (maxSteps?: number): Thread =>
      openThread(loaded, { ...(this.settings as ChatSettings), maxSteps }, conversation.threadId, store);
    let status = "failed";
    let before: MessageView | undefined;
    try {
      before = await lastMessageOf(open());
      // A reload that changes the actor or the store leads to another thread, which has none of the turns on the page.
      if (!before) for (const earlier of conversation.turns) earlier.isDropped ||= earlier !== turn;
      const run = await (text === undefined
        ? open((before?.role === "assistant" ? before.step : 0) + STEPS_AT_A_TIME).resume(options)
        : open(STEPS_AT_A_TIME).send(text, { ...options, replaceUnanswered: true }));
      if (run.status === "failed") throw run.error;
      return (status = run.status);
    } finally {
      const after = await Promise.resolve()
        .then(() => lastMessageOf(open()))
        .catch(ignore);
      turn.isDropped = !after || after.role === "user" || after.id === before?.id;
      conversation.unfinished = turn.isDropped ? { text } : CAN_GO_ON.includes(status) ? {} : undefined;
    }
  }

  #publish(): void {
    const { turns, unfinished } = this.#conversation;
    this.feed.set({ chat: { turns, canRetry: unfinished !== undefined } });
  }
}

/** The last message of the thread's latest turn. */
async function lastMessageOf(thread: Thread): Promise<MessageView | undefined> {
  return (await readThread(thread, { from: "latest" }))?.messages.at(-1);
}
