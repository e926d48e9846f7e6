import type { CallToolResult, ContentBlock, Server } from "@modelcontextprotocol/server";
import type { OutputChecker } from "../../../protocol/arguments.js";
import type { ContentPart } from "../../../protocol/call.js";
import { uniqueId } from "../../../protocol/ids.js";
import type { JsonSchema } from "../../../protocol/json.js";
import type { ErrorCode, ErrorResult, OkResult } from "../../../protocol/result.js";
import { outputChecker } from "../../../schema/output.js";
import { ERROR_CODE } from "../error-code.js";
import { servedOutput } from "./listing.js";
import { report, type Service } from "./options.js";

const checkers = new WeakMap<JsonSchema, OutputChecker>();

export async function resultOf(
  service: Service,
  server: Server,
  result: OkResult | ErrorResult,
): Promise<CallToolResult> {
  const content = result.content.map(blockOf);
  if (result.status === "error") return failed(result.error.code, content);
  try {
    // The SDK would refuse it too, but with an error that reads as if the tool had not run.
    if (content.some(({ type }) => type !== "text") && !service.sdk.isCallToolResult({ content })) {
      throw new TypeError(`Tool "${result.name}" gave a part whose data is not base64.`);
    }
    const tool = service.inventory.entries.get(result.name)?.tool;
    // Without `output`, nobody has said that the whole value is fit to leave the process.
    if (!tool?.output) return { content };
    const structuredContent: unknown = JSON.parse(JSON.stringify(result.artifact) ?? "null");
    if (tool.spec.outputSchema) await checkServed(result.name, tool.spec.outputSchema, structuredContent);
    return server.projectCallToolResult({ content, structuredContent }, tool.spec.outputSchema);
  } catch (thrown) {
    report(service, thrown);
    const text = `Tool "${result.name}" did run, but its result could not be sent (call ${result.callId}).`;
    return failed("invalid_output", [{ type: "text", text }]);
  }
}

/**
 * The pipeline checked the value, but a client checks its JSON against the listed schema. The two can differ: NaN
 * becomes null, a library may accept more than its JSON Schema says, and middleware may have changed the value since.
 */
async function checkServed(name: string, schema: JsonSchema, json: unknown): Promise<void> {
  const checker = checkers.get(schema) ?? outputChecker(name, servedOutput(schema));
  checkers.set(schema, checker);
  const checked = await checker.check(json);
  if (checked.ok) return;
  const places = checked.issues.map(({ path }) => path || "its root").join(", ");
  throw new TypeError(`Tool "${name}" gave a value whose JSON breaks its outputSchema at ${places}.`);
}

function failed(code: ErrorCode, content: ContentBlock[]): CallToolResult {
  return { content, isError: true, _meta: { [ERROR_CODE]: code } };
}

function blockOf(part: ContentPart): ContentBlock {
  if (part.type === "text") return { type: "text", text: part.text };
  const { type, mediaType: mimeType, data } = part;
  if (type !== "file") return { type, mimeType, data };
  return { type: "resource", resource: { uri: `toolhaft://file/${uniqueId()}`, mimeType, blob: data } };
}
