import { copyData } from "../protocol/copy.js";
import { fullTexts } from "../protocol/full-text.js";
import type { ToolResult } from "../protocol/result.js";
import type { Call } from "./call.js";

/** A result that its holder can change with no effect on the original. */
export function copyOf(result: ToolResult): ToolResult {
  const content = copyData(result.content);
  const fullText = fullTexts.get(result.content);
  if (fullText !== undefined) fullTexts.set(content, fullText);
  return result.status === "ok"
    ? { ...result, content, artifact: copyData(result.artifact, new Map()) }
    : { ...result, content };
}

/** An earlier result, given to this call. */
export function replayOf(call: Call, earlier: ToolResult): ToolResult {
  const result = { ...copyOf(earlier), callId: call.callId, name: call.name, replayed: true as const };
  return result.status === "ok" ? { ...result, repairs: call.repairs } : result;
}
