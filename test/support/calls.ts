import type { ToolCall, ToolEvent, ToolResult } from "toolhaft";

export function callOf(name: string, input: string | object = {}, id = "call_1"): ToolCall {
  return { id, name, arguments: typeof input === "string" ? input : JSON.stringify(input) };
}

/** "ok", "pending" or the error's code. */
export function outcomeOf(result: ToolResult): string {
  return result.status === "error" ? result.error.code : result.status;
}

export function artifactOf(result: ToolResult): unknown {
  if (result.status !== "ok") throw new Error(`Expected a value, and got ${JSON.stringify(result)}`);
  return result.artifact;
}

export function approvalIdOf(result: ToolResult): string {
  if (result.status !== "pending") throw new Error(`Expected a pause, and got ${JSON.stringify(result)}`);
  return result.approval.id;
}

/** A promise that the test settles. */
export function gate<T = void>(): { opened: Promise<T>; open: (value: T) => void } {
  let open!: (value: T) => void;
  return { opened: new Promise<T>((resolve) => (open = resolve)), open };
}

export const never = (): Promise<never> => new Promise(() => {});
export const sleep = (milliseconds: number): Promise<void> =>
  new Promise((resolve) => setTimeout(resolve, milliseconds));

export function recorder(): { events: ToolEvent[]; onEvent: (event: ToolEvent) => void } {
  const events: ToolEvent[] = [];
  return { events, onEvent: (event) => void events.push(event) };
}
