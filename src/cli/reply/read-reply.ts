import { deriveKey, isEnabled } from "../../core.js";
import type { ToolCall } from "../../protocol/call.js";
import { canonicalJson } from "../../protocol/canonical-json.js";
import { isRecord } from "../../protocol/json.js";
import type { ToolResult } from "../../protocol/result.js";
import type { ToolSpec } from "../../protocol/spec.js";
import { isStandInId, standInId } from "../../providers/wire/wire.js";
import { resultAsJson } from "../calls/result-json.js";
import { UsageError } from "../exit.js";
import type { Loaded } from "../load-tools.js";
import { labelOf } from "../read-file.js";
import { messageOf } from "../text.js";
import { type AnyWire, type Provider, WIRES } from "../wires.js";
import { recognise } from "./recognise.js";

export type Reply = {
  calls: ToolCall[];
  /** The same whenever this reply is read, in whatever form it was saved. */
  key(): string;
  /** What to send back, in the reply's own format. */
  answer(results: readonly ToolResult[]): object[];
};

export function readReply(saved: unknown, file: string, loaded: Loaded, strict: boolean): Reply {
  try {
    const { calls, answer } = read(saved, loaded, strict);
    return { calls, answer, key: () => keyOf(calls, saved) };
  } catch (cause) {
    throw new UsageError(`Cannot run ${labelOf(file)}: ${messageOf(cause)}`, { cause });
  }
}

function read(saved: unknown, loaded: Loaded, strict: boolean): Omit<Reply, "key"> {
  const found = recognise(saved);
  if (found.format === "calls" || found.format === "message") {
    return {
      calls: found.reply.map(
        (call, index) => ({ arguments: {}, ...call, id: call.id ?? standInId(index) }) as ToolCall,
      ),
      answer: (results) =>
        found.format === "calls" || results.length === 0
          ? results.map(resultAsJson)
          : [{ role: "tool", results: results.map(resultAsJson) }],
    };
  }
  const wire = wireFor(found.format, offered(loaded), strict);
  return { calls: wire.calls(found.reply as never), answer: (results) => wire.results(results) };
}

/** The tools that the model may have been shown, deferred ones too: their aliases depend on each other. */
function offered({ inside, context }: Loaded): ToolSpec[] {
  return [...inside.entries.values()]
    .filter((entry) => {
      try {
        return isEnabled(inside, entry, context);
      } catch {
        // Only a call to this tool needs its context, and will say so.
        return true;
      }
    })
    .map(({ spec }) => spec);
}

function wireFor(provider: Provider, specs: readonly ToolSpec[], strict: boolean): AnyWire {
  const options = { maxTools: Infinity, strict: strict && "auto" } as const;
  const canBeSent = (spec: ToolSpec): boolean => {
    try {
      return WIRES[provider]([spec], options).tools.length > 0;
    } catch {
      return false;
    }
  };
  return WIRES[provider](specs.filter(canBeSent), options);
}

/** Where calls have no ids, as Gemini's may not, only the response's own id tells two like replies apart. */
function keyOf(calls: readonly ToolCall[], saved: unknown): string {
  const hasIds = calls.every(({ id }) => !isStandInId(id));
  const responseId = hasIds || !isRecord(saved) ? undefined : (saved.responseId ?? saved.response_id ?? saved.id);
  const parts = calls.map((call) => [call.id, call.name, comparable(call.arguments)]);
  return `reply-${deriveKey(JSON.stringify([responseId, parts]))}`;
}

/** Arguments as text that does not change when a formatter respaces the file or sorts its keys. */
function comparable(sent: string | object): string {
  try {
    return canonicalJson(typeof sent === "string" ? JSON.parse(sent) : sent);
  } catch {
    return typeof sent === "string" ? sent : "";
  }
}
