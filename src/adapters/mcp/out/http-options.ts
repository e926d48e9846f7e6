import type { Awaitable } from "../../../protocol/awaitable.js";
import { SetupError } from "../../../protocol/errors.js";
import { isLoopback } from "../../http-guard.js";
import type { AuthInfo } from "../peer-types.js";

export type HttpOptions = {
  /** The default is any free port. */
  port?: number;
  /** The default is 127.0.0.1. Any address but loopback needs `token` or `verify`. */
  host?: string;
  /** The one bearer token that every request must carry. */
  token?: string;
  /** Says whose a bearer token is. To refuse it, return nothing or throw. `context` receives the answer. */
  verify?: (token: string) => Awaitable<AuthInfo | undefined>;
  /** Where a client that is refused finds out how to get a token. */
  resourceMetadataUrl?: string;
  /** Names other than loopback's that the server answers to, without a port. */
  allowedHosts?: readonly string[];
  /** Sites whose pages may call the server, such as `https://app.example.com`. */
  allowedOrigins?: readonly string[];
} & Partial<HttpLimits>;

type HttpLimits = {
  /** The default is 5 MiB. */
  maxBodyBytes: number;
  /** The default is 1,024. */
  maxConnections: number;
  /** Milliseconds that a connection may take to send a request. The default is 30,000. */
  idleTimeout: number;
  /** Sessions of 2025 clients. The one unused for longest makes room. The default is 1,000. */
  maxSessions: number;
  /** Milliseconds that an unused session is kept. The default is a day. */
  sessionTimeout: number;
};

export type HttpSettings = HttpOptions & HttpLimits & { port: number; host: string };

const LIMITS: HttpLimits = {
  maxBodyBytes: 5 * 1024 * 1024,
  maxConnections: 1024,
  idleTimeout: 30_000,
  maxSessions: 1000,
  sessionTimeout: 24 * 60 * 60 * 1000,
};

const ACCESS = ["port", "host", "token", "verify", "resourceMetadataUrl", "allowedHosts", "allowedOrigins"];
export const HTTP_OPTIONS: readonly string[] = [...ACCESS, ...Object.keys(LIMITS)];

export function httpSettings(options: HttpOptions): HttpSettings {
  const {
    port = 0,
    host = "127.0.0.1",
    token,
    verify,
    resourceMetadataUrl,
    allowedHosts = [],
    allowedOrigins = [],
  } = options;
  const need = (holds: unknown, option: string, expected: string): void => {
    if (!holds) throw new SetupError(`The option "${option}" must be ${expected}.`);
  };
  need(Number.isInteger(port) && port >= 0 && port <= 65_535, "port", "a whole number from 0 to 65535");
  // An environment variable that is not set must not open the server.
  need(
    !("token" in options) || (typeof token === "string" && /^[!-~]+$/.test(token)),
    "token",
    "non-empty ASCII text with no spaces",
  );
  need(!("verify" in options) || typeof verify === "function", "verify", "a function of a token");
  need(!token || !verify, "token", 'left out when "verify" is given');
  need(resourceMetadataUrl === undefined || URL.canParse(resourceMetadataUrl), "resourceMetadataUrl", "a URL");
  const isName = (name: string): boolean => /^(\[[0-9a-f:.]+\]|[\w.-]+)$/i.test(name);
  need(
    Array.isArray(allowedHosts) && allowedHosts.every(isName),
    "allowedHosts",
    'a list of names with no port, such as ["tools.example.com"]',
  );
  const isOrigin = (origin: string): boolean => /^[a-z-]+:\/\/[^/\s]+$/.test(origin);
  need(
    Array.isArray(allowedOrigins) && allowedOrigins.every(isOrigin),
    "allowedOrigins",
    'a list such as ["https://app.example.com"]',
  );
  if (!isLoopback(host) && !token && !verify) {
    throw new SetupError(
      `Serving on "${host}" would let anyone who can reach it run these tools. Give a "token" or a "verify" function, or leave "host" out.`,
    );
  }
  const limits = { ...LIMITS };
  for (const name of Object.keys(LIMITS) as (keyof HttpLimits)[]) {
    limits[name] = options[name] ?? LIMITS[name];
    need(
      Number.isInteger(limits[name]) && limits[name] > 0 && limits[name] < 2 ** 31,
      name,
      "a whole number from 1 to 2147483647",
    );
  }
  return { ...options, ...limits, port, host };
}
