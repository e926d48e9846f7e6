import type { ModelMessage } from "ai";

/**
 * The id of the approval under which the SDK is running this call, if it is. Providers reuse call ids, so only an
 * answer in the last message counts, and only while its call has no result: the SDK's own rule.
 */
export function approvalIdOf(callId: string, messages: readonly ModelMessage[]): string | undefined {
  const last = messages.at(-1);
  if (last?.role !== "tool") return undefined;
  const answers = last.content.filter((part) => part.type === "tool-approval-response");
  if (answers.length === 0) return undefined;
  if (last.content.some((part) => part.type === "tool-result" && part.toolCallId === callId)) return undefined;

  const asked = new Set<string>();
  for (const { role, content } of messages) {
    if (role !== "assistant" || typeof content === "string") continue;
    for (const part of content) {
      if (part.type === "tool-approval-request" && part.toolCallId === callId) asked.add(part.approvalId);
    }
  }
  const answer = answers.find(({ approvalId }) => asked.has(approvalId));
  return answer?.approved ? answer.approvalId : undefined;
}
