import type { Message, UserMessage } from "../protocol/model.js";
import type { ToolResult } from "../protocol/result.js";
import type { Run, RunState } from "../protocol/run.js";

export type StandInRunOptions<State> = {
  id?: string;
  step?: number;
  input?: string | UserMessage;
  messages?: readonly Message[];
  results?: readonly ToolResult[];
  state?: State;
  hidden?: number;
  /** What `view.fullText` gives, by call id. */
  fullTexts?: Readonly<Record<string, string>>;
};

/** A `Run` for a unit test, which records what the tool did to its `view`. */
export interface StandInRun<State = RunState> extends Run<State> {
  /** The sum of the counts given to `view.expand`. */
  readonly expanded: number;
  /** The names given to `view.offer`. */
  readonly offered: readonly string[];
}

/** A run for a tool's unit test: `tool.invoke(input, { runtime: { run } })`. It records what the tool does to the view. */
export function standInRun<State extends object = RunState>(options: StandInRunOptions<State> = {}): StandInRun<State> {
  const {
    id = "stand-in",
    step = 1,
    input = "",
    results = [],
    state = {} as State,
    hidden = 0,
    fullTexts = {},
  } = options;
  const message: UserMessage =
    typeof input === "string" ? { role: "user", content: [{ type: "text", text: input }] } : input;
  const run = {
    id,
    step,
    input: structuredClone(message),
    messages: options.messages ?? [message],
    results,
    state,
    expanded: 0,
    offered: [] as string[],
    view: {
      get hidden(): number {
        return Math.max(0, hidden - run.expanded);
      },
      expand: (count: number): void => void (run.expanded += count),
      offer: (names: readonly string[]): void => void run.offered.push(...names),
      fullText: (callId: string) => (Object.hasOwn(fullTexts, callId) ? fullTexts[callId] : undefined),
    },
  };
  return run;
}
