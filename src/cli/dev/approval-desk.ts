import { visibleJson } from "../../adapters/mcp/visible.js";
import { actorFor } from "../../core.js";
import type { Approval, ApprovalRequest, Approver, Decision } from "../../protocol/approval.js";
import type { Loaded } from "../load-tools.js";
import type { Feed } from "./feed.js";
import type { Recorder } from "./recorder.js";
import type { ApprovalView, Owner } from "./views.js";

type Asked = { view: ApprovalView; recorder: Recorder; askers: string[]; resolve: (decision: Decision) => void };

/** The approvals that wait for the person at the page. */
export class ApprovalDesk {
  readonly #asked = new Map<string, Asked>();
  #stored: ApprovalView[] = [];

  constructor(private readonly feed: Feed) {}

  /** Asks on the spot. Unlike a pause, that needs no actor, and outlives the store of a module that is reloaded. */
  approverFor(recorder: Recorder): Approver {
    return async (request) => {
      const view = { ...viewOf(request), traceId: recorder.trace.id };
      const askers = await recorder.callsLike(request);
      return new Promise<Decision>((resolve) => {
        recorder.startApproval(view, askers);
        this.#asked.set(view.id, { view, recorder, askers, resolve });
        this.#publish();
        this.withdrawEnded();
      });
    };
  }

  /** Whether a call of this process was waiting for it. */
  answer(id: string, decision: Decision, status = decision.approved ? "approved" : "denied"): boolean {
    const asked = this.#asked.get(id);
    if (!asked) return false;
    this.#asked.delete(id);
    asked.recorder.endApproval(id, status, decision.reason);
    asked.resolve(decision);
    this.#publish();
    return true;
  }

  /** Takes back the questions of calls that have ended, as one does when it is stopped or its parent times out. */
  withdrawEnded(): void {
    for (const [id, { recorder, askers }] of this.#asked) {
      if (!askers.some((callId) => recorder.isCalling(callId))) this.answer(id, { approved: false }, "aborted");
    }
  }

  /** Picks up what other programs left paused. */
  async readStore(loaded: Loaded): Promise<void> {
    const stored = (await loaded.box.approvals()).map((each) => ({ ...viewOf(each), owner: ownerOf(loaded, each) }));
    if (JSON.stringify(stored) === JSON.stringify(this.#stored)) return;
    this.#stored = stored;
    this.#publish();
  }

  #publish(): void {
    const asked = Array.from(this.#asked.values(), ({ view }) => view);
    this.feed.set({ approvals: [...asked, ...this.#stored.filter(({ id }) => !this.#asked.has(id))] });
  }
}

/** Who can resume a call that is paused in the store. */
export function ownerOf({ inside, context }: Loaded, { name, actor, runId }: Approval): Owner {
  const entry = inside.entries.get(name);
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
function viewOf({ id, name, input }: ApprovalRequest): ApprovalView {
  return { id, name, input: visibleJson(input, 2) };
}
