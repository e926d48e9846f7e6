import { checkedJson, checkEdit, getPause, type StartOptions } from "../../core.js";
import { SetupError } from "../../protocol/errors.js";
import type { Listener } from "../../protocol/events.js";
import { secretId } from "../../protocol/ids.js";
import type { Pause } from "../../protocol/pause.js";
import { currentUser } from "../calls/ask.js";
import { statusOf } from "../calls/describe.js";
import type { Loaded } from "../load-tools.js";
import { ApprovalDesk, isOpen, ownerOf } from "./approval-desk.js";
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

  /** `edit` is the text of other arguments to approve. */
  async decide(id: string, approved: boolean, reason?: string, edit?: string): Promise<string | undefined> {
    const { box, inside } = this.workspace.loaded;
    const decision = { approved, by: currentUser(), reason, input: edit };
    const view = this.desk.asked(id)?.view;
    if (view?.kind === "approval") {
      // Check the edit now, since a bad one would end the call. We cannot if the tool is reached only by a nested call.
      const canCheck = edit !== undefined && inside.entries.has(view.name);
      const input = canCheck ? await refusing(checkEdit(inside, view, edit, false)) : edit;
      if (this.desk.decide(id, { ...decision, input })) return undefined;
    }
    const approval = await box.approval(id);
    if (!approval || approval.decision) throw new Refusal(409, "That call no longer waits for a decision.");
    await refusing(box.decide(id, decision));
    return this.#resumeIfOurs(approval);
  }

  async answer(id: string, value: unknown): Promise<string | undefined> {
    const { box, inside } = this.workspace.loaded;
    const { view, fits } = this.desk.asked(id) ?? {};
    if (view && fits) {
      await refusing(checkedJson(value, view.schema, "The answer"));
      if (!(await fits(value))) throw new Refusal(400, "The tool's schema refuses that answer. Give another.");
      if (this.desk.answer(id, value)) return undefined;
    }
    const pause = await getPause(inside.store, id);
    if (!pause || !isOpen(pause)) throw new Refusal(409, "That call no longer waits for an answer.");
    await refusing(box.answer(id, value, { by: currentUser() }));
    return this.#resumeIfOurs(pause);
  }

  async #resumeIfOurs(pause: Pick<Pause, "id" | "name" | "actor" | "runId">): Promise<string | undefined> {
    const { loaded } = this.workspace;
    await this.desk.readStore(loaded);
    if (ownerOf(loaded, pause) !== "playground") return undefined;
    const resume: Work = async ({ box }, options) => statusOf(await box.resume(pause.id, options));
    return this.start({ kind: "call", title: pause.name }, resume);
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
    const asking = this.desk.askingFor(recorder);
    const onEvent: Listener = (event) => {
      recorder.hear(event);
      if (event.type === "call_end") this.desk.withdrawEnded();
    };
    this.feed.putTrace(trace);
    const ended = work(loaded, { context: loaded.context, signal: cancel.signal, ...asking, onEvent })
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

/** Shows the error for a wrong edit or answer to the person who typed it. */
function refusing<Value>(checking: Promise<Value>): Promise<Value> {
  return checking.catch((thrown: unknown) =>
    Promise.reject(thrown instanceof SetupError ? new Refusal(400, thrown.message) : thrown),
  );
}
