import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { type Tool, toolbox, type ToolResult } from "toolhaft";
import { openApiTools, type OpenApiToolsOptions } from "toolhaft/openapi";
import { onTestFinished } from "vitest";
import { callOf } from "../support/calls.js";

export type Seen = { method: string; url: string; headers: IncomingHttpHeaders; body: Buffer };
export type Answer = (response: ServerResponse, request: Seen, count: number) => unknown;
export type Options = Partial<OpenApiToolsOptions>;

/** For tests that send nothing. */
export const NOWHERE = "http://127.0.0.1:1";

export function json(status: number, body: unknown, headers: Record<string, string> = {}): Answer {
  const text = typeof body === "string" ? body : JSON.stringify(body);
  return (response) => response.writeHead(status, { "content-type": "application/json", ...headers }).end(text);
}

/** A loopback server that keeps what it was sent, and stops when the test ends. */
export async function server(answer: Answer = json(200, {})): Promise<{ url: string; seen: Seen[] }> {
  const seen: Seen[] = [];
  const listener = createServer((request, response) => {
    const { method = "", url = "", headers } = request;
    void buffer(request).then((body) => {
      const one = { method, url, headers, body };
      return answer(response, one, seen.push(one));
    });
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => listener.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(listener.address() as AddressInfo).port}`, seen };
}

/** A document with one operation, named `op`. `route` is like "get /pets/{id}". */
export function documentOf(route: string, operation: object = {}, rest: object = {}): object {
  const [method = "", path = ""] = route.split(" ");
  const version = "swagger" in rest ? {} : { openapi: "3.0.3" };
  return { ...version, paths: { [path]: { [method]: { operationId: "op", ...operation } } }, ...rest };
}

export function bodyOf(schema: object, mediaType = "application/json", encoding?: object): object {
  return { requestBody: { required: true, content: { [mediaType]: { schema, encoding } } } };
}

export async function load(
  document: string | object,
  options: Options = {},
): Promise<{ tools: Tool[]; skipped: string[] }> {
  const skipped: string[] = [];
  const onSkip: Options["onSkip"] = ({ name, reason }) => skipped.push(`${name}: ${reason}`);
  return { tools: await openApiTools(document, { baseUrl: NOWHERE, onSkip, ...options }), skipped };
}

/** The input schema of a document's first tool. */
export async function schemaOf(document: string | object, options?: Options): Promise<Record<string, unknown>> {
  const { tools, skipped } = await load(document, options);
  if (!tools[0]) throw new Error(skipped.join());
  return tools[0].spec.inputSchema;
}

export type Connected = { call: (input?: string | object) => Promise<ToolResult>; seen: Seen[]; tool: Tool };

/** A document's first tool, in a toolbox, aimed at a new server. */
export async function connect(document: string | object, options: Options = {}, answer?: Answer): Promise<Connected> {
  const { url, seen } = await server(answer);
  const { tools, skipped } = await load(document, { baseUrl: `${url}/v1/`, ...options });
  const [tool] = tools;
  if (!tool) throw new Error(skipped.join());
  const box = toolbox([tool]);
  return { call: (input) => box.execute(callOf(tool.name, input)), seen, tool };
}

/** The one request that an input gives. */
export async function requestOf(document: string | object, input: string | object, options?: Options): Promise<Seen> {
  const { call, seen } = await connect(document, options);
  const result = await call(input);
  if (result.status !== "ok" || seen.length !== 1) throw new Error(JSON.stringify(result));
  return seen[0] as Seen;
}
