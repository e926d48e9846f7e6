// What both handlers do before and after their own work: routing, the origin check, and turning errors into responses.
import { FUNCTION, type Rules, wholeNumber } from "../../protocol/check-options.js";

/** Mount it wherever a server takes a function from a `Request` to a `Response`. */
export type Handler = (request: Request) => Promise<Response>;

export type HandlerOptions = {
  /** Where the handler is mounted, as its requests' URLs show it. */
  path?: string;
  /** Other sites whose pages may call the handler, such as `https://app.example.com`. */
  origins?: readonly string[];
  /** A larger request gets a 413. The default is 4,000,000. */
  maxBodyBytes?: number;
  /** Hears each unexpected error, whose text the browser never gets. The default is `console.error`. */
  onError?: (error: unknown) => void;
};

const isOrigin = (value: unknown): boolean =>
  typeof value === "string" && URL.canParse(value) && new URL(value).origin === value;

export const HANDLER_RULES: Rules = {
  path: [(value) => typeof value === "string" && /^\/[^?#]*$/.test(value), 'a path that starts with "/"'],
  origins: [
    (value) => Array.isArray(value) && value.every(isOrigin),
    'a list of origins with no path or final slash, such as ["https://app.example.com"]',
  ],
  maxBodyBytes: wholeNumber(1),
  onError: FUNCTION,
};

/** A request that cannot be served. Its message goes to the client. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** By method and path below the handler's own, as in `"POST /:id/stop"`. A route gets the decoded `:id`. */
export type Routes = Record<`${"GET" | "POST"} /${string}`, (request: Request, id: string) => Promise<Response>>;

export const UNEXPECTED = "Something went wrong on the server. Try again.";

export function handlerOf(routes: Routes, options: HandlerOptions & { path: string }): Handler {
  const { origins = [], onError = console.error } = options;
  const base = options.path.replace(/\/$/, "");
  const table = Object.entries(routes).map(([name, serve]) => {
    const [method, path] = name.split(" ") as [string, string];
    return { method, serve, pattern: new RegExp(`^${path.replace(":id", "([^/]+)").replace(/\/$/, "")}/?$`) };
  });

  async function route(request: Request): Promise<Response> {
    const { pathname } = new URL(request.url);
    const below = pathname.slice(base.length);
    const matches = pathname.startsWith(base) ? table.filter(({ pattern }) => pattern.test(below)) : [];
    if (matches.length === 0)
      throw new Refusal(404, `There is no such route. This handler's "path" is ${base || "/"}.`);
    if (request.method === "OPTIONS") return preflight(request);
    const match = matches.find(({ method }) => method === request.method);
    if (!match) {
      const allow = matches.map(({ method }) => method).join(", ");
      return errorResponse(405, `This route takes only ${allow}.`, { allow });
    }
    if (request.method === "POST") checkOrigin(request, origins);
    return match.serve(request, decoded(match.pattern.exec(below)?.[1] ?? ""));
  }

  return async (request) => {
    const response = await route(request).catch((thrown: unknown) => {
      if (thrown instanceof Refusal) return errorResponse(thrown.status, thrown.message);
      onError(thrown);
      return errorResponse(500, UNEXPECTED);
    });
    response.headers.set("cache-control", "no-store, no-transform");
    response.headers.set("x-content-type-options", "nosniff");
    const origin = request.headers.get("origin");
    if (origin !== null && origins.includes(origin)) {
      response.headers.set("access-control-allow-origin", origin);
      response.headers.set("access-control-allow-credentials", "true");
    }
    return response;
  };
}

/** Plain text, because `useChat` takes the whole body for its error's message. */
function errorResponse(status: number, message: string, headers?: Record<string, string>): Response {
  return new Response(message, { status, headers: { ...headers, "content-type": "text/plain; charset=utf-8" } });
}

/** A browser goes on only if the response also names its origin, which `handlerOf` adds for those in `origins`. */
function preflight({ headers }: Request): Response {
  const asked = headers.get("access-control-request-headers") ?? "";
  return new Response(null, { status: 204, headers: { "access-control-allow-headers": asked } });
}

/** Any page can make a browser send a POST with the user's cookies. The browser then says which page it was. */
function checkOrigin({ headers, url }: Request, origins: readonly string[]): void {
  const origin = headers.get("origin");
  const { protocol, host: hostInUrl } = new URL(url);
  // Next.js puts "localhost" in the URL whatever the browser asked for, and a proxy may have taken off the TLS.
  const host = headers.get("host") ?? hostInUrl;
  if (origin === null || [`${protocol}//${host}`, `https://${host}`, ...origins].includes(origin)) return;
  throw new Refusal(403, `This handler takes no requests from that origin. If the site is yours, add it to "origins".`);
}

function decoded(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    throw new Refusal(400, "The id in the path is not properly percent-encoded.");
  }
}
