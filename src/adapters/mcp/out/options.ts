import {
  actorFor,
  callQuietly,
  type Holding,
  type Inventory,
  type NoContext,
  requireInventory,
} from "../../../core.js";
import type { Approver } from "../../../protocol/approval.js";
import type { Awaitable } from "../../../protocol/awaitable.js";
import type { Listener } from "../../../protocol/events.js";
import { checkOptionNames } from "../../../protocol/check-options.js";
import type { AuthInfo, ServerSdk } from "../peer-types.js";

/** The values, or a function that makes them for each request from its verified auth. */
type ContextSource<Context> = Holding<Context> | ((auth: AuthInfo | undefined) => Awaitable<Holding<Context>>);

type Settings = {
  /** What the server calls itself. */
  name?: string;
  version?: string;
  /** What the client is told about using the server. */
  instructions?: string;
  /** Lists deferred tools too, for a client that has a tool search of its own. */
  listDeferred?: boolean;
  /** Decides approvals on the server, in place of asking the client's user. */
  approver?: Approver;
  /** The names of the untrusted tools whose results the client's model may have read, for the toolbox's policy. */
  untrusted?: readonly string[];
  onEvent?: Listener;
  /** Gets the errors that calls throw to your application, which no client sees. The default is `console.error`. */
  onError?: (error: unknown) => void;
};

export type McpServerOptions<Context = NoContext> = Settings &
  (NoContext extends Context ? { context?: ContextSource<Context> } : { context: ContextSource<Context> });

/** The last parameter of a function that serves a toolbox, optional where its tools need nothing. */
export type ServerArguments<Context, Extra = unknown> = NoContext extends Context
  ? [options?: McpServerOptions<NoInfer<Context>> & Extra]
  : [options: McpServerOptions<NoInfer<Context>> & Extra];

/** A toolbox and how to serve it, once the compiler has checked the context. */
export type Service = {
  readonly sdk: ServerSdk;
  readonly inventory: Inventory;
  readonly options: Settings & { context?: object };
};

const NAMES = [
  "context",
  "name",
  "version",
  "instructions",
  "listDeferred",
  "approver",
  "untrusted",
  "onEvent",
  "onError",
];

export function serviceOf(
  taker: string,
  sdk: ServerSdk,
  box: unknown,
  options: object = {},
  more: readonly string[] = [],
): Service {
  const inventory = requireInventory(box, taker);
  checkOptionNames(taker, options, [...NAMES, ...more]);
  return { sdk, inventory, options };
}

export async function contextFor({ options }: Service, auth: AuthInfo | undefined): Promise<object | undefined> {
  const { context } = options;
  return typeof context === "function" ? context(auth) : context;
}

/** Who is calling, for what only they may continue. It outlasts a token's refresh wherever the user can be told. */
export function callerOf({ inventory }: Service, auth: AuthInfo | undefined, context: object | undefined): string {
  const actor = typeof inventory.actor === "function" ? actorFor(inventory, undefined, context, "A caller") : undefined;
  return JSON.stringify([auth?.clientId, actor ?? auth?.extra?.sub ?? auth?.token]);
}

export function report({ options }: Service, error: unknown): void {
  callQuietly(options.onError ?? console.error, error);
}
