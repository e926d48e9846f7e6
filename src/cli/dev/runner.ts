import { agent } from "../../agent/agent.js";
import { actorFor } from "../../pipeline/actor.js";
import { layersOf } from "../../pipeline/find-tool.js";
import type { StartOptions } from "../../pipeline/options.js";
import type { Approval } from "../../protocol/approval.js";
import type { Listener } from "../../protocol/events.js";
import { secretId } from "../../protocol/ids.js";
import type { Message, Model } from "../../protocol/model.js";
import type { RunResult } from "../../protocol/run.js";
import { currentUser } from "../calls/ask.js";
import { statusOf } from "../calls/describe.js";
import type { Loaded } from "../load-tools.js";
import { ApprovalDesk } from "./approval-desk.js";
import type { Feed } from "./feed.js";
import { problemOf, Refusal } from "./problems.js";
import { now, Recorder } from "./recorder.js";
import type { Trace } from "./views.js";
import type { Workspace } from "./workspace.js";

export type ChatSettings = { model: Model; instructions: string | undefined };

type Conversation = Pick<RunResult, "messages" | "state"> & { number: number; turn?: string };
/** Resolves to the trace's status. */
type Work = (loaded: Loaded, options: StartOptions) => Promise<string>;

/** Starts what the page asks for. Each method that starts something gives its trace's id, and the feed tells the rest. */
export class Runner {
  readonly desk: ApprovalDesk;
  readonly #running = new Map<string, { cancel: AbortController; ended: Promise<void> }>();
  #conversation: Conversation = { number: 0, messages: [], state: {} };

  constructor(
    private readonly workspace: Workspace,
    private readonly feed: Feed,
    private readonly chat: ChatSettings | undefined,
  ) {
    this.desk = new ApprovalDesk(feed);
  }

  call(name: string, sent: string): string {
    return this.#start({ title: name }, async ({ box, inside }, options) => {
      const id = `call_${secretId().slice(0, 24)}`;
      // Under a key, a write that is lost midway leaves a record to settle.
      const key = inside.store.durable ? id : undefined;
      return statusOf(await box.execute({ id, name, arguments: sent }, { ...options, key }));
    });
  }

  say(text: string): string {
    const { chat } = this;
    const conversation = this.#conversation;
    if (!chat) throw new Refusal(409, "There is no model. Start toolhaft dev with --model PROVIDER:NAME.");
    if (this.#running.has(conversation.turn ?? "")) throw new Refusal(409, "The model is still answering.");
    conversation.turn = this.#start({ title: text, conversation: conversation.number }, async ({ box }, options) => {
      const messages: Message[] = [...conversation.messages, { role: "user", content: [{ type: "text", text }] }];
      const run = await agent({ ...chat, tools: box }).run(messages, { ...options, state: conversation.state });
      // A message that got no reply is dropped, since it may be what the provider refused.
      if (run.messages.length > messages.length) {
        Object.assign(conversation, { messages: run.messages, state: run.state });
      }
      if (run.status === "failed") throw run.error;
      return run.status;
    });
    return conversation.turn;
  }

  newConversation(): void {
    const { number, turn = "" } = this.#conversation;
    this.cancel(turn);
    this.#conversation = { number: number + 1, messages: [], state: {} };
    this.feed.set({ conversation: number + 1 });
  }

  async decide(id: string, approved: boolean, reason: string | undefined): Promise<string | undefined> {
    const decision = { approved, by: currentUser(), reason };
    if (this.desk.answer(id, decision)) return undefined;
    const { loaded } = this.workspace;
    const approval = await loaded.box.approval(id);
    if (!approval || approval.decision) throw new Refusal(409, "That call no longer waits for a decision.");
    const resumes = isOurs(loaded, approval);
    await loaded.box.decide(id, decision);
    await this.desk.readStore(loaded.box);
    if (!resumes) return undefined;
    return this.#start({ title: approval.name }, async ({ box }, options) => statusOf(await box.resume(id, options)));
  }

  cancel(traceId: string): void {
    this.#running.get(traceId)?.cancel.abort(new Error("It was stopped from the playground."));
  }

  /** Resolves once every call has its result, and so its record in the store. */
  async cancelAll(): Promise<void> {
    for (const id of this.#running.keys()) this.cancel(id);
    await Promise.all(Array.from(this.#running.values(), ({ ended }) => ended));
  }

  #start(heading: Pick<Trace, "title" | "conversation">, work: Work): string {
    const { loaded } = this.workspace;
    const trace: Trace = { ...heading, id: secretId(), start: now(), status: "running", omitted: 0 };
    const recorder = new Recorder(this.feed, trace);
    const cancel = new AbortController();
    const approver = this.desk.approverFor(recorder);
    const onEvent: Listener = (event) => {
      recorder.hear(event);
      if (event.type === "call_end") this.desk.withdraw(recorder);
    };
    this.feed.putTrace(trace);
    const ended = work(loaded, { context: loaded.context, signal: cancel.signal, approver, onEvent })
      .then(
        (status) => ({ status }),
        (thrown: unknown) => ({ status: "failed", problem: problemOf(thrown) }),
      )
      .then((ending) => {
        this.#running.delete(trace.id);
        this.feed.putTrace(Object.assign(trace, ending));
      });
    this.#running.set(trace.id, { cancel, ended });
    return trace.id;
  }
}

/** A call of an agent's run, or of another actor, is decided here and resumed by its own program. */
function isOurs({ inside, context }: Loaded, { name, actor, runId }: Approval): boolean {
  const entry = inside.entries.get(name);
  try {
    return !runId && !!entry && actorFor(inside, layersOf(inside, entry), context, "A resume") === actor;
  } catch {
    // With no context there is no actor.
    return false;
  }
}
