// The AI SDK's provider interface. Its own package is not a peer, so the types are taken from what "ai" exports.
import type { wrapLanguageModel } from "ai";

export type SdkModel = ReturnType<typeof wrapLanguageModel>;
/** What the AI SDK passes to a language model's `doGenerate`. */
export type SdkRequest = Parameters<SdkModel["doGenerate"]>[0];
export type SdkReply = Pick<Awaited<ReturnType<SdkModel["doGenerate"]>>, "content"> &
  Partial<Pick<Awaited<ReturnType<SdkModel["doGenerate"]>>, "finishReason" | "usage">>;
export type SdkStream = Awaited<ReturnType<SdkModel["doStream"]>>["stream"];
export type SdkPart = SdkReply["content"][number];
export type SdkMessage = SdkRequest["prompt"][number];
