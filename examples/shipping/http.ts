// A JSON server on the loopback address. Your application has a framework for this.
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { SetupError } from "toolhaft";

export type Request = { method: string; path: string[]; body: unknown };
export type Server = { url: string; close: () => Promise<void> };

export async function serve(handle: (request: Request) => Promise<unknown>): Promise<Server> {
  async function replyTo(request: IncomingMessage): Promise<[status: number, reply: unknown]> {
    try {
      const { method = "", url = "" } = request;
      const path = url.split("/").slice(1).map(decodeURIComponent);
      return [200, await handle({ method, path, body: method === "POST" ? await json(request) : undefined })];
    } catch (error) {
      // A sender gives up after a 400. After a 500, as when the database is down, it tries again.
      if (error instanceof SetupError || error instanceof SyntaxError) return [400, { error: error.message }];
      console.error(error);
      return [500, {}];
    }
  }
  const server = createServer({ keepAliveTimeout: 60_000 }, (request, response) => {
    void replyTo(request).then(([status, reply]) => response.writeHead(status).end(JSON.stringify(reply ?? {})));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => server[Symbol.asyncDispose](),
  };
}

export function post(url: string, body: unknown = {}): Promise<Response> {
  return fetch(url, { method: "POST", body: JSON.stringify(body) });
}
