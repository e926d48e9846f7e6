import type { ApprovalRequest } from "../protocol/approval.js";
import type { ContentPart } from "../protocol/call.js";
import { fullTexts } from "../protocol/full-text.js";
import type { Repair } from "../protocol/repair.js";
import type { ResultError, ToolResult } from "../protocol/result.js";

/** A result as JSON. It never holds `cause`. */
export type StoredResult = { content: ContentPart[]; fullText?: string } & (
  | { status: "ok"; artifact?: string; repairs: Repair[] }
  | { status: "error"; error: Omit<ResultError, "cause"> }
  | { status: "pending"; approval: ApprovalRequest }
);

export function storeResult(result: ToolResult): StoredResult {
  const { content } = result;
  const fullText = fullTexts.get(content);
  switch (result.status) {
    case "ok":
      return { status: "ok", content, fullText, artifact: jsonFormOf(result.artifact), repairs: result.repairs };
    case "error": {
      const { code, message, issues } = result.error;
      return { status: "error", content, fullText, error: { code, message, issues } };
    }
    case "pending":
      return { status: "pending", content, approval: result.approval };
  }
}

// With `toModel`, an artifact need not be JSON. The result is then kept without it, rather than not at all.
function jsonFormOf(artifact: unknown): string | undefined {
  try {
    return JSON.stringify(artifact);
  } catch {
    return undefined;
  }
}

export function restoreResult({ fullText, ...stored }: StoredResult, callId: string, name: string): ToolResult {
  if (fullText !== undefined) fullTexts.set(stored.content, fullText);
  if (stored.status !== "ok") return { callId, name, ...stored };
  return { callId, name, ...stored, artifact: stored.artifact === undefined ? undefined : JSON.parse(stored.artifact) };
}
