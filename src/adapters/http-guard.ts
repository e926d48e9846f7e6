import { sha256 } from "@noble/hashes/sha2.js";

/** Whether a name or an address can only mean this machine. */
export function isLoopback(host: string): boolean {
  return /^(localhost|::1|\[::1\]|127(\.\d{1,3}){3})$/i.test(host);
}

export type Audience = {
  /** The address that the server listens on. */
  host: string;
  /** Other names that it answers to, without a port. */
  allowedHosts?: readonly string[] | undefined;
  /** Other sites whose pages may call it, such as `https://app.example.com`. */
  allowedOrigins?: readonly string[] | undefined;
};

/**
 * Why a request must get a 403, if it must. Any web page can make a browser call a local port, or rebind its own name
 * to one: the first shows in `Origin` and the second in `Host`.
 */
export function refusalOf(headers: { host?: string; origin?: string }, audience: Audience): string | undefined {
  const { host = "", origin } = headers;
  const name = /^(\[[0-9a-f:.]+\]|[\w.-]+)(:\d{1,5})?$/i.exec(host)?.[1]?.toLowerCase();
  const { allowedHosts, allowedOrigins } = audience;
  const isKnown = name !== undefined && (isLoopback(name) || allowedHosts?.some((each) => each.toLowerCase() === name));
  // Off loopback a server has names that it cannot know, and a token that a rebinding page lacks.
  const takesAnyName = !allowedHosts && !isLoopback(audience.host);
  if (!isKnown && !takesAnyName) return "This server does not answer to that Host.";
  if (origin === undefined || allowedOrigins?.includes(origin)) return undefined;
  const isOwnPage = isKnown && (origin === `http://${host}` || origin === `https://${host}`);
  return isOwnPage ? undefined : "This server takes no requests from that Origin.";
}

/** The token of an `Authorization` header. */
export function bearerTokenOf(authorization: string | undefined): string | undefined {
  return /^Bearer +(\S+)$/i.exec(authorization ?? "")?.[1];
}

/** Compares digests, so that the time taken says nothing about the secret. */
export function isSameToken(given: string, expected: string): boolean {
  const digestOf = (text: string): string => sha256(new TextEncoder().encode(text)).join();
  return digestOf(given) === digestOf(expected);
}
