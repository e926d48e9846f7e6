import type { ToolSpec } from "../../../protocol/spec.js";
import type { Departure } from "../../../core.js";
import type { Fault } from "../finding.js";

/** Where the schema of a `@tool` function departs from its types. */
export function* departureFaults({ extras }: ToolSpec): Generator<Fault> {
  for (const { kind, path } of (extras?.["toolhaft"]?.["departures"] ?? []) as Departure[]) {
    yield kind === "unchecked-value"
      ? {
          rule: kind,
          message: `A library gives "${path}" the type any or object, so its content is not checked.`,
          fix: "If the function relies on what it holds, write a narrower type of your own.",
        }
      : {
          rule: kind,
          message: `"${path}" is an optional callback or signal, so it is left out and the function never receives it.`,
          fix: 'If the function needs it, mark it as Injected<T, "key">, or take a ToolRuntime parameter and use its signal.',
        };
  }
}
