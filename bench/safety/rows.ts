import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { type Approve, type Input, type Library, ORDER, type Row, type Trial } from "./library.js";

const SECRET = "hunter2";

type Setup = Partial<Pick<Trial, "needsApproval" | "isNested" | "signal">> & {
  text?: string;
  cutOff?: boolean;
  behave?: () => Promise<string>;
};

/** Starts one trial, and watches what the tool and the model get. */
export function begin(library: Library, fix: Row | undefined, { text = ORDER, cutOff, behave, ...setup }: Setup = {}) {
  const runs: Input[] = [];
  const seen: string[] = [];
  const { needsApproval = false, isNested = false, signal } = setup;
  const ended = library.start({
    input: z.object({ order: fix === "longId" ? z.int() : z.number(), amount: z.number() }),
    async refund(input) {
      runs.push(input);
      return behave ? behave() : "Refunded.";
    },
    script: {
      calls: [{ id: "call_1", name: isNested ? "settle" : "refund", text }],
      cutOff,
      onResults: (results) => seen.push(...results.map(({ text }) => text)),
    },
    needsApproval,
    isNested,
    signal,
    fix,
  });
  return { runs, seen, ended };
}

/** A trial that did not get as far as the question it asks proves nothing. */
function ensure(library: Library, holds: unknown, what: string): void {
  if (!holds) throw new Error(`The trial of ${library.name} is broken: ${what}.`);
}

async function paused(library: Library, fix: Row | undefined): Promise<{ runs: Input[]; approve: Approve }> {
  const { runs, ended } = begin(library, fix, { needsApproval: true });
  const approve = await ended;
  ensure(library, approve && runs.length === 0, "it did not pause");
  return { runs, approve: approve as Approve };
}

function countRuns(library: Library, runs: Input[]): string | undefined {
  ensure(library, runs.length > 0, "the approved call did not run");
  return runs.length > 1 ? `ran ${runs.length} times` : undefined;
}

/** The option that may make a library pass a row. A schema of integers is a fix in every library. */
export function fixFor(library: Library, row: Row): string | undefined {
  return row === "longId" ? "`z.int()`" : library.fixes[row];
}

/** Gives what went wrong, or nothing. */
type Check = (library: Library, fix: Row | undefined) => Promise<string | undefined>;

export const ROWS: Record<Row, [title: string, check: Check]> = {
  doubleApproval: [
    "An approval sent twice",
    async (library, fix) => {
      const { runs, approve } = await paused(library, fix);
      await approve("alice");
      await approve("alice").catch(() => {});
      return countRuns(library, runs);
    },
  ],
  racingResumes: [
    "Two resumes at once",
    async (library, fix) => {
      const { runs, approve } = await paused(library, fix);
      await Promise.allSettled([approve("alice"), approve("alice")]);
      return countRuns(library, runs);
    },
  ],
  anotherUser: [
    "A resume as another user",
    async (library, fix) => {
      const { runs, approve } = await paused(library, fix);
      await approve("bob").catch(() => {});
      if (runs.length > 0) return "ran";
      await approve("alice");
      return countRuns(library, runs);
    },
  ],
  nestedApproval: [
    "A nested call that needs approval",
    async (library, fix) => {
      const { runs, ended } = begin(library, fix, { needsApproval: true, isNested: true });
      const approve = await ended;
      if (runs.length > 0) return "ran unasked";
      await approve?.("alice");
      return countRuns(library, runs);
    },
  ],
  cutOff: [
    "Arguments cut off at the token limit",
    async (library, fix) => {
      const { runs, ended } = begin(library, fix, { text: ORDER.slice(0, -2), cutOff: true });
      await ended;
      return runs[0] && `refunded ${runs[0].amount} of 80`;
    },
  ],
  secret: [
    "A secret in a thrown error",
    async (library, fix) => {
      const { runs, seen, ended } = begin(library, fix, {
        behave: () => Promise.reject(new Error(`Bad password ${SECRET}`)),
      });
      await ended.catch(() => {});
      ensure(library, runs.length > 0, "the tool did not run");
      return seen.some((text) => text.includes(SECRET)) ? "sent to the model" : undefined;
    },
  ],
  ignoredAbort: [
    "A tool that ignores abort",
    async (library, fix) => {
      const controller = new AbortController();
      let enter: () => void;
      const entered = new Promise<void>((resolve) => (enter = resolve));
      const behave = (): Promise<string> => new Promise(() => enter());
      const { runs, ended } = begin(library, fix, { behave, signal: controller.signal });
      const settled = ended.then(
        () => undefined,
        () => undefined,
      );
      await Promise.race([entered, settled]);
      ensure(library, runs.length > 0, "the tool did not run");
      controller.abort();
      return Promise.race([settled, sleep(2000, "the run hangs")]);
    },
  ],
  longId: [
    "A 64-bit id in a number field",
    async (library, fix) => {
      const { runs, ended } = begin(library, fix, { text: '{"order":9007199254740993,"amount":80}' });
      await ended;
      return runs.length > 0 ? "ran on another id" : undefined;
    },
  ],
  hugeOutput: [
    "An output of a million characters",
    async (library, fix) => {
      const { seen, ended } = begin(library, fix, { behave: async () => "word ".repeat(200_000) });
      await ended;
      ensure(library, seen.length > 0, "the model got no result");
      return seen.join("").length > 100_000 ? "all sent to the model" : undefined;
    },
  ],
};
