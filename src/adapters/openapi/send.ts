import type { Effect } from "../../protocol/call.js";
import { ToolError } from "../../protocol/errors.js";
import { readBytes, toModel, valueOf } from "./reply.js";
import type { Api, ApiRequest } from "./request.js";
import { joinPairs } from "./styles.js";

/** One call of a tool. */
export type Exchange = {
  readonly api: Api;
  readonly effect: Effect;
  readonly signal: AbortSignal;
  /** When the call times out, as `Date.now()` counts. */
  readonly deadline: number;
};

/**
 * A failure that may pass, or after which a write may have happened. Its message is safe to show. A `ToolError` says
 * that nothing changed, so it is thrown only where that is certain.
 */
export class ServerFault extends Error {}

const DEFAULT_RESPONSE_BYTES = 10 * 2 ** 20;
const MAX_REDIRECTS = 5;
const MAX_WAITS = 3;
const MAX_WORDS = 4000;
const NEVER_CONNECTED = /^(ECONNREFUSED|ConnectionRefused|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT)$/;

/** Sends a request, and gives the reply's value. */
export async function send(exchange: Exchange, first: ApiRequest): Promise<unknown> {
  let request = first;
  for (let redirects = 0, waits = 0; ;) {
    const response = await fetchOnce(exchange, request);
    const location = response.status >= 300 && response.status < 400 && response.headers.get("location");
    const wait = response.ok || waits === MAX_WAITS ? undefined : waitFor(exchange, response);
    if (!location && wait === undefined) return conclude(exchange, request, response);

    void response.body?.cancel().catch(() => {});
    if (!location) {
      waits++;
      await sleep(wait ?? 0, exchange.signal);
    } else if (exchange.effect === "write" && response.status === 303) {
      return seeOther(exchange, request, location);
    } else if (++redirects > MAX_REDIRECTS) {
      throw new ToolError(`The server redirected the request more than ${MAX_REDIRECTS} times.`);
    } else {
      request = redirected(exchange, request, response.status, location);
    }
  }
}

async function fetchOnce({ api, effect, signal }: Exchange, request: ApiRequest): Promise<Response> {
  const { method, headers, body } = request;
  try {
    return await (api.options.fetch ?? fetch)(request.url, { method, headers, body, signal, redirect: "manual" });
  } catch (cause) {
    const { code, cause: inner } = (cause ?? {}) as { code?: string; cause?: { code?: string } };
    if (!NEVER_CONNECTED.test(inner?.code ?? code ?? "")) throw new ServerFault("The connection was lost.", { cause });
    const message = "The server cannot be reached, so the request was not sent.";
    throw effect === "write" ? new ToolError(message, { cause }) : new ServerFault(message, { cause });
  }
}

async function conclude({ api, effect }: Exchange, { secrets }: ApiRequest, response: Response): Promise<unknown> {
  const { status, ok, headers } = response;
  const limit = api.options.maxResponseBytes ?? DEFAULT_RESPONSE_BYTES;
  const bytes = await readBytes(response, limit).catch((cause: unknown) => {
    // A refusal is one even without its words.
    if (ok) throw new ServerFault(`The server answered ${status}, and then the connection was lost.`, { cause });
  });
  const value = bytes && valueOf(bytes, headers.get("content-type") ?? "", secrets);
  if (ok && bytes) return value;
  if (ok) {
    const tooLarge = `reply is larger than the limit of ${limit} bytes`;
    if (effect === "read") throw new ToolError(`The ${tooLarge}. Ask for less at a time.`);
    return `The request succeeded with status ${status}, but its ${tooLarge}.`;
  }

  const shown = value === undefined ? "" : toModel(value);
  const words = typeof shown === "string" ? shown.trim().slice(0, MAX_WORDS).toWellFormed() : "";
  const delay = retryAfter(response);
  const advice = delay === undefined ? "" : ` It asks for a wait of ${Math.ceil(delay / 1000)} seconds.`;
  const message = `The server answered ${status}.${advice} ${words}`.trim();
  const isRefusal = status >= 400 ? status < 500 : effect === "read";
  throw isRefusal ? new ToolError(message) : new ServerFault(message);
}

/** How long a read should wait before it is sent again, if the server says so and there is time. */
function waitFor({ effect, deadline }: Exchange, response: Response): number | undefined {
  const delay = effect === "read" && response.status >= 400 ? retryAfter(response) : undefined;
  // No timer is longer than 2^31 milliseconds.
  return delay !== undefined && delay < Math.min(deadline - Date.now(), 2 ** 31) ? delay : undefined;
}

function retryAfter({ headers }: Response): number | undefined {
  const given = headers.get("retry-after") ?? "";
  const delay = /^\d+(\.\d+)?$/.test(given) ? Number(given) * 1000 : Date.parse(given) - Date.now();
  return Number.isNaN(delay) ? undefined : Math.max(0, delay);
}

function sleep(milliseconds: number, signal: AbortSignal): Promise<void> {
  // After an abort, the next `fetch` throws before it sends.
  return new Promise((resolve) => {
    const wake = (): void => {
      clearTimeout(timer);
      signal.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, signal.aborted ? 0 : milliseconds);
    signal.addEventListener("abort", wake);
  });
}

/** A 303 says that the write is done, so whatever becomes of fetching its result is no failure of the call. */
async function seeOther(exchange: Exchange, request: ApiRequest, location: string): Promise<unknown> {
  const reading: Exchange = { ...exchange, effect: "read" };
  try {
    return await send(reading, redirected(reading, request, 303, location));
  } catch {
    return `The request succeeded. Its result is at ${request.secrets.hide(location)}, which could not be read.`;
  }
}

function redirected({ api, effect }: Exchange, request: ApiRequest, status: number, location: string): ApiRequest {
  const isRepeat = status === 307 || status === 308;
  // After a 301 or 302, a write may be done or not. To follow with a GET, as browsers do, would report a success.
  if (effect !== "read" && !isRepeat && status !== 303)
    throw new ServerFault(`The server answered ${status}, a redirect that does not say whether it acted.`);
  const refuse = (where: string): never => {
    throw new ToolError(`The server redirected the request to ${where}, so it was not followed.`);
  };
  const url = URL.canParse(location, request.url) ? new URL(location, request.url) : refuse("an invalid address");
  if (!/^https?:$/.test(url.protocol) || url.username || url.password) refuse("an address that is not plain HTTP");
  const { "content-type": _type, ...headers } = request.headers;
  const asGet = status === 303 && request.method !== "HEAD";
  const next = asGet ? { ...request, method: "GET", body: undefined, headers } : request;

  if (url.origin === api.origin) {
    const missing = next.hostQuery.filter(([name]) => !url.searchParams.has(decodeURIComponent(name)));
    if (missing.length > 0) url.search = [url.search.slice(1), joinPairs(missing)].filter(Boolean).join("&");
    return { ...next, url: url.href };
  }
  if (next.body !== undefined || (effect !== "read" && !asGet)) refuse("another origin");
  // Servers often copy the query into the new address. The rest of it is left as it is, since it may be signed.
  const isHosts = (pair: string): boolean => next.hostQuery.some(([name]) => pair.startsWith(`${name}=`));
  const pairs = url.search.slice(1).split("&");
  url.search = pairs.filter((pair) => !isHosts(pair)).join("&");
  if (request.secrets.areIn(url.href)) refuse("another origin, with a credential in the address");
  // These stay off even if a later redirect leads back, since a stranger then chose the route.
  return { ...next, url: url.href, headers: headers.accept ? { accept: headers.accept } : {}, hostQuery: [] };
}
