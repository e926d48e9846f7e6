import {
  type Agent,
  decideIn,
  describePause,
  findPause,
  type Holding,
  inventoryOf,
  isOpen,
  isRunOf,
  listPauses,
  type NoContext,
  resumeIn,
  settingsOfAgent,
  type Toolbox,
} from "../../core.js";
import type { Decision } from "../../protocol/approval.js";
import { ANY, checkOptions, FLAG, FUNCTION, TEXT } from "../../protocol/check-options.js";
import { SetupError } from "../../protocol/errors.js";
import type { Pause } from "../../protocol/pause.js";
import { readBody } from "./body.js";
import { inboxPage } from "./inbox-page.js";
import { type Handler, HANDLER_RULES, handlerOf, type HandlerOptions, Refusal } from "./routes.js";

/** Someone who may open the inbox. */
export type Reviewer = {
  /** Kept with each decision. A reviewer never sees a call whose actor is this same string. */
  id: string;
  /** Whether this reviewer may see and decide the approval. Only `true` allows it. It is asked again with an edited input. */
  may(pause: Pause): boolean | Promise<boolean>;
};

type ActorContext<Context> = {
  /** The values with which to resume a call of this actor, who is the customer and not the reviewer. */
  context: (actor: string) => Holding<Context> | Promise<Holding<Context>>;
};

export type ReviewHandlerOptions<Context = NoContext> = HandlerOptions & {
  /** Who sent the request, or nothing for a 401. */
  reviewer(request: Request): Reviewer | null | undefined | Promise<Reviewer | null | undefined>;
} & (NoContext extends Context ? Partial<ActorContext<Context>> : ActorContext<Context>);

const RULES = { ...HANDLER_RULES, reviewer: FUNCTION, context: FUNCTION };
const DECISION_RULES = { approved: FLAG, input: ANY, reason: TEXT };
const LARGEST_PAGE = 100;

/** The reviewers' inbox: a page and a JSON API with which to approve, edit and deny the calls that wait. */
export function reviewHandler<Context = NoContext>(
  source: Agent<Context> | Toolbox<Context>,
  options: ReviewHandlerOptions<NoInfer<Context>>,
): Handler {
  checkOptions("reviewHandler()", options, RULES);
  const agent = settingsOfAgent(source);
  const box = agent?.box ?? inventoryOf(source);
  if (!box) throw new SetupError("reviewHandler() takes an agent or a toolbox, and then its options.");
  if (!options.reviewer) throw new SetupError('reviewHandler() needs "reviewer": (request) => ({ id, may }).');
  const { path = "/api/review", maxBodyBytes, onError = console.error } = options;
  const { store } = box;

  async function signedIn(request: Request): Promise<Reviewer> {
    const reviewer = await options.reviewer(request);
    if (!reviewer) throw new Refusal(401, "Sign in as a reviewer.");
    if (typeof reviewer.id === "string" && reviewer.id !== "" && typeof reviewer.may === "function") return reviewer;
    throw new SetupError('The "reviewer" of reviewHandler() must give { id: string, may(pause) }, or nothing.');
  }

  async function list(reviewer: Reviewer, query: URLSearchParams): Promise<Pause[]> {
    const limit = Number(query.get("limit") ?? LARGEST_PAGE);
    if (!Number.isInteger(limit) || limit < 1 || limit > LARGEST_PAGE)
      throw new Refusal(400, `"limit" must be a whole number from 1 to ${LARGEST_PAGE}.`);
    let after = query.get("after") ?? undefined;
    if (after !== undefined && !(await findPause(store, after)))
      throw new Refusal(400, '"after" is not the id of an approval. Start again from the first page.');

    const allowed: Pause[] = [];
    do {
      const page = await listPauses(store, { kind: "approval", limit: LARGEST_PAGE, after });
      for (const pause of page) if (allowed.length < limit && (await mayDecide(reviewer, pause))) allowed.push(pause);
      after = page[LARGEST_PAGE - 1]?.id;
    } while (after !== undefined && allowed.length < limit);
    return allowed;
  }

  async function openApproval(reviewer: Reviewer, id: string): Promise<Pause> {
    const found = await findPause(store, id);
    const pause = found && describePause(found.record, found.pause);
    if (!found || pause?.kind !== "approval" || !(await mayDecide(reviewer, pause)))
      throw new Refusal(404, "There is no such approval among those that you may decide.");
    const { decision } = found.pause;
    if (decision) throw new Refusal(409, `This was already ${decision.approved ? "approved" : "denied"}.`);
    if (found.state !== "waiting" || !isOpen(found.pause)) throw new Refusal(409, "This approval has expired.");
    return pause;
  }

  async function decide(request: Request, id: string): Promise<Response> {
    const reviewer = await signedIn(request);
    const decision = decisionOf(await readBody(request, maxBodyBytes));
    const pause = await openApproval(reviewer, id);
    const context = await options.context?.(pause.actor);
    async function vet(input: unknown): Promise<void> {
      if (!(await mayDecide(reviewer, { ...pause, input }))) throw new Refusal(403, "You may not approve that input.");
    }
    await decideIn(box!, id, { ...decision, by: reviewer.id }, vet).catch(async (thrown: unknown) => {
      if (!(thrown instanceof SetupError)) throw thrown;
      // Either another reviewer was quicker, or the edit does not fit the tool's schema.
      await openApproval(reviewer, id);
      throw new Refusal(400, thrown.message);
    });
    // The decision stands whatever happens now, and `resumeReady` takes up a call that is left.
    const resumed = await resume(pause, context as object | undefined).catch(
      (thrown: unknown) => (onError(thrown), false),
    );
    return Response.json({ approved: decision.approved, resumed }, { status: resumed ? 200 : 202 });
  }

  async function resume(pause: Pause, context: object | undefined): Promise<boolean> {
    const { id, runId } = pause;
    const given = { context: context ?? {} };
    if (runId === undefined) {
      await resumeIn(box!, id, given);
      return true;
    }
    // Several agents may share the store, and only its own can take a run further.
    if (!agent || !(await isRunOf(agent, { ...pause, runId }))) return false;
    const { status, error } = await (source as unknown as Agent<object>).resume(runId, given);
    if (status === "failed") throw error;
    return true;
  }

  return handlerOf(
    {
      "GET /": (request) => signedIn(request).then(inboxPage),
      "GET /pauses": async (request) =>
        Response.json(await list(await signedIn(request), new URL(request.url).searchParams)),
      "POST /pauses/:id": decide,
    },
    { ...options, path },
  );
}

async function mayDecide(reviewer: Reviewer, pause: Pause): Promise<boolean> {
  return pause.actor !== reviewer.id && (await reviewer.may(pause)) === true;
}

function decisionOf(body: Record<string, unknown>): Decision {
  try {
    checkOptions("The decision", body, DECISION_RULES);
  } catch (thrown) {
    throw new Refusal(400, (thrown as Error).message);
  }
  if (body.approved === undefined) throw new Refusal(400, 'The decision needs "approved": true or false.');
  return body as Decision;
}
