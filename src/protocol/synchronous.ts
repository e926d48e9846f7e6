import { isThenable } from "./awaitable.js";
import { SetupError } from "./errors.js";

/** Refuses a promise from a function that must answer at once. It is truthy, and would let everybody in. */
export function synchronous<Answer>(answer: Answer, field: string, toolName?: string): Answer {
  if (!isThenable(answer)) return answer;
  // Nobody will await it, and a rejection would else end the process.
  Promise.resolve(answer).catch(() => {});
  const subject = toolName === undefined ? `"${field}" is async` : `Tool "${toolName}" has an async "${field}"`;
  throw new SetupError(`${subject}. Make it synchronous, and fetch what it needs beforehand.`);
}
