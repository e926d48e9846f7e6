import { SetupError } from "../../protocol/errors.js";
import { isAtLeast, optionalPeer, peerFailure } from "../peer.js";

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

const manifest = optionalPeer<{ version: string }>("@langchain/core", () => require("@langchain/core/package.json"));

/** Before version 1, a message has no `type`, so the reply that holds a call cannot be found. */
export function requireVersion1(neededBy: string): void {
  const { version } = manifest(neededBy);
  if (isAtLeast(version, "1.0.0")) return;
  throw new SetupError(
    `${neededBy} cannot use @langchain/core ${version}, under which it cannot tell that a reply was cut off. ` +
      "Install version 1.0.0 or later of @langchain/core, and of @langchain/langgraph if you use it.",
  );
}

export async function importLangGraph(neededBy: string): Promise<typeof import("@langchain/langgraph")> {
  try {
    return await import("@langchain/langgraph");
  } catch (cause) {
    throw peerFailure("@langchain/langgraph", neededBy, cause);
  }
}
