import type { Checked } from "../../protocol/arguments.js";
import { type Awaitable, isThenable } from "../../protocol/awaitable.js";
import type { ContentPart } from "../../protocol/call.js";
import type { ErrorResult, Issue, ToolResult } from "../../protocol/result.js";
import { withinBudget } from "../budget.js";
import type { Call } from "../call.js";
import { contentFrom, defaultContent, Rendered } from "../content.js";
import { budgetOf, failure, withCause } from "../results.js";
import { abortedOf, within } from "../waiting.js";

export function checkOutput(call: Call): Awaitable<ToolResult | undefined> {
  const { output } = call.tool;
  if (!output) return undefined;
  return afterRunning(
    call,
    () => output.check(call.returned),
    (checked: Checked) => {
      if (!checked.ok) return invalidOutput(call, "does not match its output schema", checked.issues);
      call.returned = checked.value;
      return undefined;
    },
  );
}

export function renderOutput(call: Call): Awaitable<ToolResult | undefined> {
  const { toModel } = call.tool;
  if (toModel)
    return afterRunning(
      call,
      () => toModel(call.returned),
      (rendered) => success(call, contentFrom(rendered)),
    );
  try {
    const { returned } = call;
    if (!(returned instanceof Rendered)) return success(call, defaultContent(returned));
    call.returned = returned.value;
    return success(call, contentFrom(returned.content));
  } catch (thrown) {
    return unwritable(call, thrown);
  }
}

function success(call: Call, content: ContentPart[]): ToolResult {
  const { callId, name, returned: artifact, repairs } = call;
  return { callId, name, status: "ok", content: withinBudget(content, budgetOf(call)), artifact, repairs };
}

/** After a cancellation, how long a value that is already there may still take to be checked and written. */
const GRACE = 1000;

/** The tool has run, so a failure from here on must say that, and a cancellation only shortens the wait. */
function afterRunning<T>(
  call: Call,
  work: () => Awaitable<T>,
  then: (value: T) => ToolResult | undefined,
): Awaitable<ToolResult | undefined> {
  try {
    const value = work();
    if (!isThenable(value)) return then(value);
    const promised = Promise.resolve(value as Promise<T>);
    return within(promised, call.lineage.signals, call.patience)
      .catch((thrown: unknown) =>
        abortedOf(call.lineage.signals) ? within(promised, [], GRACE) : Promise.reject(thrown),
      )
      .then(then)
      .catch((thrown: unknown) => unwritable(call, thrown));
  } catch (thrown) {
    return unwritable(call, thrown);
  }
}

function unwritable(call: Call, thrown: unknown): ErrorResult {
  return withCause(invalidOutput(call, "could not be written"), thrown);
}

function invalidOutput(call: Call, fault: string, issues?: Issue[]): ErrorResult {
  return failure(
    call,
    "invalid_output",
    `Tool "${call.name}" did run, but its result ${fault} (call ${call.callId}).`,
    issues,
  );
}
