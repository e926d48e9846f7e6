// What the host and a script's thread say to each other. They take turns: each `Start` or `Reply` gets one `Report`.
import type { CodeLimits } from "./limits.js";

/** All that a script could tell one run from another by. It is logged, so a script that runs again gets the same. */
export type Beginning = { now: number; seed: number[] };

/** `names` are those of the tools that this caller may use. */
export type Start = Beginning & { type: "start"; code: string; names: string[]; limits: CodeLimits };

/** How a call ended. `json` is a text that may be JSON, and is given as a string if it is not. */
export type Answer = { kind: "json" | "string" | "undefined" | "error"; text: string; code?: string };

/** `id` counts the script's calls from 0, and `now` is the time at which the call ended. */
export type Reply = Answer & { type: "reply"; id: number; now: number };

/** The host has no more use for the script. This comes before every next `Start`, and gets no report. */
export type Drop = { type: "drop" };

export type ScriptCall = { name: string; input: string };

/** For `"time"`, `line` is only where QuickJS last noted its place, which it does at each call. */
export type Failure = { type: "failed"; reason: string; line?: number; kind?: "syntax" | "time" };

export type Ending = { type: "returned"; json: string | undefined } | Failure;

/** What a script did until it could only wait. */
export type Report = { calls: ScriptCall[]; logs: string[]; cpuMs: number; ending?: Ending };
