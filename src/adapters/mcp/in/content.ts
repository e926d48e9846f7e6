import type { CallToolResult, ContentBlock } from "@modelcontextprotocol/client";
import type { ContentPart } from "../../../protocol/call.js";
import type { JsonSchema } from "../../../protocol/json.js";
import { textOf } from "../../../protocol/result.js";
import { structuredValue } from "./structured.js";

/** What the server wrote for the model, by the value that it came with, since `toModel` gets only the value. */
const contents = new WeakMap<object, ContentPart[]>();

/** The structured content if there is any, else the text if that is all, else the parts. */
export function valueOf(result: CallToolResult, output: JsonSchema | undefined): unknown {
  const content = partsOf(result);
  const plain = content.every(({ type }) => type === "text") ? textOf({ content }) : content;
  const structured = structuredValue(result, output);
  const value = structured === undefined ? plain : structured;
  if (typeof value === "object" && value !== null && content.length > 0) contents.set(value, content);
  return value;
}

export function contentOf(value: unknown): string | ContentPart[] {
  return typeof value === "string" ? value : (contents.get(value as object) ?? JSON.stringify(value));
}

export function partsOf({ content }: CallToolResult): ContentPart[] {
  return content.map(partOf);
}

function partOf(block: ContentBlock): ContentPart {
  switch (block.type) {
    case "text":
      return { type: "text", text: block.text };
    case "image":
    case "audio":
      return { type: block.type, mediaType: block.mimeType, data: block.data };
    case "resource_link": {
      const { name, uri, description } = block;
      return {
        type: "text",
        text: `Resource ${JSON.stringify(name)} at ${uri}${description ? `: ${description}` : ""}`,
      };
    }
    case "resource": {
      const { resource } = block;
      if ("text" in resource) return { type: "text", text: resource.text };
      const mediaType = resource.mimeType ?? "application/octet-stream";
      const type = mediaType.startsWith("image/") ? "image" : mediaType.startsWith("audio/") ? "audio" : "file";
      return { type, mediaType, data: resource.blob };
    }
  }
}
