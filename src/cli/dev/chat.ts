import { agent } from "../../core.js";
import type { Listener } from "../../protocol/events.js";
import type { Message, Model } from "../../protocol/model.js";
import type { RunResult } from "../../protocol/run.js";
import type { Feed } from "./feed.js";
import { Refusal } from "./problems.js";
import type { Runner } from "./runner.js";
import type { TurnView } from "./views.js";

export type ChatSettings = { model: Model; instructions: string | undefined };

/** `messages` and `state` are what the next turn starts from, and `turns` is how the page shows them. */
type Conversation = Pick<RunResult, "messages" | "state"> & { turns: TurnView[]; unfinished?: { text?: string } };

const CAN_GO_ON = ["failed", "aborted", "max_steps"];

/** The one conversation, which every tab shares. */
export class Chat {
  #conversation: Conversation = { messages: [], state: {}, turns: [] };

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
    this.#conversation = { messages: [], state: {}, turns: [] };
    this.#publish();
  }

  /** With no `text`, the model is asked to go on. `earlier` are the turns to show above this one. */
  #takeTurn(text: string | undefined, earlier: readonly TurnView[]): string {
    const { settings } = this;
    const conversation = this.#conversation;
    if (!settings) throw new Refusal(409, "There is no model. Start toolhaft dev with --model PROVIDER:NAME.");
    if (conversation.turns.some(({ traceId }) => this.runner.isRunning(traceId))) {
      throw new Refusal(409, "The model is still answering.");
    }
    const said: Message[] = text === undefined ? [] : [{ role: "user", content: [{ type: "text", text }] }];
    const messages = [...conversation.messages, ...said];
    const turn: TurnView = { traceId: "", text, isDropped: false };

    turn.traceId = this.runner.start({ kind: "turn", title: text ?? "Retry" }, async ({ box }, options) => {
      // Taken from the event, since a run that throws may have made calls, and the model must know of them.
      let ended: RunResult | undefined;
      const onEvent: Listener = (event) => {
        if (event.type === "run_end" && event.parentId === undefined) ended = event.result;
        return options.onEvent?.(event);
      };
      try {
        const assistant = agent({ ...settings, tools: box });
        const run = await assistant.run(messages, { ...options, onEvent, state: conversation.state });
        if (run.status === "failed") throw run.error;
        return run.status;
      } finally {
        keep(conversation, turn, ended && ended.messages.length > messages.length ? ended : undefined);
        this.#publish();
      }
    });
    Object.assign(conversation, { turns: [...earlier, turn], unfinished: undefined });
    this.#publish();
    return turn.traceId;
  }

  #publish(): void {
    const { turns, unfinished } = this.#conversation;
    this.feed.set({ chat: { turns, canRetry: unfinished !== undefined } });
  }
}

/** A message that got no reply is dropped, since it may be what the provider refused. */
function keep(conversation: Conversation, turn: TurnView, replied: RunResult | undefined): void {
  turn.isDropped = !replied;
  if (!replied) {
    conversation.unfinished = { text: turn.text };
    return;
  }
  conversation.messages = replied.messages;
  conversation.state = replied.state;
  conversation.unfinished = CAN_GO_ON.includes(replied.status) ? {} : undefined;
}
