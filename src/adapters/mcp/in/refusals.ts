/** What the client's errors may carry, from the protocol, HTTP, OAuth or the network. */
type Failure = { name?: string; message?: string; code?: unknown; status?: number; syscall?: string; cause?: unknown };

/** The protocol's errors for a request that cannot start. Those for bad arguments are the model's to mend, so they are not here. */
const PROTOCOL_REFUSALS: unknown[] = [
  -32700, // The request is not JSON.
  -32020, // Its headers and body disagree.
  -32021, // The client lacks a capability.
  -32022, // The revision is not supported.
  -32042, // The user must first visit a page.
];
/** Statuses after which the tool may have run: a redirect to its result, and a proxy's timeouts and conflicts. */
const UNCLEAR_STATUSES = [303, 408, 409, 424, 499];
const AUTH_ERRORS = /^(Unauthorized|InsufficientScope|OAuth)Error$/;
/** The client puts this on whatever an `authProvider` throws. */
const FROM_AUTH_PROVIDER = Symbol.for("mcp.authSeamEscape");
/** Looking the name up, connecting and checking the certificate all come before the request is sent. */
const NO_CONNECTION =
  /^(ENOTFOUND|EAI_\w+|ECONNREFUSED|ConnectionRefused|UND_ERR_CONNECT_TIMEOUT|NOT_CONNECTED|ERR_SSL_WRONG_VERSION_NUMBER)$|CERT|^UNABLE_TO_VERIFY/;
/** These errors may come before the request is sent, but can also break an open connection. */
const NO_ROUTE = /^(EHOSTUNREACH|ENETUNREACH|ETIMEDOUT)$/;

/** Why a request never reached its tool, as words that follow "The MCP server". Undefined if it may have. */
export function refusalOf(thrown: unknown): string | undefined {
  const failure = (thrown ?? {}) as Failure;
  const status = statusOf(failure);
  if (status >= 300 && status < 500 && !UNCLEAR_STATUSES.includes(status))
    return `refused the request with status ${status}`;
  if (AUTH_ERRORS.test(failure.name ?? "") || FROM_AUTH_PROVIDER in Object(failure)) return "needs a new authorization";
  if (PROTOCOL_REFUSALS.includes(failure.code)) return `refused the request (${failure.message})`;
  return [failure, failure.cause].some(isUnreachable) ? "cannot be reached" : undefined;
}

/** The status of an HTTP error, or NaN. The older SSE transport gives it only in its message. */
export function statusOf(thrown: unknown): number {
  const { status, message = "" } = (thrown ?? {}) as Failure;
  return status ?? Number(/^Error POSTing to endpoint \(HTTP (\d+)\)/.exec(message)?.[1]);
}

function isUnreachable(failure: unknown): boolean {
  if (failure instanceof AggregateError) return failure.errors.length > 0 && failure.errors.every(isUnreachable);
  const { code, syscall } = (failure ?? {}) as Failure;
  return NO_CONNECTION.test(String(code)) || (NO_ROUTE.test(String(code)) && syscall === "connect");
}
