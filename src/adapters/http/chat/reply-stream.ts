// Streams one reply. The store is the source, as it is for GET, and a live turn adds only the text in progress.
import { readThread, type Thread } from "../../../core.js";
import { sleep } from "../../../protocol/waiting.js";
import { UNEXPECTED } from "../routes.js";
import type { LiveTurn } from "./live-turn.js";
import type { PostedPart } from "./posted.js";
import { type Chunk, ReplyWriter } from "./reply-writer.js";
import { turnsOf, type UiTurn } from "./ui-messages.js";

export type Following = {
  thread: Thread;
  /** The id of the user's message whose reply is wanted. */
  userId: string;
  /** Absent if the turn has ended, or runs elsewhere. */
  live?: LiveTurn;
  /** What the browser already has of the reply. */
  shown?: PostedPart[];
};

const READ_STORE_EVERY = 300;
/** Servers and proxies close a connection that has been quiet for long, and Bun does so after ten seconds. */
const KEEP_ALIVE_EVERY = 4000;

const FINISH_REASONS: Record<string, string> = { done: "stop", truncated: "length", refused: "content-filter" };

/** A function that reads the turn as it now stands. It reads the whole thread only if the turn is not the latest. */
function readerOf({ thread, userId }: Following): () => Promise<UiTurn | undefined> {
  let from: number | "latest" = "latest";
  async function read(): Promise<UiTurn | undefined> {
    const view = await readThread(thread, { from });
    const turns = view ? turnsOf(view) : [];
    const turn = turns.findLast(({ user }) => user.id === userId);
    if (turn === turns.at(-1)) from = view?.cursor ?? from;
    if (turn || from === 0) return turn;
    from = 0;
    return read();
  }
  return read;
}

/** Each batch is what is new since the last. An empty one says that nothing has happened for a while. */
async function* batchesOf(following: Following): AsyncGenerator<Chunk[]> {
  const { live, shown } = following;
  const read = readerOf(following);
  const writer = new ReplyWriter(shown);
  let turn: UiTurn | undefined;
  let revisionRead = 0;
  for (let isOver = false; !isOver;) {
    if (!live || live.revision !== revisionRead) {
      [revisionRead, isOver] = [live?.revision ?? 0, live?.isOver ?? false];
      const isFirst = !turn;
      turn = (await read()) ?? turn;
      if (!live) isOver = turn?.reply.metadata?.status !== "running";
      if (turn) yield [...(isFirst ? [{ type: "start", messageId: turn.reply.id }] : []), ...writer.stored(turn.reply)];
      if (!live && !isOver) await sleep(READ_STORE_EVERY, []);
      continue;
    }
    const { draft, runId, step } = live;
    const isNextStep = turn && turn.runId === runId && turn.steps === step - 1;
    yield isNextStep ? [...writer.draft(draft)] : [];
    if (live.revision === revisionRead && live.draft === draft) await live.change(KEEP_ALIVE_EVERY);
  }
  yield [...writer.end(), ...endingOf(turn, live)];
}

function endingOf(turn: UiTurn | undefined, live: LiveTurn | undefined): Chunk[] {
  const messageMetadata = turn?.reply.metadata;
  const status = messageMetadata?.status ?? "done";
  if (turn && !live?.hasFailed && status !== "failed")
    return [{ type: "finish", finishReason: FINISH_REASONS[status] ?? "other", messageMetadata }];
  const error = { type: "error", errorText: UNEXPECTED };
  return messageMetadata ? [{ type: "message-metadata", messageMetadata }, error] : [error];
}

async function* eventsOf(following: Following, onError: (error: unknown) => void): AsyncGenerator<string> {
  const eventOf = (chunk: Chunk): string => `data: ${JSON.stringify(chunk)}\n\n`;
  try {
    for await (const batch of batchesOf(following)) yield batch.map(eventOf).join("") || ":\n\n";
  } catch (error) {
    onError(error);
    yield eventOf({ type: "error", errorText: UNEXPECTED });
  }
  yield "data: [DONE]\n\n";
}

/** A client that goes away ends only its own stream. */
export function replyStream(following: Following, onError: (error: unknown) => void): Response {
  const events = eventsOf(following, onError);
  const encoder = new TextEncoder();
  const body = new ReadableStream<Uint8Array>({
    async pull(controller) {
      const { done, value } = await events.next();
      if (done) controller.close();
      else controller.enqueue(encoder.encode(value));
    },
    cancel: () => void events.return(undefined),
  });
  const headers = {
    "content-type": "text/event-stream",
    "x-vercel-ai-ui-message-stream": "v1",
    "x-accel-buffering": "no",
  };
  return new Response(body, { headers });
}
