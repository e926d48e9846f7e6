import type { IncomingMessage, Server, ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { SetupError } from "../../../protocol/errors.js";
import type { Toolbox } from "../../../core.js";
import { admit, PATH } from "./admission.js";
import { HTTP_OPTIONS, type HttpOptions, type HttpSettings, httpSettings } from "./http-options.js";
import { report, type ServerArguments, serviceOf } from "./options.js";
import { importHttpSdk } from "./sdk.js";
import { buildServer } from "./server.js";
import { Sessions } from "./sessions.js";
import type { Serving } from "./stdio.js";

export type { HttpOptions };
export type HttpServing = Serving & { readonly url: string };

/** Serves a toolbox over Streamable HTTP at `/mcp`, to clients of either revision. It resolves once it listens. */
export async function serveHttp<Context>(
  box: Toolbox<Context>,
  ...[options]: ServerArguments<Context, HttpOptions>
): Promise<HttpServing> {
  const { sdk, node } = await importHttpSdk("serveHttp()");
  const service = serviceOf("serveHttp()", sdk, box, options, HTTP_OPTIONS);
  const settings = httpSettings(options ?? {});
  const maxRequestBodySize = settings.maxBodyBytes;
  const onerror = (error: unknown): void => report(service, error);
  const stateless = sdk.createMcpHandler(() => buildServer(service), { maxRequestBodySize });
  const sessions = new Sessions(service, settings);

  async function respond(message: IncomingMessage, response: ServerResponse): Promise<void> {
    const ended = new Promise<void>((resolve) => response.once("close", resolve));
    const authInfo = await admit(service, settings, message, response);
    if (authInfo instanceof Response) {
      // Closing spares reading a body that nobody wants.
      response.writeHead(authInfo.status, { ...Object.fromEntries(authInfo.headers), connection: "close" });
      response.end(await authInfo.text());
      return;
    }
    const fetch = async (request: Request): Promise<Response> => {
      // The request is all here, and a call may take as long as its tool allows.
      message.socket.setTimeout(0);
      const parsedBody: unknown = await request.json().catch(() => undefined);
      const incoming = { request, authInfo, parsedBody, ended };
      if (request.method === "POST" && parsedBody === undefined) return notJson();
      const id = request.headers.get("mcp-session-id");
      const opens = (parsedBody as { method?: unknown } | null)?.method === "initialize";
      if ((id === null && !opens) || !(await sdk.isLegacyRequest(request, parsedBody)))
        return stateless.fetch(request, incoming);
      return opens || id === null ? sessions.start(incoming) : sessions.continue(id, incoming);
    };
    // A client that leaves midway through its request is no fault of the host's.
    const unlessLeft = (error: Error): unknown => message.complete && onerror(error);
    await node.toNodeHandler({ fetch }, { maxRequestBodySize, onerror: unlessLeft })(message, response);
  }

  const server = await listen(settings, (message, response) => {
    respond(message, response).catch((thrown: unknown) => {
      onerror(thrown);
      response.destroy();
    });
  });
  server.on("error", onerror);
  const closed = new Promise<void>((resolve) => server.once("close", resolve));
  const { address, port } = server.address() as AddressInfo;
  return {
    url: `http://${address.includes(":") ? `[${address}]` : address}:${port}${PATH}`,
    closed,
    async close() {
      server.close();
      await Promise.all([stateless.close(), sessions.close()]);
      server.closeAllConnections();
      await closed;
    },
  };
}

function notJson(): Response {
  const error = { code: -32700, message: "The body is not JSON." };
  return Response.json({ jsonrpc: "2.0", id: null, error }, { status: 400 });
}

function listen(
  { host, port, idleTimeout, maxConnections }: HttpSettings,
  listener: (message: IncomingMessage, response: ServerResponse) => void,
): Promise<Server> {
  const timeouts = {
    headersTimeout: idleTimeout,
    requestTimeout: idleTimeout,
    keepAliveTimeout: Math.min(idleTimeout, 5000),
    connectionsCheckingInterval: Math.min(idleTimeout, 1000),
  };
  // Not an import, so that the rest of this subpath can be bundled for a runtime that has no such module.
  const server = process.getBuiltinModule("node:http").createServer(timeouts, listener).setTimeout(idleTimeout);
  server.maxConnections = maxConnections;
  return new Promise((resolve, reject) => {
    server.once("error", (cause: NodeJS.ErrnoException) => {
      const fix = "Choose another port or address, or port 0 for any free one";
      reject(new SetupError(`Cannot listen on ${host} port ${port} (${cause.code}). ${fix}.`, { cause }));
    });
    server.listen(port, host, () => resolve(server));
  });
}
