import { optionalPeer, peerFailure } from "../peer.js";

type Sdk = Pick<typeof import("@langchain/core/tools"), "DynamicStructuredTool"> &
  Pick<typeof import("@langchain/core/messages"), "ToolMessage"> &
  Pick<typeof import("@langchain/core/output_parsers"), "parsePartialJson"> &
  Pick<typeof import("@langchain/core/utils/json_schema"), "toJsonSchema">;

let loaded: Sdk | undefined;

export const sdk = optionalPeer<Sdk>(
  "@langchain/core",
  () =>
    (loaded ??= {
      DynamicStructuredTool: require("@langchain/core/tools").DynamicStructuredTool,
      ToolMessage: require("@langchain/core/messages").ToolMessage,
      parsePartialJson: require("@langchain/core/output_parsers").parsePartialJson,
      toJsonSchema: require("@langchain/core/utils/json_schema").toJsonSchema,
    }),
);

export async function importLangGraph(neededBy: string): Promise<typeof import("@langchain/langgraph")> {
  try {
    return await import("@langchain/langgraph");
  } catch (cause) {
    throw peerFailure("@langchain/langgraph", neededBy, cause);
  }
}
