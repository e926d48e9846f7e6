import type { ApprovalView } from "./server.js";

export function count(number: number, noun: string): string {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

export function timeSpan(milliseconds: number): string {
  if (milliseconds < 10) return `${milliseconds.toFixed(1)} ms`;
  return milliseconds < 1000 ? `${Math.round(milliseconds)} ms` : `${(milliseconds / 1000).toFixed(1)} s`;
}

export function clockTime(time: number): string {
  return new Date(time).toLocaleTimeString();
}

/** A code such as `invalid_arguments`, for reading. */
export function spaced(code: string): string {
  return code.replaceAll("_", " ");
}

const PAUSE_TITLES = { approval: "Approval of", question: "Question from", event: "Event for", client: "Result of" };

export function pauseTitle(kind: ApprovalView["kind"], name: string): string {
  return `${PAUSE_TITLES[kind]} ${name}`;
}
