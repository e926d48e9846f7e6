import { once } from "node:events";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { serve } from "@hono/node-server";
import { Hono } from "hono";
import type { Handler } from "toolhaft/http";
import { onTestFinished } from "vitest";

/** Serves the handlers under Hono on a loopback port, with a page that runs `script`. Gives the origin. */
export async function serveWithHono(handle: Handler, script = ""): Promise<string> {
  const app = new Hono()
    .all("/api/*", ({ req }) => handle(req.raw))
    .get("/page.js", ({ body }) => body(script, 200, { "content-type": "text/javascript" }))
    .get("/", ({ html }) => html('<!doctype html><main></main><script type="module" src="/page.js"></script>'));
  const server = serve({ fetch: app.fetch, hostname: "127.0.0.1", port: 0, overrideGlobalObjects: false }) as Server;
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** A handler to which every request comes from the customer Ann and the reviewer Sam. */
export function signedIn(handle: Handler): Handler {
  return (request) => {
    request.headers.set("cookie", "user=ann; staff=sam");
    return handle(request);
  };
}
