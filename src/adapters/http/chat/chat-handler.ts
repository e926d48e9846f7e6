import {
  type Agent,
  type Holding,
  KeyReused,
  type NoContext,
  readThread,
  settingsOfAgent,
  type Thread,
  type ThreadView,
} from "../../../core.js";
import { canonicalJson } from "../../../protocol/canonical-json.js";
import { checkOptions, FUNCTION } from "../../../protocol/check-options.js";
import { SetupError } from "../../../protocol/errors.js";
import type { Listener } from "../../../protocol/events.js";
import type { RunResult } from "../../../protocol/run.js";
import { readBody, requireJson } from "../body.js";
import { type Handler, HANDLER_RULES, handlerOf, type HandlerOptions, Refusal } from "../routes.js";
import { takeAnswers } from "./answers.js";
import { LiveTurn } from "./live-turn.js";
import { checkedId, isAnswer, type Posted, readPosted } from "./posted.js";
import { type Following, replyStream } from "./reply-stream.js";
import { turnsOf, uiMessagesOf, type UiTurn } from "./ui-messages.js";

type Nobody = null | undefined;

export type ChatHandlerOptions<Context = NoContext> = HandlerOptions & {
  /** The values of whoever sent the request, or nothing for a 401. The toolbox's `actor` reads whose threads they are. */
  context: (request: Request) => Holding<Context> | Nobody | Promise<Holding<Context> | Nobody>;
  /** Keeps a serverless function alive until the turn has ended, even if the browser has gone: `after` in Next.js. */
  waitUntil?: (turn: Promise<void>) => void;
};

const RULES = { ...HANDLER_RULES, context: FUNCTION, waitUntil: FUNCTION };
const EDITED = "A message that was sent cannot be edited. Send a new one.";
const SHARED =
  'chatHandler() serves a toolbox with no "actor", so any user can read any other\'s chats. Give toolbox() an option such as { actor: ({ user }) => user.id }, or { actor: "shared" } if all users are one.';

/** Serves an agent's threads to `useThread`, or to the AI SDK's own `useChat`. */
export function chatHandler<Context = NoContext>(
  agent: Agent<Context>,
  options: ChatHandlerOptions<NoInfer<Context>>,
): Handler {
  checkOptions("chatHandler()", options, RULES);
  const { name, box } = settingsOfAgent(agent) ?? {};
  if (!box) throw new SetupError("chatHandler() takes an agent, and then its options.");
  if (name === undefined)
    throw new SetupError('chatHandler() needs an agent with a "name", by which it knows its threads.');
  if (!options.context) throw new SetupError('chatHandler() needs "context": a function from a request to its values.');
  const { path = "/api/chat", maxBodyBytes, waitUntil, onError = console.error } = options;
  const liveTurns = new Map<string | undefined, LiveTurn>();
  let mustWarnOfSharing = box.actor === undefined;

  /** Only the signed-in actor's threads can be named, so there is no other check of whose a thread is. */
  async function signedIn(request: Request): Promise<(id: string) => Thread> {
    const context = await options.context(request);
    if (!context) throw new Refusal(401, "Sign in to chat.");
    if (mustWarnOfSharing && Object.keys(context).length > 0) {
      mustWarnOfSharing = false;
      console.warn(SHARED);
    }
    return (id) => (agent as unknown as Agent<object>).thread(checkedId(id, "A chat's id"), { context });
  }

  async function begin(drive: (onEvent: Listener) => Promise<RunResult>): Promise<LiveTurn> {
    const live = new LiveTurn(drive, onError);
    waitUntil?.(live.ended);
    await live.begun.catch((thrown: unknown) => {
      throw thrown instanceof KeyReused ? new Refusal(409, EDITED) : thrown;
    });
    liveTurns.set(live.runId, live);
    void live.ended.then(() => liveTurns.get(live.runId) === live && liveTurns.delete(live.runId));
    return live;
  }

  /** Stores the posted answers, starts or resumes a turn if there is reason to, and says which reply to stream. */
  async function post(thread: Thread, posted: Posted): Promise<Following> {
    const { sent, isRegenerate, messageId, messages } = posted;
    const answers = messages.flatMap(({ parts }) => parts.filter(isAnswer));
    // A new message alone, which is the usual case, needs nothing of the history.
    const isPlain = sent && !isRegenerate && !messageId && answers.length === 0;
    const view = isPlain ? undefined : await (sent ? readThread(thread) : existing(thread));
    const turns = view ? turnsOf(view) : [];
    const repeated = sent && turns.find(({ user }) => user.id === sent.id);
    if (repeated && canonicalJson(repeated.content) !== canonicalJson(sent.content)) throw new Refusal(409, EDITED);
    if (isRegenerate && (!sent || (repeated && repeated.reply.metadata?.status !== "failed")))
      throw new Refusal(
        409,
        "Only a reply that failed can be tried again, since its tools may have run. Send a new message.",
      );

    const isAwaited = await takeAnswers(box!, turns, answers);
    const resume = (): Promise<LiveTurn> => begin((onEvent) => thread.resume({ onEvent }));
    if (sent && !repeated) {
      // The user has no other way to be rid of a message that the provider refuses, such as a broken image.
      const sending = { key: sent.id, replaceUnanswered: "if_refused" } as const;
      const live = await begin((onEvent) => thread.send(sent.content, { ...sending, onEvent }));
      return { thread, userId: sent.id, live };
    }
    const { user, reply, runId } = repeated ?? continuedTurn(turns, posted);
    const mustResume = isAwaited || (repeated && reply.metadata?.status === "failed");
    const shown = sent ? undefined : (messages.find(({ id }) => id === reply.id) ?? messages.at(-1))?.parts;
    return { thread, userId: user.id, live: mustResume ? await resume() : liveTurns.get(runId), shown };
  }

  return handlerOf(
    {
      async "POST /"(request) {
        const threadOf = await signedIn(request);
        const posted = readPosted(await readBody(request, maxBodyBytes));
        return replyStream(await post(threadOf(posted.threadId), posted), onError);
      },
      async "GET /:id"(request, id) {
        return Response.json(uiMessagesOf(await existing((await signedIn(request))(id))));
      },
      async "GET /:id/stream"(request, id) {
        const thread = (await signedIn(request))(id);
        const view = await readThread(thread, { from: "latest" });
        const turn = view?.status === "running" ? turnsOf(view).at(-1) : undefined;
        if (!turn) return new Response(null, { status: 204 });
        return replyStream({ thread, userId: turn.user.id, live: liveTurns.get(turn.runId) }, onError);
      },
      async "POST /:id/stop"(request, id) {
        const thread = (await signedIn(request))(id);
        // It needs no body, but another site's form always names a type that is not JSON.
        if (request.headers.has("content-type")) requireJson(request);
        const stopped = await thread.stop();
        if (!stopped) await existing(thread, "latest");
        return Response.json({ stopped });
      },
    },
    { ...options, path },
  );
}

async function existing(thread: Thread, from?: "latest"): Promise<ThreadView> {
  const view = await readThread(thread, { from });
  if (view) return view;
  throw new Refusal(404, "You have no chat with that id.");
}

/** The turn whose reply the client goes on with. A stream can change that one message only. */
function continuedTurn(turns: UiTurn[], { messages, messageId }: Posted): UiTurn {
  const wanted = messageId ?? messages.at(-1)?.id;
  const answered = messages.flatMap(({ parts }) => parts.filter(isAnswer).map(({ toolCallId }) => toolCallId)).at(-1);
  const turn =
    turns.find(({ reply }) => reply.id === wanted) ?? turns.find(({ asked }) => asked.has(answered as string));
  if (turn) return turn;
  throw new Refusal(400, "The last message must be the user's, or a reply of this chat that holds an answer.");
}
