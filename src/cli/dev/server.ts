import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { type WebSocket, WebSocketServer } from "ws";
import { isSameToken, refusalOf } from "../../adapters/http-guard.js";
import { secretId } from "../../protocol/ids.js";
import { isRecord } from "../../protocol/json.js";
import { UsageError } from "../exit.js";
import { PACKAGE_ROOT } from "../manifest.js";
import { messageOf } from "../text.js";
import type { Actions } from "./actions.js";
import type { Feed } from "./feed.js";
import { problemOf, Refusal } from "./problems.js";

const HOST = "127.0.0.1";
const LARGEST_BODY = 16 * 1024 * 1024;

const HEADERS = new Map([
  [
    "content-security-policy",
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self' data:; " +
      "media-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " +
      "require-trusted-types-for 'script'",
  ],
  ["cache-control", "no-store"],
  ["cross-origin-opener-policy", "same-origin"],
  ["cross-origin-resource-policy", "same-origin"],
  ["referrer-policy", "same-origin"],
  ["x-content-type-options", "nosniff"],
]);

/** The package's own files, which hold nothing of the user's and so need no token. */
const ASSETS = new Map([
  ["/page.js", "text/javascript; charset=utf-8"],
  ["/page.css", "text/css; charset=utf-8"],
  ["/icon.svg", "image/svg+xml"],
]);

type Site = { token: string; actions: Actions };

/** Serves the page on loopback. The address holds the token. */
export async function servePage(port: number, feed: Feed, actions: Actions): Promise<{ url: string; close(): void }> {
  const site = { token: secretId(), actions };
  const server = createServer((request, response) => {
    response.setHeaders(HEADERS);
    answer(site, request, response).catch((thrown: unknown) => {
      send(response, thrown instanceof Refusal ? thrown.status : 500, "text/plain; charset=utf-8", problemOf(thrown));
    });
  });
  // A WebSocket, because a browser allows six HTTP connections over all tabs, and an event stream would hold one each.
  const updates = new WebSocketServer({
    noServer: true,
    path: "/api/updates",
    verifyClient({ req }, decide) {
      const refusal = foreignRefusal(req) ?? tokenRefusal(site, req);
      decide(!refusal, refusal?.status, refusal?.message);
    },
  });
  server.on("upgrade", (request, socket, head) => {
    updates.handleUpgrade(request, socket, head, (page) => sendUpdates(feed, page));
  });
  await once(server.listen(port, HOST), "listening").catch((cause: NodeJS.ErrnoException) => {
    const reason = cause.code === "EADDRINUSE" ? "it is in use" : messageOf(cause);
    throw new UsageError(`Cannot listen on port ${port}: ${reason}. Give another --port, or none.`, { cause });
  });
  return {
    url: `http://${HOST}:${(server.address() as AddressInfo).port}/?token=${site.token}`,
    close() {
      for (const page of updates.clients) page.terminate();
      server.close().closeAllConnections();
    },
  };
}

function foreignRefusal({ headers }: IncomingMessage): Refusal | undefined {
  const reason = refusalOf(headers, { host: HOST });
  return reason === undefined ? undefined : new Refusal(403, reason);
}

function tokenRefusal({ token }: Site, { url = "" }: IncomingMessage): Refusal | undefined {
  if (isSameToken(new URLSearchParams(url.split("?")[1]).get("token") ?? "", token)) return undefined;
  return new Refusal(401, "Open the whole address that toolhaft dev printed. Its token is new at each start.");
}

async function answer(site: Site, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const [path = ""] = (request.url ?? "").split("?");
  const assetType = ASSETS.get(path);
  const refusal = foreignRefusal(request) ?? (assetType ? undefined : tokenRefusal(site, request));
  if (refusal) throw refusal;
  if (assetType) return send(response, 200, assetType, await built(path));
  if (path === "/") return send(response, 200, "text/html; charset=utf-8", await built("/index.html"));
  const action = site.actions.get(path);
  if (!action) throw new Refusal(404, "There is nothing at this address.");
  if (request.method !== "POST") throw new Refusal(405, "This address takes a POST.");
  send(response, 200, "application/json", JSON.stringify((await action(await bodyOf(request))) ?? {}));
}

function built(path: string): Promise<Buffer> {
  return readFile(new URL(`dist/playground${path}`, PACKAGE_ROOT));
}

function sendUpdates(feed: Feed, page: WebSocket): void {
  const unsubscribe = feed.subscribe((update) => page.send(JSON.stringify(update)));
  page.on("close", unsubscribe).on("error", () => page.terminate());
}

async function bodyOf(request: IncomingMessage): Promise<Record<string, unknown>> {
  const length = request.headers["content-length"];
  if (length === undefined) throw new Refusal(411, "A request needs a Content-Length.");
  if (Number(length) > LARGEST_BODY) throw new Refusal(413, "A request may hold at most 16 MiB.");
  const body = await json(request).catch(() => undefined);
  if (!isRecord(body)) throw new Refusal(400, "The body must be a JSON object.");
  return body;
}

function send(response: ServerResponse, status: number, type: string, body: string | Buffer): void {
  if (!response.headersSent) response.writeHead(status, { "content-type": type });
  response.end(body);
}
