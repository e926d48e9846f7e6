import type { Store } from "../protocol/store.js";
import { type Patience, RecordHandle, type Seen } from "./handle.js";
import { afterMove, type Move } from "./moves.js";
import type { CallFacts, CallRecord } from "./records.js";

/** The record of a call or a step, which changes only by the moves of `afterMove`. */
export class CallHandle extends RecordHandle<CallRecord> {
  /** Gives `false` if another has written since this handle looked. */
  move(move: Move): Promise<boolean> {
    return this.write(afterMove(this.seen, move));
  }
}

/** What the record under a key says of its call, without how far the call has got. */
export async function factsAt(store: Store, key: string, patience: Patience): Promise<CallFacts | undefined> {
  const record = (await new CallHandle(store, key, patience).read())?.record;
  if (record?.kind !== "call") return undefined;
  const { actor, name, callId, input, spellings, runId, threadId, root, once, isRead } = record;
  return { actor, name, callId, input, spellings, runId, threadId, root, once, isRead };
}

/** Reads a record and makes the move that `choose` picks for it, again if another wrote first. Gives whether it moved. */
export async function changeCall(
  store: Store,
  key: string,
  choose: (seen: Seen<CallRecord> | undefined) => Move | undefined | Promise<Move | undefined>,
  patience?: Patience,
): Promise<boolean> {
  const handle = new CallHandle(store, key, patience);
  for (;;) {
    const seen = await handle.read();
    const move = await choose(seen?.record.kind === "call" ? seen : undefined);
    if (!move) return false;
    if (await handle.move(move)) return true;
  }
}
