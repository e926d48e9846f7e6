import type { ApprovalRequest } from "../protocol/approval.js";
import type { ContentPart } from "../protocol/call.js";
import { fullTexts } from "../protocol/full-text.js";
import type { Repair } from "../protocol/repair.js";
import type { ResultError, ToolResult } from "../protocol/result.js";
import { readExact, writeExact } from "./exact-value.js";

/** A result as JSON. It never holds `cause`, and a pending one leaves its pauses to their own records. */
export type StoredResult = { content: ContentPart[]; fullText?: string; untrusted?: string[] } & (
  | { status: "ok"; artifact?: string; exact?: string; repairs: Repair[]; ui?: unknown }
  | { status: "error"; error: Omit<ResultError, "cause"> }
  | { status: "pending"; approval: ApprovalRequest }
);

/** Keeps the artifact's JSON form. */
export function storeResult(result: ToolResult): StoredResult {
  const content = result.content.map(bareOf);
  const fullText = fullTexts.get(result.content);
  const { untrusted } = result;
  switch (result.status) {
    case "ok":
      return {
        status: "ok",
        content,
        fullText,
        untrusted,
        artifact: jsonFormOf(result.artifact),
        repairs: result.repairs,
        ui: result.ui,
      };
    case "error": {
      const { code, message, issues, completed } = result.error;
      return { status: "error", content, fullText, untrusted, error: { code, message, issues, completed } };
    }
    case "pending":
      return { status: "pending", content, approval: result.approval };
  }
}

/** Also keeps the artifact exactly, for a nested call, whose parent must get the same value again. */
export function storeExactResult(result: ToolResult): StoredResult {
  const stored = storeResult(result);
  return stored.status === "ok" && result.status === "ok" ? { ...stored, exact: writeExact(result.artifact) } : stored;
}

/** `toModel` may leave other members on a part, which need not be JSON. */
function bareOf(part: ContentPart): ContentPart {
  return part.type === "text"
    ? { type: part.type, text: part.text }
    : { type: part.type, mediaType: part.mediaType, data: part.data };
}

// With `toModel`, an artifact need not be JSON. The result is then kept without it, rather than not at all.
function jsonFormOf(artifact: unknown): string | undefined {
  try {
    return JSON.stringify(artifact);
  } catch {
    return undefined;
  }
}

export function restoreResult(stored: StoredResult, callId: string, name: string): ToolResult {
  const result = resultOf(stored, callId, name);
  return stored.untrusted ? { ...result, untrusted: stored.untrusted } : result;
}

function resultOf(stored: StoredResult, callId: string, name: string): ToolResult {
  const content = stored.content.map(bareOf);
  if (stored.fullText !== undefined) fullTexts.set(content, stored.fullText);
  switch (stored.status) {
    case "ok": {
      const { exact, artifact: json, repairs, ui } = stored;
      const artifact: unknown = exact !== undefined ? readExact(exact) : json !== undefined ? JSON.parse(json) : json;
      return { callId, name, status: "ok", content, artifact, repairs, ...(ui !== undefined && { ui }) };
    }
    case "error":
      return { callId, name, status: "error", content, error: { ...stored.error } };
    case "pending":
      return { callId, name, status: "pending", content, approval: stored.approval, pauses: [] };
  }
}
