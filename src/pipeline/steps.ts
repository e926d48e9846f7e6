// A step is a nested call to a small tool that is made on the spot, so it is recorded, paused and replayed as any is.
import { planInjection } from "../context/injection.js";
import { runtime } from "../context/runtime.js";
import type { Steps } from "../context/steps.js";
import { StoreFailure } from "../journal/handle.js";
import { newPauseId } from "../journal/pauses.js";
import { withdraw } from "../journal/waiting-calls.js";
import { ANY, checkOptions, EXPIRES_IN, FUNCTION, oneOf, TEXT } from "../protocol/check-options.js";
import { CallError, SetupError } from "../protocol/errors.js";
import { ignore } from "../protocol/waiting.js";
import { answerSchemaOf, outputChecker } from "../schema/output.js";
import type { Attempt, Call, CompiledTool } from "./frame.js";
import { RunningCall } from "./injected.js";
import { insideStep, userOf } from "./inside-step.js";
import { quietly, type Runner, valueInTurn } from "./journaled.js";
import { callerOf, LINEAGE } from "./lineage.js";
import { refusalUnder } from "./nested.js";
import { NO_TOOL, prepareNested } from "./prepare.js";
import { isA, valueOf } from "./results.js";

type Work = Parameters<Steps["run"]>[1];
type RunOptions = { effect?: CompiledTool["effect"] };
type WaitOptions = { schema?: unknown; expiresIn?: number; message?: string; start?: (id: string) => unknown };

const RUN_RULES = { effect: oneOf("read", "idempotent", "write") };
const ASK_RULES = { message: TEXT, schema: ANY, expiresIn: EXPIRES_IN };
const WAIT_RULES = { schema: ANY, expiresIn: EXPIRES_IN, start: FUNCTION };

/** Its parent's timeout covers a step, and no model reads its result. */
const STEP: CompiledTool = {
  ...NO_TOOL,
  effect: "read",
  injection: planInjection("step", { key: runtime.idempotencyKey, signal: runtime.signal, call: runtime.call }),
  isStep: true,
  timeout: Infinity,
  toModel: () => "Done.",
};

/** The `steps` of one attempt. */
export function stepsOf(owner: Attempt, runStep: Runner): Steps {
  const now = () => stepsBelow(userOf(owner), runStep);
  return {
    run: quietly((name: string, work: Work, options?: RunOptions) => now().run(name, work, options)),
    ask: quietly((name: string, options: WaitOptions) => now().ask(name, options)),
    wait: quietly((name: string, options?: WaitOptions) => now().wait(name, options)),
  } as Steps;
}

function stepsBelow(attempt: Attempt, runStep: Runner) {
  const { frame } = attempt;
  const { name: toolName } = callerOf(attempt).frame;
  const ownerOf = (method: string): string => `steps.${method}() in tool "${toolName}"`;

  function prepare(name: string, place: string, fields: Partial<CompiledTool>): Call {
    const tool = { ...STEP, ...fields };
    const entry = { ...frame.entry, listeners: [], tool, spec: { ...tool.spec, name } };
    const refuse = tool.effect === "read" ? undefined : refusalUnder(frame, entry);
    const target = { catalog: frame.catalog, entry, values: {}, refuse };
    return prepareNested(
      target,
      { name, arguments: frame.input },
      { context: frame.context, parent: new RunningCall(attempt) },
      attempt,
      `step ${place}`,
    );
  }

  function runWork(name: string, place: string, work: Work, effect: CompiledTool["effect"]): Promise<unknown> {
    const execute: CompiledTool["execute"] = (_input, { key, signal, call }) =>
      insideStep((call as RunningCall)[LINEAGE].above as Attempt, () => work({ key, signal } as Parameters<Work>[0]));
    return valueInTurn(prepare(name, place, { effect, once: effect === "write", execute }), runStep);
  }

  function waitingFor(kind: "question" | "event", { schema, expiresIn, message }: WaitOptions): Partial<CompiledTool> {
    const waitsFor = { kind, expiresIn, message, outlivesExpiry: true as const };
    if (schema === undefined) return { waitsFor };
    return {
      waitsFor: { ...waitsFor, schema: answerSchemaOf(toolName, schema) },
      output: outputChecker(toolName, schema),
    };
  }

  /** Matching two steps of one name by their order could pay one order twice and another never. */
  function checkName(method: string, name: unknown): void {
    if (attempt.number === 0) throw new SetupError(`${ownerOf(method)} can be used only in "execute".`);
    if (typeof name !== "string" || name === "") throw new SetupError(`${ownerOf(method)} needs a name first.`);
    if (method === "ask" || attempt.turns.count(`step ${name}`) === 1) return;
    throw new SetupError(
      `${ownerOf(method)} got the name ${JSON.stringify(name)} twice in one call. Put its subject in the name, as in \`pay \${order.id}\`.`,
    );
  }

  async function run(name: string, work: Work, options: RunOptions = {}): Promise<unknown> {
    checkOptions(ownerOf("run"), options, RUN_RULES);
    if (typeof work !== "function") throw new SetupError(`${ownerOf("run")} needs a function after the name.`);
    checkName("run", name);
    return runWork(name, `run ${name}`, work, options.effect ?? "write");
  }

  async function ask(name: string, options: WaitOptions): Promise<unknown> {
    checkOptions(ownerOf("ask"), options, ASK_RULES);
    if (!options.message) throw new SetupError(`${ownerOf("ask")} needs a "message" to show to the caller.`);
    checkName("ask", name);
    const place = `ask ${attempt.turns.count(`question ${name}`)} ${name}`;
    return valueInTurn(prepare(name, place, waitingFor("question", options)), runStep);
  }

  /** Stores the pause, then runs `start` with its id, then waits. So an event that comes at once finds its pause. */
  async function wait(name: string, options: WaitOptions = {}): Promise<unknown> {
    checkOptions(ownerOf("wait"), options, WAIT_RULES);
    checkName("wait", name);
    const { start } = options;
    const fields = waitingFor("event", options);
    const event = (id?: string): Call =>
      prepare(name, `wait ${name}`, { ...fields, waitsFor: { ...fields.waitsFor, id } });
    if (!start) return valueInTurn(event(), runStep);

    const id = (await runWork(name, `open ${name}`, () => openEvent(event(), runStep), "read")) as string;
    try {
      // What `start` returns is of no use, and so is not stored.
      await runWork(name, `start ${name}`, () => Promise.resolve(start(id)).then(ignore), "write");
    } catch (thrown) {
      // If it may have started, the event may yet come, and must still be there once the step is settled.
      const { handle } = event();
      const mayHaveStarted = attempt.isClosed || (isA(CallError, thrown) && thrown.code === "outcome_unknown");
      if (handle && !mayHaveStarted) await withdraw(handle.store, handle.key, handle.patience).catch(ignore);
      throw thrown;
    }
    return valueInTurn(event(id), runStep);
  }

  return { run, ask, wait };
}

/** Stores the pause of an event without waiting for it, and gives its id. */
async function openEvent(event: Call, runStep: Runner): Promise<string> {
  const { lineage, key, handle } = event;
  const { kind, result, hostError } = await runStep({ ...event, lineage: { ...lineage, answerer: undefined } });
  if (hostError) throw hostError;
  const id = handle?.seen?.record.approvals?.[0]?.id;
  if (id !== undefined) return id;
  if (kind === "stopped" && result.status === "error") throw new StoreFailure(result.error.cause);
  // Where it cannot pause, an answerer can still stand in for the event.
  if (!lineage.answerer) valueOf(result);
  return newPauseId(key);
}
