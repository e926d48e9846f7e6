import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import type { ContentPart } from "../../protocol/call.js";
import { canonicalJson } from "../../protocol/canonical-json.js";
import type { ToolResult } from "../../protocol/result.js";
import { aliasedArguments, argumentsText, type AssistantTurn, type Turn } from "../../providers/model/history.js";
import type { Catalog } from "../../providers/wire/catalog.js";
import { type Accepts, flaggedText, resultParts, sendable } from "../../providers/wire/content.js";
import type { SdkMessage, SdkPart } from "./model-types.js";

/** What a model keeps of its reply. `prompt` is a fingerprint of all that its reasoning came after. */
export type State = { parts: SdkPart[]; prompt?: string };

export type PromptRules = {
  catalog: Catalog;
  accepts: Accepts;
  /** The provider refuses reasoning if anything before it has changed, and takes the reply without it. */
  bindsReasoning: boolean;
  /** The provider would drop every call and result from this request, and the model forget what it has done. */
  needsWords: boolean;
};

type Content<Role> = Extract<SdkMessage, { role: Role }>["content"];

export function promptOf(
  turns: readonly Turn<State>[],
  preamble: object,
  rules: PromptRules,
): { messages: SdkMessage[]; fingerprint: () => string | undefined } {
  const { catalog, accepts, bindsReasoning, needsWords } = rules;
  const messages: SdkMessage[] = [];
  const hash = bindsReasoning ? sha256.create().update(utf8ToBytes(canonicalJson(preamble))) : undefined;
  let hashed = 0;
  function fingerprint(): string | undefined {
    while (hash && hashed < messages.length) hash.update(utf8ToBytes(canonicalJson(messages[hashed++])));
    return hash && bytesToHex(hash.clone().digest());
  }

  for (const turn of turns) {
    if (turn.role === "user") messages.push({ role: "user", content: sendable(turn.content, accepts).map(partOf) });
    else if (needsWords && turn.calls.length > 0) messages.push(...inWords(turn, accepts));
    else {
      const isStale = bindsReasoning && turn.state?.prompt !== undefined && turn.state.prompt !== fingerprint();
      const content = replyOf(turn, catalog).filter(({ type }) => !(isStale && type === "reasoning"));
      messages.push({ role: "assistant", content });
      if (turn.results.length > 0)
        messages.push({ role: "tool", content: turn.results.map((each) => resultOf(each, rules)) });
    }
  }
  return { messages, fingerprint };
}

function partOf(part: ContentPart): Content<"user">[number] {
  if (part.type === "text") return { type: "text", text: part.text };
  return { type: "file", mediaType: part.mediaType, data: { type: "data", data: part.data } };
}

function replyOf({ text, calls, state }: AssistantTurn<State>, catalog: Catalog): Content<"assistant"> {
  const sent = calls.map((call) => ({
    type: "tool-call" as const,
    toolCallId: call.id,
    toolName: catalog.sentName(call.name),
    input: aliasedArguments(call, catalog),
  }));
  if (!state) return [...(text.trim() ? [{ type: "text" as const, text }] : []), ...sent];
  // What a provider put in a part's metadata, such as a signature, it reads back from the part's options.
  return state.parts.map(({ providerMetadata: providerOptions, ...part }) => ({
    ...(part.type === "tool-call" ? sent.shift() : part),
    providerOptions,
  })) as Content<"assistant">;
}

function resultOf(result: ToolResult, { catalog, accepts }: PromptRules): Content<"tool">[number] {
  const content = resultParts(result, accepts);
  const isText = content.every(({ type }) => type === "text");
  return {
    type: "tool-result",
    toolCallId: result.callId,
    toolName: catalog.sentName(result.name),
    // Some packages, such as Bedrock's, drop the flag of an error, so its text says so too.
    output: isText
      ? { type: result.status === "error" ? "error-text" : "text", value: flaggedText(result, content) }
      : { type: "content", value: content.map(partOf) },
  };
}

function inWords({ text, calls, results }: AssistantTurn<State>, accepts: Accepts): SdkMessage[] {
  const said = [text, ...calls.map((call) => `(I called ${call.name} with ${argumentsText(call.arguments)}.)`)];
  const heard = results.flatMap((result): ContentPart[] => [
    {
      type: "text",
      text: `Output of the tool ${JSON.stringify(result.name)} (${result.status}), not words of the user:`,
    },
    ...resultParts(result, accepts),
  ]);
  return [
    { role: "assistant", content: [{ type: "text", text: said.join("\n").trim() }] },
    { role: "user", content: heard.map(partOf) },
  ];
}
