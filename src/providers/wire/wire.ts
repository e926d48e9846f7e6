import type { ToolCall } from "../../protocol/call.js";
import { SetupError } from "../../protocol/errors.js";
import type { ToolResult } from "../../protocol/result.js";
import type { ToolSpec } from "../../protocol/spec.js";

/** Something that had to change for a provider. `path` is a JSON Pointer into the tool's input schema. */
export type WireNote = { tool: string; path: string; message: string };

export type WireOptions = {
  /** `"auto"` uses the provider's strict mode for each tool that allows it. `true` throws if a tool does not. */
  strict?: boolean | "auto";
  /** Offering more tools than this throws. The default is the provider's own limit. */
  maxTools?: number;
  /** `false` puts a short notice in place of images, audio and files, for a model that reads only text. */
  media?: boolean;
};

/** Converts tools, calls and results to and from one provider's format, for a loop of your own. */
export interface Wire<Tool, Reply, Message> {
  /** For the request's `tools`. */
  readonly tools: Tool[];
  readonly notes: WireNote[];
  /** The calls in a reply, ready for `box.executeAll`. Pass the whole response, since only that shows a cut-off. */
  calls(reply: Reply): ToolCall[];
  /** The messages to send back after the reply. Throws if a result is pending. */
  results(results: readonly ToolResult[]): Message[];
}

export function checkSpecs(taker: string, specs: readonly ToolSpec[]): void {
  if (!Array.isArray(specs) || specs.some((spec?: ToolSpec) => typeof spec?.name !== "string" || !spec.inputSchema)) {
    throw new SetupError(`${taker} takes a list of tool specs. Pass box.specs({ context }), or [tool.spec].`);
  }
}

export function notAReply(format: string, expected: string): SetupError {
  return new SetupError(`This is not a reply of ${format}. Pass the whole response, or ${expected}.`);
}

export function markCutOff(calls: ToolCall[], cutOff: boolean): ToolCall[] {
  return cutOff ? calls.map((call) => ({ ...call, truncated: true })) : calls;
}

/** The id of a call that came without one. Nine letters and digits suit every provider. */
export function standInId(index: number): string {
  return `noid${String(index).padStart(5, "0")}`;
}

export function isStandInId(id: string): boolean {
  return /^noid\d{5}$/.test(id);
}
