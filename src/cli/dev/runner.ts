import type { StartOptions } from "../../core.js";
import type { Listener } from "../../protocol/events.js";
import { secretId } from "../../protocol/ids.js";
import { currentUser } from "../calls/ask.js";
import { statusOf } from "../calls/describe.js";
import type { Loaded } from "../load-tools.js";
import { ApprovalDesk, ownerOf } from "./approval-desk.js";
import type { Feed } from "./feed.js";
import { problemOf, Refusal } from "./problems.js";
import { now, Recorder } from "./recorder.js";
import type { Trace } from "./views.js";
import type { Workspace } from "./workspace.js";

/** Resolves to the trace's status. */
type Work = (loaded: Loaded, options: StartOptions) => Promise<string>;

/** Starts what the page asks for. Each method that starts something gives its trace's id, and the feed tells the rest. */
export class Runner {
  readonly desk: ApprovalDesk;
  readonly #running = new Map<string, { cancel: AbortController; ended: Promise<void> }>();

  constructor(
    private readonly workspace: Workspace,
    private readonly feed: Feed,
  ) {
    this.desk = new ApprovalDesk(feed);
  }

  call(name: string, sent: string): string {
    return this.start({ kind: "call", title: name }, async ({ box, inside }, options) => {
      const id = `call_${secretId().slice(0, 24)}`;
      // Under a key, a write that is lost midway leaves a record to settle.
      const key = inside.store.durable ? id : undefined;
      return statusOf(await box.execute({ id, name, arguments: sent }, { ...options, key }));
    });
  }

  async decide(id: string, approved: boolean, reason: string | undefined): Promise<string | undefined> {
    const decision = { approved, by: currentUser(), reason };
    if (this.desk.answer(id, decision)) return undefined;
    const { loaded } = this.workspace;
    const approval = await loaded.box.approval(id);
    if (!approval || approval.decision) throw new Refusal(409, "That call no longer waits for a decision.");
    await loaded.box.decide(id, decision);
    await this.desk.readStore(loaded);
    if (ownerOf(loaded, approval) !== "playground") return undefined;
    const resume: Work = async ({ box }, options) => statusOf(await box.resume(id, options));
    return this.start({ kind: "call", title: approval.name }, resume);
  }

  isRunning(traceId: string): boolean {
    return this.#running.has(traceId);
  }

  cancel(traceId: string): void {
    this.#running.get(traceId)?.cancel.abort(new Error("It was stopped from the playground."));
  }

  /** Resolves once every call has its result, and so its record in the store. */
  async cancelAll(): Promise<void> {
    for (const id of this.#running.keys()) this.cancel(id);
    await Promise.all(Array.from(this.#running.values(), ({ ended }) => ended));
  }

  start(heading: Pick<Trace, "kind" | "title">, work: Work): string {
    const { loaded } = this.workspace;
    const trace: Trace = { ...heading, id: secretId(), start: now(), status: "running", omitted: 0 };
    const recorder = new Recorder(this.feed, trace, loaded);
    const cancel = new AbortController();
    const approver = this.desk.approverFor(recorder);
    const onEvent: Listener = (event) => {
      recorder.hear(event);
      if (event.type === "call_end") this.desk.withdrawEnded();
    };
    this.feed.putTrace(trace);
    const ended = work(loaded, { context: loaded.context, signal: cancel.signal, approver, onEvent })
      .then(
        (status) => ({ status }),
        (thrown: unknown) => ({ status: "failed", problem: problemOf(thrown) }),
      )
      .then((ending) => {
        this.#running.delete(trace.id);
        this.feed.putTrace(Object.assign(trace, ending, { end: now() }));
      });
    this.#running.set(trace.id, { cancel, ended });
    return trace.id;
  }
}
