import { JSException, type JSValueHandle, type QuickJS } from "quickjs-wasi";
import { transform } from "sucrase";
import { tooSlow } from "../limits.js";
import type { Ending, Failure, Reply, Report, ScriptCall, Start } from "../messages.js";
import type { Machine, Tenant } from "./machine.js";
import type { Outside } from "./prelude.js";

const DEEPEST_VALUE = 64;
/** The host hashes each input in one go, and a longer one would hold up its event loop. */
const LONGEST_INPUT = 4 * 2 ** 20;
const LONGEST_REASON = 4000;

/** One script, on an unused machine. Given the same start and replies, it gives the same reports. */
export class Guest implements Tenant {
  now: number;
  readonly #vm: QuickJS;
  #calls: ScriptCall[] = [];
  #logs: string[] = [];
  readonly #used = { cpuMs: 0, calls: 0, inputChars: 0, logChars: 0 };
  #deadline = Infinity;
  #unanswered = 0;
  /** What the script's own function returned or threw. */
  #ending: Ending | undefined;
  /** The limit that it passed. Nothing that it does from then on counts. */
  #breach: Failure | undefined;
  /** By promise, the rejections that nothing has handled so far. */
  readonly #unhandled = new Map<number, { promise: JSValueHandle; reason: JSValueHandle }>();

  constructor(
    private readonly machine: Machine,
    private readonly start: Start,
  ) {
    this.now = start.now;
    this.#vm = machine.vm;
    machine.tenant = this;
  }

  get mustStop(): boolean {
    return this.#breach !== undefined || performance.now() > this.#deadline;
  }

  /** QuickJS may have been stopped in the middle of its own code, so its machine cannot be used again. */
  get wasCutShort(): boolean {
    return this.#breach !== undefined;
  }

  hear(name: keyof Outside, first: string | undefined, second: string | undefined): void {
    if (!this.#breach) this.#outside[name](first as string, second as string);
  }

  begin(): Report {
    return this.#untilIdle(() => {
      const script = this.#compile();
      const { seed, names } = this.start;
      const given = [seed, JSON.stringify(names)];
      if (script) this.machine.enter("run", script, ...given.map((each) => this.#vm.hostToHandle(each)));
    });
  }

  resume({ id, now, kind, text, code }: Reply): Report {
    this.now = Math.max(this.now, now);
    this.#unanswered--;
    return this.#untilIdle(() =>
      this.machine.enter("settle", ...[id, kind, text, code].map((each) => this.#vm.hostToHandle(each))),
    );
  }

  readonly #outside: Outside = {
    call: (name, input) => {
      const { calls, memoryBytes } = this.start.limits;
      const size = name.length + input.length;
      if (++this.#used.calls > calls) this.#stop(`It made more than its limit of ${calls} calls.`);
      else if (size > LONGEST_INPUT) this.#stop(`The input of a call was longer than ${LONGEST_INPUT} characters.`);
      else if ((this.#used.inputChars += size) > memoryBytes)
        this.#stop(`The inputs of its calls came to more than its limit of ${memoryBytes} bytes.`);
      this.#calls.push({ name, input });
      this.#unanswered++;
    },
    log: (line) => {
      const { logChars } = this.start.limits;
      if ((this.#used.logChars += line.length + 1) <= logChars) this.#logs.push(line);
      else this.#stop(`It logged more than its limit of ${logChars} characters.`);
    },
    returned: (json) => {
      const { valueChars } = this.start.limits;
      const failed = (reason: string): Failure => ({ type: "failed", reason });
      if (json && json.length > valueChars)
        this.#ending = failed(`It returned more than its limit of ${valueChars} characters. Return less.`);
      else if (json && isDeeperThan(DEEPEST_VALUE, JSON.parse(json)))
        this.#ending = failed(`It returned a value that is nested more than ${DEEPEST_VALUE} deep.`);
      else this.#ending = { type: "returned", json };
    },
    threw: (text, stack) => {
      this.#ending = { type: "failed", reason: this.#reasonFor(text), line: lineIn(stack) };
    },
  };

  /** Gives the script as a function, or ends it if it cannot be read. */
  #compile(): JSValueHandle | undefined {
    // The opening stays on the first line, so that line numbers are those of the script.
    const source = `(async function () {${this.start.code}\n})`;
    try {
      return this.#vm.evalCode(
        transform(source, { transforms: ["typescript"], disableESTransforms: true, keepUnusedImports: true }).code,
        "script",
      );
    } catch (thrown) {
      const { name, message, stack, loc } = thrown as Error & { loc?: { line: number } };
      if (name !== "SyntaxError") throw thrown;
      const reason = message.replace(/ \(\d+:\d+\)$/, "").slice(0, LONGEST_REASON);
      this.#breach = { type: "failed", reason, line: loc?.line ?? lineIn(stack), kind: "syntax" };
      return undefined;
    }
  }

  /** Does `work` and all that follows from it, until the script has ended or waits for a call. */
  #untilIdle(work: () => void): Report {
    const startedAt = performance.now();
    this.#deadline = startedAt + this.start.limits.cpuMs - this.#used.cpuMs;
    try {
      work();
      this.#vm.executePendingJobs();
      if (this.#unanswered === 0) this.#logUnhandled();
    } catch (thrown) {
      this.#breach ??= this.#breachFrom(thrown);
    }
    this.#used.cpuMs += performance.now() - startedAt;
    if (performance.now() > this.#deadline) this.#breach ??= { type: "failed", reason: tooSlow(this.start.limits) };
    // A script that runs away starts none of the calls that it has just asked for.
    const calls = this.#breach ? [] : this.#calls;
    const report = { calls, logs: this.#logs, cpuMs: this.#used.cpuMs, ending: this.#breach ?? this.#finalEnding() };
    this.#calls = [];
    this.#logs = [];
    return report;
  }

  /** After `return`, the script goes on while calls that it did not await are open, as it would in Node. */
  #finalEnding(): Ending | undefined {
    if (this.#ending?.type === "failed") return this.#ending;
    if (this.#unanswered > 0) return undefined;
    return this.#ending ?? { type: "failed", reason: "It waits for a promise that nothing can settle." };
  }

  #stop(reason: string): void {
    const stack = this.#vm.newError(reason).consume((error) => error.getProp("stack").consume(String));
    this.#breach = { type: "failed", reason, line: lineIn(stack) };
  }

  /** For what a script cannot catch. */
  #breachFrom(thrown: unknown): Failure {
    const { limits } = this.start;
    const line = thrown instanceof JSException ? lineIn(thrown.stack) : undefined;
    if (performance.now() > this.#deadline) return { type: "failed", reason: tooSlow(limits), line, kind: "time" };
    return { type: "failed", reason: this.#reasonFor(String(thrown)), line };
  }

  #reasonFor(thrown: string): string {
    const limit = `its limit of ${this.start.limits.memoryBytes} bytes of memory`;
    if (thrown === "InternalError: out of memory") return `It needed more than ${limit}.`;
    // QuickJS throws `null` if it has no room left even for an error.
    if (thrown === "null") return `It threw null, or needed more than ${limit}.`;
    return thrown.slice(0, LONGEST_REASON);
  }

  /** The handles are kept, so that no other promise can get the same identity. */
  noteRejection(promise: JSValueHandle, reason: JSValueHandle, isHandled: boolean): void {
    if (!isHandled) return void this.#unhandled.set(promise.identity, { promise: promise.dup(), reason: reason.dup() });
    for (const handle of Object.values(this.#unhandled.get(promise.identity) ?? {})) handle.dispose();
    this.#unhandled.delete(promise.identity);
  }

  /** Without this, the model would take a failed call that it did not await for a success. */
  #logUnhandled(): void {
    for (const { reason } of this.#unhandled.values()) {
      this.hear("log", `Nothing caught this error: ${this.machine.enter("show", reason)}`, undefined);
    }
  }
}

function lineIn(stack: string | undefined): number | undefined {
  const line = /\bscript:(\d+)/.exec(stack ?? "")?.[1];
  return line === undefined ? undefined : Number(line);
}

function isDeeperThan(depth: number, value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  return depth === 0 || Object.values(value).some((member) => isDeeperThan(depth - 1, member));
}
