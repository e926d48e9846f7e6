import { visible, visibleJson } from "../../adapters/mcp/visible.js";
import { actorFor, type AnsweredPause, anyEntryNamed, listOtherPauses } from "../../core.js";
import type { ApprovalRequest, Approver, Decision } from "../../protocol/approval.js";
import type { Answerer, Pause } from "../../protocol/pause.js";
import type { Loaded } from "../load-tools.js";
import type { Feed } from "./feed.js";
import type { Recorder } from "./recorder.js";
import type { ApprovalView, Owner } from "./views.js";

type Request = ApprovalRequest & Partial<Pick<Pause, "kind" | "schema">>;

/** A pause that a call of this process waits on. */
export type Asked = {
  view: ApprovalView;
  /** Absent for an approval. */
  fits: Parameters<Answerer>[1] | undefined;
  recorder: Recorder;
  askers: string[];
  resolve: (reply: unknown) => void;
};

/** The pauses that wait for the person at the page. */
export class ApprovalDesk {
  readonly #asked = new Map<string, Asked>();
  #stored: ApprovalView[] = [];

  constructor(private readonly feed: Feed) {}

  /** Asks on the spot. Unlike a pause, that needs no actor, and outlives the store of a module that is reloaded. */
  askingFor(recorder: Recorder): { approver: Approver; answerer: Answerer } {
    const ask = async (request: Request, fits?: Asked["fits"]): Promise<unknown> => {
      const view = { ...viewOf(request), traceId: recorder.trace.id };
      const askers = await recorder.callsLike(request);
      return new Promise((resolve) => {
        recorder.startApproval(view, askers);
        this.#asked.set(view.id, { view, fits, recorder, askers, resolve });
        this.#publish();
        this.withdrawEnded();
      });
    };
    return { approver: (request) => ask(request) as Promise<Decision>, answerer: ask };
  }

  asked(id: string): Asked | undefined {
    return this.#asked.get(id);
  }

  /** Gives whether the call was still waiting, as the other ways to reply do. */
  decide(id: string, decision: Decision): boolean {
    const status = !decision.approved ? "denied" : decision.input === undefined ? "approved" : "edited";
    const edit = decision.input === undefined ? [] : [visibleJson(decision.input)];
    return this.#close(id, decision, status, [decision.reason ?? [], edit].flat().join("\n") || undefined);
  }

  answer(id: string, value: unknown): boolean {
    return this.#close(id, value, "answered", visibleJson(value));
  }

  /** Takes back the questions of calls that have ended, as one does when it is stopped or its parent times out. */
  withdrawEnded(): void {
    for (const [id, { recorder, askers, fits }] of this.#asked) {
      if (!askers.some((callId) => recorder.isCalling(callId)))
        this.#close(id, fits ? undefined : { approved: false }, "aborted");
    }
  }

  /** Picks up what other programs left paused, and the events that they have delivered for the calls here. */
  async readStore(loaded: Loaded): Promise<void> {
    const [approvals, others] = await Promise.all([loaded.box.approvals(), listOtherPauses(loaded.inside.store)]);
    for (const { id, answer } of others) if (answer) this.answer(id, answer.value);
    const waiting = [...approvals, ...others.filter(isOpen)];
    const stored = waiting.map((each) => ({ ...viewOf(each), owner: ownerOf(loaded, each) }));
    if (JSON.stringify(stored) === JSON.stringify(this.#stored)) return;
    this.#stored = stored;
    this.#publish();
  }

  #close(id: string, reply: unknown, status: string, text?: string): boolean {
    const asked = this.#asked.get(id);
    if (!asked) return false;
    this.#asked.delete(id);
    this.#stored = this.#stored.filter((view) => view.id !== id);
    asked.recorder.endApproval(id, status, text);
    asked.resolve(reply);
    this.#publish();
    return true;
  }

  #publish(): void {
    const asked = Array.from(this.#asked.values(), ({ view }) => view);
    this.feed.set({ approvals: [...asked, ...this.#stored.filter(({ id }) => !this.#asked.has(id))] });
  }
}

export function isOpen({ answer, expiresAt }: AnsweredPause): boolean {
  return !answer && Date.now() < expiresAt;
}

/** Who can resume a call that is paused in the store. */
export function ownerOf(
  { inside, context }: Loaded,
  { name, actor, runId }: Pick<Pause, "name" | "actor" | "runId">,
): Owner {
  const entry = anyEntryNamed(inside, name);
  if (runId) return "agent";
  if (!entry) return "other_tools";
  try {
    return actorFor(inside, entry, context, "A resume") === actor ? "playground" : "other_actor";
  } catch {
    // With no context there is no actor.
    return "other_actor";
  }
}

// The actor is left out: it is made from context values.
function viewOf({ id, kind = "approval", name, input, message, schema }: Request): ApprovalView {
  return { id, kind, name, input: visibleJson(input, 2), message: message && visible(message), schema };
}
