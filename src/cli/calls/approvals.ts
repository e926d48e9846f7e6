import { existsSync } from "node:fs";
import {
  actorFor,
  type AnsweredPause,
  anyEntryNamed,
  fitsSchemaOf,
  getPause,
  listApprovals as listStored,
  listOtherPauses,
  type UnknownOutcome,
} from "../../core.js";
import type { Approval } from "../../protocol/approval.js";
import { UsageError } from "../exit.js";
import { type Loaded, loadTools } from "../load-tools.js";
import type { CallingOptions } from "../options.js";
import { readText } from "../read-file.js";
import { print, printJson } from "../output.js";
import { indent, paint, printable, printableLine } from "../text.js";
import { currentUser } from "./ask.js";
import { wholeInput } from "./describe.js";
import { resultAsJson } from "./result-json.js";
import { advice, approvalsLine, Session } from "./session.js";
import { asJson, expectedOf, readAnswer } from "./typed-answer.js";

export type DecideOptions = CallingOptions & { by?: string; reason?: string; resume?: boolean; input?: string };
export type SettleOptions = DecideOptions & { happened?: boolean; didNotHappen?: boolean; value?: string };

async function load(file: string, options: CallingOptions): Promise<Loaded> {
  // A mistyped path would make an empty store, and look as if nothing waited.
  if (options.store !== undefined && !existsSync(options.store)) {
    throw new UsageError(`Cannot read ${options.store}: there is no such file.`);
  }
  const loaded = await loadTools(file, options);
  if (loaded.inside.store.durable) return loaded;
  throw new UsageError(`The toolbox in ${file} keeps nothing between commands. Add --store FILE.`);
}

export async function listApprovals(file: string, options: CallingOptions): Promise<void> {
  const loaded = await load(file, options);
  const { box } = loaded;
  const [approvals, decided, others, unknownOutcomes] = await Promise.all([
    box.approvals(),
    unresumed(loaded),
    listOtherPauses(loaded.inside.store),
    box.unknownOutcomes(),
  ]);
  const isOpen = (pause: AnsweredPause): boolean => !pause.answer && !hasExpired(pause);
  const [unanswered, answered] = [others.filter(isOpen), others.filter((pause) => !isOpen(pause))];
  if (options.json) return printJson({ approvals, decided, unanswered, answered, unknownOutcomes });
  const sections = [
    section("Waiting for a decision", approvals.map(describeApproval), approvalsLine(file, options, "approve", "ID")),
    section(
      "Decided, and not yet resumed",
      decided.map(describeApproval),
      approvalsLine(file, options, "resume", "ID"),
    ),
    section(
      "Waiting for an answer",
      unanswered.map(describePause),
      approvalsLine(file, options, "answer", "ID", "VALUE"),
    ),
    section(
      "Answered or expired, and not yet resumed",
      answered.map(describePause),
      approvalsLine(file, options, "resume", "ID"),
    ),
    section(
      "Writes that may have happened",
      unknownOutcomes.map(describeUnknown),
      approvalsLine(file, options, "settle", "ID", "--happened"),
    ),
  ];
  print(sections.flat().join("\n\n") || "Nothing waits for a decision, and no outcome is unknown.");
}

/** The approvals whose calls need only a resume. */
function unresumed({ inside }: Loaded): Promise<Approval[]> {
  return listStored(
    inside.store,
    (pause) => pause.decision !== undefined && (pause.outlivesExpiry ?? !hasExpired(pause)),
  );
}

function hasExpired({ expiresAt }: { expiresAt: number }): boolean {
  return Date.now() >= expiresAt;
}

function section(title: string, entries: readonly string[], command: string): string[] {
  return entries.length === 0
    ? []
    : [paint("bold", title), ...entries.map((entry) => indent(entry)), indent(paint("cyan", command))];
}

function describeApproval(approval: Approval): string {
  const { decision, message } = approval;
  const state = stateOf(approval, decision?.approved ? "approved" : "denied", decision);
  const edit = decision?.input === undefined ? undefined : `Edited to ${wholeInput(decision.input)}`;
  return describe(approval, decision?.reason ? `${state}: ${decision.reason}` : state, [message, edit]);
}

function describePause(pause: AnsweredPause): string {
  const { kind, message, schema, answer } = pause;
  const value = answer ? `Answer: ${wholeInput(answer.value)}` : `It takes ${expectedOf(schema)}.`;
  return describe(pause, `${kind}, ${stateOf(pause, "answered", answer)}`, [message, value]);
}

function stateOf(pause: Approval | AnsweredPause, verb: string, reply?: { at: number; by?: string }): string {
  const state = reply
    ? `${verb} ${timeOf(reply.at)}${reply.by ? ` by ${reply.by}` : ""}`
    : `${hasExpired(pause) ? "expired" : "expires"} ${timeOf(pause.expiresAt)}`;
  return pause.runId ? `in run ${pause.runId}, ${state}` : state;
}

function describeUnknown(outcome: UnknownOutcome): string {
  return describe(outcome, `started ${timeOf(outcome.at)}`);
}

function describe(
  { id, name, actor, input }: Approval | UnknownOutcome,
  state: string,
  details: readonly (string | undefined)[] = [],
): string {
  const heading = `${paint("bold", printableLine(name))}  ${paint("dim", printableLine(`for ${actor}, ${state}`))}`;
  return [
    heading,
    wholeInput(input),
    ...details.flatMap((line) => (line ? printable(line) : [])),
    `${paint("dim", "ID")} ${id}`,
  ].join("\n");
}

function timeOf(milliseconds: number): string {
  return `${new Date(milliseconds).toISOString().slice(0, 16).replace("T", " ")} UTC`;
}

async function requirePause({ inside }: Loaded, id: string, noun = "pause"): Promise<AnsweredPause> {
  const pause = await getPause(inside.store, id);
  if (pause) return pause;
  throw new UsageError(`There is no ${noun} "${id}" in this store. Check the id and --store.`);
}

async function printPause(loaded: Loaded, id: string, { json }: CallingOptions): Promise<void> {
  const [pause, approval] = await Promise.all([requirePause(loaded, id), loaded.box.approval(id)]);
  if (json) printJson(approval ?? pause);
  else print(approval ? describeApproval(approval) : describePause(pause));
}

export async function showPause(file: string, id: string, options: CallingOptions): Promise<void> {
  await printPause(await load(file, options), id, options);
}

export async function decideApproval(
  file: string,
  id: string,
  approved: boolean,
  options: DecideOptions,
): Promise<void> {
  const input = options.input === undefined ? undefined : await givenText(options.input, "--input");
  const loaded = await load(file, options);
  const pause = await requirePause(loaded, id, "approval");
  if (pause.kind !== "approval")
    throw new UsageError(`Pause ${id} is not an approval. Use: ${approvalsLine(file, options, "answer", id, "VALUE")}`);
  const { by = currentUser(), reason } = options;
  if (options.resume) checkResumable(loaded, pause);
  await loaded.box.decide(id, { approved, input, by, reason });
  await finishReply(file, loaded, pause, options, approved ? "It has not run yet." : undefined);
}

export async function answerPause(file: string, id: string, word: string, options: DecideOptions): Promise<void> {
  const text = await givenText(word, "VALUE");
  const loaded = await load(file, options);
  const pause = await requirePause(loaded, id);
  if (pause.kind === "approval") throw new UsageError(`Pause ${id} is an approval. Use "approve" or "deny".`);
  if (options.resume) checkResumable(loaded, pause);
  const value = await readAnswer(text, fitsSchemaOf(pause));
  // If no reading of the text fits the schema, pass the likeliest, so that `answer` throws with the reason.
  await loaded.box.answer(id, value === undefined ? (asJson(text) ?? text) : value, {
    by: options.by ?? currentUser(),
  });
  await finishReply(file, loaded, pause, options, "The call has not gone on yet.");
}

async function givenText(word: string, label: string): Promise<string> {
  const text = (word === "-" ? await readText(word) : word).trim();
  if (text) return text;
  // An empty value is more likely an unset shell variable than a real answer.
  throw new UsageError(`${label} is empty. Give a value, or '""' for an empty text.`);
}

/** Resumes the call, or else shows the pause as it now stands. */
async function finishReply(
  file: string,
  loaded: Loaded,
  { id, runId }: AnsweredPause,
  options: DecideOptions,
  reminder: string | undefined,
): Promise<void> {
  if (options.resume) return resume(file, loaded, id, options);
  await printPause(loaded, id, options);
  if (!reminder || runId || options.json) return;
  advice(`${reminder} Run its reply again, or resume it with its caller's --context:`, [
    approvalsLine(file, options, "resume", id),
  ]);
}

export async function resumePause(file: string, id: string, options: CallingOptions): Promise<void> {
  const loaded = await load(file, options);
  checkResumable(loaded, await requirePause(loaded, id));
  await resume(file, loaded, id, options);
}

/** Throws if this command could not resume the call. Check before replying too, since a reply cannot be taken back. */
function checkResumable({ inside, context }: Loaded, { id, name, actor, runId }: AnsweredPause): void {
  if (runId)
    throw new UsageError(`Pause ${id} belongs to run "${runId}". Reply to it here, and resume the run in its agent.`);
  const entry = anyEntryNamed(inside, name);
  if (entry && actorFor(inside, entry, context, "A resume") !== actor) {
    throw new UsageError(`Pause ${id} belongs to another actor, "${actor}". Pass that caller's --context.`);
  }
}

async function resume(file: string, loaded: Loaded, id: string, options: CallingOptions): Promise<void> {
  const session = new Session(file, loaded, options);
  const results = await session.run(async (shared) => [await loaded.box.resume(id, shared)]);
  if (options.json) printJson(results.map(resultAsJson)[0]);
  session.advise(results);
}

export async function settleOutcome(file: string, id: string, options: SettleOptions): Promise<void> {
  const { happened = false, didNotHappen, value, by = currentUser(), reason } = options;
  if (!happened && !didNotHappen) throw new UsageError("Say what you found out: --happened or --did-not-happen.");
  const { box } = await load(file, options);
  if (!(await box.unknownOutcomes()).some((outcome) => outcome.id === id)) {
    throw new UsageError(`There is no unknown outcome "${id}" in this store. It may be settled already.`);
  }
  await box.settle(id, { happened, value, by, reason });
  if (options.json) printJson({ id, happened, by, reason });
  else
    print(
      happened ? "Recorded as done. A repeat will not run it again." : "Recorded as not done. A repeat will run it.",
    );
}
