import { optionalPeer } from "../peer.js";

export const sdk = await optionalPeer("@langchain/core", async () => {
  const [{ DynamicStructuredTool }, { ToolMessage }, { parsePartialJson }, { toJsonSchema }] = await Promise.all([
    import("@langchain/core/tools"),
    import("@langchain/core/messages"),
    import("@langchain/core/output_parsers"),
    import("@langchain/core/utils/json_schema"),
  ]);
  return { DynamicStructuredTool, ToolMessage, parsePartialJson, toJsonSchema };
});
