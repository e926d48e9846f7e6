import { setOwn } from "../../protocol/json.js";
import type { Delta } from "../../protocol/model.js";
import type { Catalog } from "../wire/catalog.js";
import { statedReason } from "../wire/finish-reasons.js";
import { standInId } from "../wire/wire.js";
import type { FunctionCall, Part } from "./wire.js";

export type Response = {
  candidates?: { index?: number; content?: { parts?: Part[] }; finishReason?: string; finishMessage?: string }[];
  promptFeedback?: { blockReason?: string };
  usageMetadata?: Partial<
    Record<`${"prompt" | "toolUsePrompt" | "cachedContent" | "candidates" | "thoughts"}TokenCount`, number>
  >;
};

type PartialArgument = { jsonPath?: string; stringValue?: string; numberValue?: number; boolValue?: boolean };

/** The response that a stream adds up to. */
export async function gatherContent(
  chunks: AsyncIterable<Response>,
  catalog: Catalog,
  onDelta?: (delta: Delta) => void,
): Promise<Response> {
  const response: Response = {};
  const parts: Part[] = [];
  let finishReason: string | undefined;
  let finishMessage: string | undefined;
  let unfinished: Part | undefined;
  let calls = 0;

  for await (const chunk of chunks) {
    response.usageMetadata = chunk.usageMetadata ?? response.usageMetadata;
    response.promptFeedback = chunk.promptFeedback ?? response.promptFeedback;
    const candidate = chunk.candidates?.find(({ index }) => !index);
    finishReason = statedReason(candidate?.finishReason) || finishReason;
    finishMessage = candidate?.finishMessage ?? finishMessage;
    for (const part of candidate?.content?.parts ?? []) {
      const last = parts.at(-1);
      if (part.functionCall) {
        const { partialArgs = [], willContinue, ...rest } = part.functionCall;
        const whole = (!rest.name && unfinished) || { ...part, functionCall: {} };
        if (whole !== unfinished) parts.push(whole);
        const call: FunctionCall = Object.assign(whole.functionCall ?? {}, rest, { willContinue: true });
        if (part.thoughtSignature) whole.thoughtSignature = part.thoughtSignature;
        for (const piece of partialArgs) assign((call.args ??= {}) as object, piece as PartialArgument);
        unfinished = willContinue ? whole : undefined;
        if (unfinished) continue;
        delete call.willContinue;
        const [index, name] = [calls++, catalog.ownName(call.name ?? "")];
        onDelta?.({
          type: "arguments",
          index,
          callId: call.id || standInId(index),
          name,
          text: JSON.stringify(call.args ?? {}),
        });
      } else if (last && isBareText(last) && isBareText(part) && last.thought === part.thought) last.text += part.text;
      else parts.push({ ...part });
      if (part.text && !part.thought) onDelta?.({ type: "text", text: part.text });
    }
  }
  return {
    ...response,
    candidates: parts.length > 0 || finishReason ? [{ content: { parts }, finishReason, finishMessage }] : [],
  };
}

/** A signed part is never merged with another. */
export function isBareText(part: Part): part is Part & { text: string } {
  return typeof part.text === "string" && Object.keys(part).every((key) => key === "text" || key === "thought");
}

/** Vertex can stream arguments as values at JSON paths, and a string in several pieces. */
function assign(root: object, { jsonPath = "", stringValue, numberValue, boolValue }: PartialArgument): void {
  const steps = [...jsonPath.matchAll(/\.([^.[]+)|\[(\d+)\]|\[(['"])(.*?)\3\]/g)];
  let holder = root as Record<string, unknown>;
  for (const [position, [, name, index, , quoted]] of steps.entries()) {
    const key = name ?? index ?? quoted ?? "";
    const held = Object.hasOwn(holder, key) ? holder[key] : undefined;
    const next = steps[position + 1];
    if (next) setOwn(holder, key, held ?? (next[2] === undefined ? {} : []));
    else if (stringValue === undefined) setOwn(holder, key, numberValue ?? boolValue ?? null);
    else setOwn(holder, key, (typeof held === "string" ? held : "") + stringValue);
    holder = holder[key] as Record<string, unknown>;
  }
}
