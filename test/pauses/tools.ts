import { steps, type Steps, tool, type ToolOptions } from "toolhaft";
import { onTestFinished, vi } from "vitest";

/** A resumable tool that does whatever the test needs. */
export function flow(body: (steps: Steps) => unknown, options?: ToolOptions) {
  return tool({
    name: "flow",
    description: "Takes steps.",
    input: { type: "object", additionalProperties: true },
    inject: { steps },
    ...options,
    execute: (_input, { steps }) => body(steps),
  });
}

/** Moves the date on until the test ends. Timers keep running. */
export function pass(milliseconds: number): void {
  vi.setSystemTime(Date.now() + milliseconds);
  onTestFinished(() => void vi.useRealTimers());
}
