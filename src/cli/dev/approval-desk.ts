import { visibleJson } from "../../adapters/mcp/visible.js";
import type { ApprovalRequest, Approver, Decision } from "../../protocol/approval.js";
import type { Toolbox } from "../../toolbox/types.js";
import type { Feed } from "./feed.js";
import type { Recorder } from "./recorder.js";
import type { ApprovalView } from "./views.js";

/** The approvals that wait for the person at the page. */
export class ApprovalDesk {
  readonly #asked = new Map<string, { view: ApprovalView; answer(decision: Decision): void }>();
  #stored: ApprovalView[] = [];

  constructor(private readonly feed: Feed) {}

  /** Asks on the spot. Unlike a pause, that needs no actor, and outlives the store of a module that is reloaded. */
  approverFor(recorder: Recorder): Approver {
    return (request) =>
      new Promise<Decision>((resolve) => {
        const { id } = request;
        const view = { ...viewOf(request), traceId: recorder.trace.id };
        recorder.startApproval(view);
        const answer = (decision: Decision): void => {
          recorder.endApproval(id, decision.approved ? "approved" : "denied", decision.reason);
          resolve(decision);
        };
        this.#asked.set(id, { view, answer });
        this.#publish();
      });
  }

  /** Whether a call of this process was waiting for it. */
  answer(id: string, decision: Decision): boolean {
    this.#asked.get(id)?.answer(decision);
    const wasAsked = this.#asked.delete(id);
    this.#publish();
    return wasAsked;
  }

  /** Takes back the questions of calls that have ended, as one does when it is stopped or its parent times out. */
  withdraw(recorder: Recorder): void {
    for (const [id, { view }] of this.#asked) {
      if (view.traceId !== recorder.trace.id || recorder.isCalling(view.name)) continue;
      recorder.endApproval(id, "aborted");
      this.answer(id, { approved: false });
    }
  }

  /** Picks up what other programs left paused. */
  async readStore(box: Toolbox<object>): Promise<void> {
    const stored = (await box.approvals()).map(viewOf);
    if (stored.map(({ id }) => id).join() === this.#stored.map(({ id }) => id).join()) return;
    this.#stored = stored;
    this.#publish();
  }

  #publish(): void {
    const asked = Array.from(this.#asked.values(), ({ view }) => view);
    this.feed.set({ approvals: [...asked, ...this.#stored.filter(({ id }) => !this.#asked.has(id))] });
  }
}

// The actor is left out: it is made from context values.
function viewOf({ id, name, input }: ApprovalRequest): ApprovalView {
  return { id, name, input: visibleJson(input, 2) };
}
