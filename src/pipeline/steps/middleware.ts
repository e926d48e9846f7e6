import { allValues } from "../../context/injection.js";
import type { Awaitable } from "../../protocol/awaitable.js";
import { copyData } from "../../protocol/copy.js";
import { canonicalJson } from "../../protocol/canonical-json.js";
import { isRecord } from "../../protocol/json.js";
import type { ToolResult } from "../../protocol/result.js";
import { textLength, withinBudget } from "../budget.js";
import type { Call } from "../call.js";
import { isContent } from "../content.js";
import { layersOf } from "../find-tool.js";
import { fullTexts } from "../../protocol/full-text.js";
import { budgetOf, failure, failureFrom, isA } from "../results.js";
import { Stop, within } from "../waiting.js";
import { readInput } from "./arguments.js";

type Perform = (call: Call) => Awaitable<ToolResult>;

export async function throughMiddleware(call: Call, perform: Perform): Promise<ToolResult> {
  const { id, callId, name, tags, metadata, entry } = call;
  const context = allValues(layersOf(call.catalog, entry), call.options.context);
  const passes = new Passes(call, perform);

  async function enter(depth: number, input: unknown): Promise<ToolResult> {
    const middleware = entry.middleware[depth];
    if (!middleware) return passes.run();
    // A copy, so that a change made in place is seen as a change, and validated.
    const view = { id, callId, name, effect: call.tool.effect, input: copyData(input), context, tags, metadata };
    const next = async (changed: { input: unknown } = view): Promise<ToolResult> => {
      try {
        return (await readIfChanged(call, input, changed.input)) ?? (await enter(depth + 1, call.input));
      } catch (thrown) {
        return failureFrom(call, thrown);
      }
    };
    let given = 0;
    const noted = (result: ToolResult): ToolResult => ((given = textLength(result.content)), result);
    const result = await middleware(view, (changed) => passes.inTurn(depth, () => next(changed).then(noted)));
    return checked(call, result, given);
  }

  try {
    return await within(enter(0, call.input), call.lineage.signals, Infinity);
  } catch (thrown) {
    // The steps inside stop at the same signal, and know better than this one how far the call got.
    // A value is not given out, though, since middleware has not seen it through.
    const inner = isA(Stop, thrown) ? await passes.latest : undefined;
    if (inner && inner.status !== "ok") return inner;
    throw thrown;
  }
}

function readIfChanged(call: Call, before: unknown, after: unknown): Awaitable<ToolResult | undefined> {
  const isSame = call.input === before && !call.started && canonicalJson(after) === canonicalJson(before);
  return isSame ? undefined : readInput(call, after);
}

/** Middleware may call `next` again, as to retry. The passes take turns, and a write that has started is not repeated. */
class Passes {
  latest: Promise<ToolResult> | undefined;
  readonly #turns: Promise<unknown>[] = [];

  constructor(
    private readonly call: Call,
    private readonly perform: Perform,
  ) {}

  inTurn(depth: number, pass: () => Promise<ToolResult>): Promise<ToolResult> {
    const turn = this.#turns[depth]?.then(pass) ?? pass();
    this.#turns[depth] = turn;
    return turn;
  }

  async run(): Promise<ToolResult> {
    const { call } = this;
    if (call.ended) return failure(call, "aborted", `The call to "${call.name}" had already ended.`);
    const earlier = this.latest && (await this.latest);
    if (earlier && (earlier.status === "pending" || (call.started && call.tool.effect === "write"))) {
      return { ...earlier, replayed: true };
    }
    return (this.latest = Promise.resolve(this.perform(call)));
  }
}

/** `given` is the length of the text that the middleware got from `next`. */
function checked(call: Call, result: unknown, given: number): ToolResult {
  if (!isResult(result)) throw new TypeError("Middleware must return a result, such as the one that next(call) gives.");
  // Text that was cut fills the budget. A second cut would take off its notice, and whatever was wrapped around it.
  const room = budgetOf(call) + (given > budgetOf(call) ? given : 0);
  const content = fullTexts.has(result.content) ? result.content : withinBudget(result.content, room);
  return { ...result, callId: call.callId, name: call.name, content };
}

function isResult(value: unknown): value is ToolResult {
  if (!isRecord(value)) return false;
  if (value.status === "pending") return isRecord(value.approval) && Array.isArray(value.content);
  const isFinal = value.status === "ok" || (value.status === "error" && isRecord(value.error));
  return isFinal && isContent(value.content) && value.content.length > 0;
}
