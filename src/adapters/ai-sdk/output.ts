import type { ToolResultPart } from "ai";
import type { ContentPart } from "../../protocol/call.js";
import { ToolError } from "../../protocol/errors.js";
import { textOf } from "../../protocol/result.js";
import { mediaPart } from "../framework/media.js";
import { isAtVersion } from "./sdk.js";

export type ModelOutput = ToolResultPart["output"];
type OutputPart = Extract<ModelOutput, { type: "content" }>["value"][number];

export function outputOf(content: readonly ContentPart[]): ModelOutput {
  if (content.every(({ type }) => type === "text")) return { type: "text", value: textOf({ content }) };
  const value = content.map((part): OutputPart => {
    if (part.type === "text") return { type: "text", text: part.text };
    const { type, mediaType, data } = part;
    if (isAtVersion("7.0.0", "toAiSdk()")) return { type: "file", mediaType, data: { type: "data", data } };
    return { type: type === "image" ? "image-data" : "file-data", mediaType, data };
  });
  return { type: "content", value };
}

export function contentOf(output: ModelOutput): string | ContentPart[] {
  switch (output.type) {
    case "text":
      return output.value;
    case "json":
      return JSON.stringify(output.value);
    case "content":
      return output.value.map(partOf);
    case "error-text":
      throw new ToolError(output.value);
    case "error-json":
      throw new ToolError(JSON.stringify(output.value));
    case "execution-denied":
      throw new ToolError(output.reason ?? "The call was denied.");
  }
}

function partOf(part: OutputPart): ContentPart {
  if (part.type === "text") return { type: "text", text: part.text };
  if (part.type === "file-data" || part.type === "image-data") return mediaPart(part.mediaType, part.data);
  if (part.type === "file" && part.data.type === "text") return { type: "text", text: part.data.text };
  if (part.type === "file" && part.data.type === "data") {
    const { data } = part.data;
    return mediaPart(part.mediaType, typeof data === "string" ? data : base64Of(new Uint8Array(data)));
  }
  // A link or a provider's file id has no part of its own here.
  return { type: "text", text: JSON.stringify(part) };
}

function base64Of(bytes: Uint8Array): string {
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}
