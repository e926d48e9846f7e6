import { isThenable } from "../protocol/awaitable.js";
import type { ContentPart } from "../protocol/call.js";
import type { ErrorResult, Issue, OkResult, ToolResult } from "../protocol/result.js";
import { withinGrace } from "../protocol/waiting.js";
import { withinBudget } from "./budget.js";
import { contentFrom, defaultContent, Rendered } from "./content.js";
import type { Attempt, Call, Frame } from "./frame.js";
import type { Outcome } from "./outcome.js";
import { budgetOf, failure, withCause, withNote, withUntrusted } from "./results.js";

/** After a cancellation, how long a value that is already there may still take to be checked and written. */
const GRACE = 1000;
const LEAST_PATIENCE = 3000;

/** How long to wait for a validator or a rule. A first use loads code, which a short timeout cannot cover. */
export function patienceOf({ tool }: Call): number {
  return Math.max(tool.timeout, LEAST_PATIENCE);
}

/** Checks a function's value and writes it for the model. The tool has run, so a failure from here on must say that. */
export async function checkAndRender(frame: Frame, value: unknown): Promise<ToolResult> {
  const { output } = frame.tool;
  if (!output) return render(frame, value);
  try {
    const checked = await afterRunning(frame, output.check(value));
    if (!checked.ok) return invalidOutput(frame, "does not match its output schema", checked.issues);
    return await render(frame, checked.value);
  } catch (thrown) {
    return unwritable(frame, thrown);
  }
}

export async function render(frame: Frame, value: unknown): Promise<ToolResult> {
  const { toModel, toUi } = frame.tool;
  try {
    const artifact = value instanceof Rendered ? value.value : value;
    let content: ContentPart[];
    if (toModel) content = contentFrom(await afterRunning(frame, toModel(artifact)));
    else content = value instanceof Rendered ? contentFrom(value.content) : defaultContent(value);
    const result = success(frame, artifact, content);
    // As JSON from the start, so that a replay gives the same.
    if (toUi) result.ui = JSON.parse(JSON.stringify(await afterRunning(frame, toUi(artifact))) ?? "null");
    return result;
  } catch (thrown) {
    return unwritable(frame, thrown);
  }
}

function success(frame: Frame, artifact: unknown, content: ContentPart[]): OkResult {
  const { callId, name, repairs } = frame;
  return { callId, name, status: "ok", content: withinBudget(content, budgetOf(frame)), artifact, repairs };
}

function afterRunning<T>(frame: Frame, work: T | Promise<T>): T | Promise<T> {
  return isThenable(work) ? withinGrace(work as Promise<T>, frame.lineage.signals, patienceOf(frame), GRACE) : work;
}

function unwritable(frame: Frame, thrown: unknown): ErrorResult {
  return withCause(invalidOutput(frame, "could not be written"), thrown);
}

function invalidOutput(frame: Frame, fault: string, issues?: Issue[]): ErrorResult {
  const message = `Tool "${frame.name}" did run, but its result ${fault} (call ${frame.callId}).`;
  return failure(frame, "invalid_output", message, issues);
}

/** Adds what travels with a result from the calls below it: a reviewer's edits, and whose words it may hold. */
export function annotated(frame: Frame, outcome: Outcome, attempt?: Attempt): Outcome {
  const { isEdited, name, input, journal, path, tool } = frame;
  const below = journal?.stepsOf(path) ?? [];
  const isPlain = below.length === 0 && !isEdited && !tool.untrusted && !attempt?.untrusted.length;
  if (isPlain || outcome.result.status === "pending") return outcome;
  // A worker that has the record has added the note already.
  const edit =
    isEdited && !outcome.note
      ? [`A reviewer changed the input of "${name}", which ran with ${JSON.stringify(input)}.`]
      : [];
  const editsBelow = frame.isHandedOver ? [] : below.flatMap(({ ending }) => ending?.note ?? []);
  const note = [...edit, ...editsBelow].join("\n") || undefined;
  const read = below.flatMap(({ ending }) => ending?.result.untrusted ?? []);
  const result = withUntrusted(outcome.result, [
    ...(tool.untrusted ? [name] : []),
    ...(attempt?.untrusted ?? []),
    ...read,
  ]);
  return { ...outcome, note: note ?? outcome.note, result: note ? withNote(result, note) : result };
}
