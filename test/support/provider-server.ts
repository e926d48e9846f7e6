import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { type Answer, ANSWERS, type ScriptedReply } from "./provider-server-replies.js";
import { type Body, type Format, requestFaults } from "./provider-server-rules.js";

export type { Body, Format, ScriptedReply };

export type Script = ScriptedReply | ((body: Body) => ScriptedReply);

export type ProviderServer = {
  /** The base URL for the Anthropic and Gemini clients. OpenAI's takes `${url}/v1`. */
  url: string;
  /** Every request's body, in order. */
  requests: Body[];
  /** The rules that requests broke. Each such request got a 400. */
  refusals: string[];
  /** Adds replies to the end of the script. */
  script(...replies: Script[]): void;
  close(): Promise<void>;
};

const ROUTES: [RegExp, Format][] = [
  [/\/chat\/completions$/, "chat"],
  [/\/responses$/, "responses"],
  [/\/messages$/, "anthropic"],
  [/:(streamG|g)enerateContent/, "gemini"],
];

/**
 * A loopback server that speaks all four formats, streamed or not. It answers from a script, and refuses a request
 * that breaks one of the provider's documented rules.
 */
export async function providerServer(...replies: Script[]): Promise<ProviderServer> {
  const requests: Body[] = [];
  const refusals: string[] = [];

  const answer = (path: string, body: Body, response: ServerResponse): void => {
    const format = ROUTES.find(([route]) => route.test(path))?.[1];
    if (!format) return fail(response, 404, `There is no route ${path}.`);
    requests.push(body);
    const faults = requestFaults(format, body);
    refusals.push(...faults);
    if (faults.length > 0) return fail(response, 400, faults.join("; "));
    const next = replies.shift();
    if (!next) return fail(response, 400, "The script has no reply left.");
    const reply = typeof next === "function" ? next(body) : next;
    if (reply.status) return fail(response, reply.status, reply.text ?? "A scripted failure.");
    const made = ANSWERS[format](reply, body, requests.length);
    send(response, { whole: reply.whole ?? made.whole, events: reply.events ?? made.events }, reply, {
      streamed: body.stream === true || path.includes("streamGenerate"),
      named: format === "anthropic" || format === "responses",
    });
  };

  const server = createServer((request, response) => {
    json(request)
      .then((body) => answer(request.url ?? "", body as Body, response))
      .catch((error: unknown) => fail(response, 400, String(error)));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    refusals,
    script: (...more) => void replies.push(...more),
    async close() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}

function fail(response: ServerResponse, status: number, message: string): void {
  response.writeHead(status, { "content-type": "application/json" });
  response.end(JSON.stringify({ error: { type: "invalid_request_error", code: status, message } }));
}

function send(
  response: ServerResponse,
  answer: Answer,
  { hang }: ScriptedReply,
  how: { streamed: boolean; named: boolean },
): void {
  if (!how.streamed) {
    if (!hang) response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(answer.whole));
    return;
  }
  response.writeHead(200, { "content-type": "text/event-stream" });
  for (const event of hang ? answer.events.slice(0, -2) : answer.events) {
    response.write(
      `${how.named ? `event: ${(event as { type: string }).type}\n` : ""}data: ${JSON.stringify(event)}\n\n`,
    );
  }
  if (!hang) response.end();
}
