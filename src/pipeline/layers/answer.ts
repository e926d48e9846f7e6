import { checkedJson } from "../../journal/answers.js";
import { newPause } from "../../journal/pauses.js";
import { isOpen, type StoredPause } from "../../journal/records.js";
import { SetupError } from "../../protocol/errors.js";
import { within } from "../../protocol/waiting.js";
import { auditPause } from "../audit.js";
import type { Frame, Next } from "../frame.js";
import { callerOf } from "../lineage.js";
import { type Outcome, refused } from "../outcome.js";
import { canBeAnswered, canPause, move, pausedOn, pauseOf, pausesOf, storePause } from "../recording.js";
import { annotated, patienceOf, render } from "../render.js";
import { failure, unknownOutcome } from "../results.js";
import { askPerson } from "./approval.js";

const NOUNS = { question: "an answer to a question", event: "an event", client: "the caller's application to run it" };

/** The last stage of a question, an event or a client tool, none of which has a function: its value is the answer. */
export const awaitAnswer: Next = async (frame) => {
  const { tool, key, name, input, parent, handle } = frame;
  let stored = pausesOf(frame).findLast(({ kind }) => kind);
  if (stored?.answer?.error) {
    const { code, message } = stored.answer.error;
    const didWrite = code === "invalid_output" && tool.effect !== "read";
    return { kind: "done", result: failure(frame, code, message), wrote: didWrite ? "yes" : "no" };
  }
  if (stored?.answer) {
    const outcome = await accept(frame, stored.answer.value);
    if (outcome) return outcome;
    // It fitted the stored JSON Schema, but not a refinement that only the schema's own code can check.
    // Or a deploy has changed the schema, and the next answer must fit the new one.
    stored = { ...stored, answer: undefined, schema: tool.waitsFor?.schema };
    if (handle?.seen?.state === "waiting") await move(frame, { type: "answer", pause: stored });
  }
  if (stored && !isOpen(stored)) {
    await auditPause(frame, "expired", stored);
    return expired(frame, stored);
  }

  const asker = tool.waitsFor?.kind === "client" || !parent ? name : callerOf(parent).frame.name;
  const pause = stored ?? newPause(key, { ...tool.waitsFor, name: asker, input });
  const given = await askOnTheSpot(frame, pause);
  if (given !== undefined) {
    const subject = `The answer to "${name}"`;
    const outcome = await accept(frame, await checkedJson(given, pause.schema, subject));
    if (!outcome) throw new SetupError(`${subject} does not fit its schema. Give one that does.`);
    await auditPause(frame, "answered", pause);
    return outcome;
  }
  if (stored && handle?.seen?.state === "waiting") return pausedOn(frame, stored);
  if (canBeAnswered(frame, pause) && canPause(frame)) return storePause(frame, pause);
  const message = `The call to "${asker}" waits for ${NOUNS[pause.kind ?? "question"]}, and nobody can be asked here.`;
  return refused(failure(frame, "approval_required", message));
};

async function askOnTheSpot(frame: Frame, pause: StoredPause): Promise<unknown> {
  const { answerer, relay } = frame.lineage;
  const ask = answerer ?? (pause.kind === "event" ? undefined : relay?.answer);
  if (!ask) return undefined;
  const fits = (value: unknown): Promise<boolean> =>
    checkedJson(value, pause.schema, "The answer").then(
      async (json) => (await accept(frame, json)) !== undefined,
      () => false,
    );
  return askPerson(frame, ask(pauseOf(frame, pause), fits));
}

/** Gives nothing if the schema refuses the value. */
async function accept(frame: Frame, value: unknown): Promise<Outcome | undefined> {
  const { tool, lineage } = frame;
  const checked = tool.output && (await within(tool.output.check(value), lineage.signals, patienceOf(frame)));
  if (checked?.ok === false) return undefined;
  const result = await render(frame, checked ? checked.value : value);
  return annotated(frame, { kind: "done", result, wrote: tool.effect === "read" ? "no" : "yes" });
}

function expired(frame: Frame, { name, kind = "question" }: StoredPause): Outcome {
  // A client may have done its work and never said so.
  if (frame.tool.effect === "write") {
    return { kind: "done", result: unknownOutcome(frame, "got no answer in time"), wrote: "unknown" };
  }
  const result = failure(frame, "timeout", `The call to "${name}" timed out while waiting for ${NOUNS[kind]}.`);
  return { kind: "done", result, wrote: "no" };
}
