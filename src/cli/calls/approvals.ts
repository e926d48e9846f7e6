import { existsSync } from "node:fs";
import { actorFor, listApprovals as listStored, type UnknownOutcome } from "../../core.js";
import type { Approval } from "../../protocol/approval.js";
import { UsageError } from "../exit.js";
import { type Loaded, loadTools } from "../load-tools.js";
import type { CallingOptions } from "../options.js";
import { print, printJson } from "../output.js";
import { indent, paint, printableLine } from "../text.js";
import { currentUser } from "./ask.js";
import { wholeInput } from "./describe.js";
import { resultAsJson } from "./result-json.js";
import { advice, approvalsLine, Session } from "./session.js";

export type DecideOptions = CallingOptions & { by?: string; reason?: string; resume?: boolean };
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
  const [approvals, decided, unknownOutcomes] = await Promise.all([
    box.approvals(),
    unresumed(loaded),
    box.unknownOutcomes(),
  ]);
  if (options.json) return printJson({ approvals, decided, unknownOutcomes });
  const sections = [
    section("Waiting for a decision", approvals.map(describeApproval), approvalsLine(file, options, "approve", "ID")),
    section(
      "Decided, and not yet resumed",
      decided.map(describeApproval),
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
  const { decision, expiresAt, runId } = approval;
  const state = decision
    ? `${decision.approved ? "approved" : "denied"} ${timeOf(decision.at)}${decision.by ? ` by ${decision.by}` : ""}`
    : `${hasExpired(approval) ? "expired" : "expires"} ${timeOf(expiresAt)}`;
  return describe(
    approval,
    `${runId ? `in run ${runId}, ` : ""}${state}${decision?.reason ? `: ${decision.reason}` : ""}`,
  );
}

function describeUnknown(outcome: UnknownOutcome): string {
  return describe(outcome, `started ${timeOf(outcome.at)}`);
}

function describe({ id, name, actor, input }: Approval | UnknownOutcome, state: string): string {
  const heading = `${paint("bold", printableLine(name))}  ${paint("dim", printableLine(`for ${actor}, ${state}`))}`;
  return [heading, wholeInput(input), `${paint("dim", "ID")} ${id}`].join("\n");
}

function timeOf(milliseconds: number): string {
  return `${new Date(milliseconds).toISOString().slice(0, 16).replace("T", " ")} UTC`;
}

async function requireApproval({ box }: Loaded, id: string): Promise<Approval> {
  const approval = await box.approval(id);
  if (approval) return approval;
  throw new UsageError(`There is no approval "${id}" in this store. Check the id and --store.`);
}

function printApproval(approval: Approval, { json }: CallingOptions): void {
  if (json) printJson(approval);
  else print(describeApproval(approval));
}

export async function showApproval(file: string, id: string, options: CallingOptions): Promise<void> {
  printApproval(await requireApproval(await load(file, options), id), options);
}

export async function decideApproval(
  file: string,
  id: string,
  approved: boolean,
  options: DecideOptions,
): Promise<void> {
  const loaded = await load(file, options);
  const approval = await requireApproval(loaded, id);
  const { by = currentUser(), reason } = options;
  if (options.resume) checkResumable(loaded, approval);
  await loaded.box.decide(id, { approved, by, reason });
  if (options.resume) return resume(file, loaded, id, options);
  printApproval(await requireApproval(loaded, id), options);
  if (approved && !approval.runId && !options.json) {
    advice("It has not run yet. Run its reply again, or resume it with its caller's --context:", [
      approvalsLine(file, options, "resume", id),
    ]);
  }
}

export async function resumeApproval(file: string, id: string, options: CallingOptions): Promise<void> {
  const loaded = await load(file, options);
  checkResumable(loaded, await requireApproval(loaded, id));
  await resume(file, loaded, id, options);
}

/** Checked before a decision too, which is made only once. */
function checkResumable({ inside, context }: Loaded, { id, name, actor, runId }: Approval): void {
  if (runId)
    throw new UsageError(`Approval ${id} belongs to run "${runId}". Decide it here, and resume the run in its agent.`);
  const entry = inside.entries.get(name);
  if (entry && actorFor(inside, entry, context, "A resume") !== actor) {
    throw new UsageError(`Approval ${id} belongs to another actor, "${actor}". Pass that caller's --context.`);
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
