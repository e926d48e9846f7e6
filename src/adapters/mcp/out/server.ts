import type { Toolbox } from "../../../core.js";
import type { McpServer } from "../peer-types.js";
import { callTool } from "./call.js";
import { listTools } from "./listing.js";
import { contextFor, report, type ServerArguments, type Service, serviceOf } from "./options.js";
import { serverSdk } from "./sdk.js";

/**
 * A toolbox as a server of the official SDK: `connect` it to a transport, or return it from the factory that the SDK's
 * handlers take. Making one costs the same for any number of tools.
 */
export function mcpServer<Context>(box: Toolbox<Context>, ...[options]: ServerArguments<Context>): McpServer {
  return buildServer(serviceOf("mcpServer()", serverSdk("mcpServer()"), box, options));
}

export function buildServer(service: Service): McpServer {
  const { McpServer, ProtocolError, INTERNAL_ERROR, INVALID_PARAMS } = service.sdk;
  const { name = "toolhaft", version = "0.0.0", instructions } = service.options;
  const product = new McpServer({ name, version }, { instructions });
  const { server } = product;

  // The SDK would send the message of whatever is thrown.
  const hide = (thrown: unknown): never => {
    report(service, thrown);
    throw new ProtocolError(INTERNAL_ERROR, "The server failed. Its log says why.");
  };

  // The SDK's HTTP handler checks `Mcp-Param-*` headers against the schema that this gives.
  product.toolInputSchemaJson = (tool) => service.inventory.entries.get(tool)?.spec.inputSchema;
  server.registerCapabilities({ tools: {} });
  server.setRequestHandler("tools/list", (_request, { http }) =>
    contextFor(service, http?.authInfo)
      .then((context) => ({ tools: listTools(service, context) }))
      .catch(hide),
  );
  server.setRequestHandler("tools/call", ({ params }, request) =>
    callTool(service, server, params, request).then((answer) => {
      if (typeof answer === "string") throw new ProtocolError(INVALID_PARAMS, answer);
      return answer;
    }, hide),
  );
  return product;
}
