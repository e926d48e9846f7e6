import { CallHandle } from "../journal/call-handle.js";
import { Journal } from "../journal/journal.js";
import { findPause, noSuchPause } from "../journal/pauses.js";
import type { CallRecord } from "../journal/records.js";
import { SetupError } from "../protocol/errors.js";
import { actorFor } from "./actor.js";
import type { Call, Catalog, Entrance } from "./frame.js";
import { lineageOf } from "./lineage.js";
import type { StartOptions } from "./options.js";
import { findTarget, noTarget, prepareCall } from "./prepare.js";

const RESUME_PATIENCE = 120_000;

/** The call that a pause belongs to, ready to go through the pipeline again. */
export async function prepareResume(
  catalog: Catalog,
  pauseId: string,
  options: StartOptions,
  entrance?: Entrance,
): Promise<Call> {
  const { store } = catalog;
  const patience = { signals: lineageOf(options).signals, timeout: RESUME_PATIENCE };
  const found = await findPause(store, pauseId, patience);
  let root = new CallHandle(store, found?.key ?? "", patience, found);
  // A pause on a worker names the queued call, which may itself be nested.
  while (root.seen?.record.root !== undefined) {
    root = new CallHandle(store, root.seen.record.root, patience);
    await root.read();
  }
  const record = root.seen?.record;
  if (!record) throw noSuchPause(pauseId, "approval");
  const noun = found?.pause.kind ? "Pause" : "Approval";

  if (!catalog.entries.has(record.name) && !record.result && root.seen?.state !== "running") {
    const journal = new Journal();
    await journal.load(root);
    // A call that has changed something must be told so, whichever toolbox is asked.
    if (journal.wroteBelow("") === "no") {
      throw new SetupError(
        `${noun} ${pauseId} is for tool "${record.name}", which this toolbox lacks. Resume it on the one that it paused in.`,
      );
    }
  }
  const call = prepareStored(catalog, root.key, record, options, entrance);
  if (call) return call;
  throw new SetupError(
    `${noun} ${pauseId} belongs to another actor. Resume it with the context of the caller whose call it is.`,
  );
}

/** A stored call, ready to go through the pipeline again. Gives nothing if the context is another actor's. */
export function prepareStored(
  catalog: Catalog,
  key: string,
  record: CallRecord,
  options: StartOptions,
  entrance?: Entrance,
): Call | undefined {
  const { callId: id, name, pause, input } = record;
  const request = { id, name, arguments: pause?.arguments ?? input };
  const target = catalog.entries.has(name) ? findTarget(catalog, request, options.context) : noTarget(catalog, name);
  const actor = actorFor(catalog, target.entry, options.context, "A resume");
  return actor === record.actor
    ? prepareCall(target, request, options, { ...entrance, key, actor, past: "resumed" })
    : undefined;
}
