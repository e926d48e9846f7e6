import type { InjectedValues, Injections, NoContext, ToolOptions } from "../../core.js";
import { ANY, checkOptions, FUNCTION, type Rule, TEXT } from "../../protocol/check-options.js";
import { SetupError } from "../../protocol/errors.js";
import { isRecord } from "../../protocol/json.js";

/** One operation of a document, as `include` and `override` see it. */
export type OpenApiOperation = {
  /** The name of its tool, without the prefix. */
  readonly name: string;
  readonly operationId: string | undefined;
  /** In capitals, as `"GET"`. */
  readonly method: string;
  /** As the document writes it, such as `/pets/{id}`. */
  readonly path: string;
  readonly tags: readonly string[];
  readonly deprecated: boolean;
};

type Fields = { readonly [name: string]: string | number | boolean | undefined };
type FieldsFrom<Injected> = Fields | ((injected: Injected) => Fields | Promise<Fields>);
type Overlay<Injected> = ToolOptions<Record<string, unknown>, unknown, Injected, Injected>;

export type OpenApiToolsOptions<Inject extends Injections = NoContext> = {
  /** Where requests go. It replaces the document's servers and base path. */
  baseUrl: string | URL;
  /** The context that `headers`, `query` and `bind` receive. */
  inject?: Inject;
  /** Sent with every request to the origin of `baseUrl`. Credentials among them are hidden in results. */
  headers?: FieldsFrom<NoInfer<InjectedValues<Inject>>>;
  /** As `headers`, for the query string. */
  query?: FieldsFrom<NoInfer<InjectedValues<Inject>>>;
  /** Parameters and top-level body fields that your application fills in. The model never sees them. */
  bind?: { readonly [name: string]: (injected: NoInfer<InjectedValues<Inject>>) => unknown };
  /** Chooses the operations that become tools. The default is all of them. */
  include?: (operation: OpenApiOperation) => boolean;
  /** Options for one tool. They win over the rest. */
  override?: (
    operation: OpenApiOperation,
  ) => (Overlay<NoInfer<InjectedValues<Inject>>> & { description?: string }) | undefined;
  /** Hears of each operation that cannot become a tool. The default is `console.warn`. */
  onSkip?: (skipped: { name: string; reason: string }) => void;
  /** Goes, as it is, in front of every name. */
  prefix?: string;
  approval?: Overlay<NoInfer<InjectedValues<Inject>>>["approval"];
  /** Milliseconds for a call, with its redirects and waits. The default is 120,000. */
  timeout?: number;
  /** The largest reply that is read. The default is 10 MiB. */
  maxResponseBytes?: number;
  /** Gives the text or object of another file that a `$ref` names. The name is relative to the document. */
  load?: (ref: string) => string | object | Promise<string | object>;
  /** Sends the requests, in place of the global `fetch`. It must honour `redirect: "manual"`. */
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
};

/** The options once the compiler has checked them against `inject`. */
export type Options = OpenApiToolsOptions<Injections>;

const isFunction = (value: unknown): boolean => typeof value === "function";
const isPlain = (value: unknown): value is object => isRecord(value) && !(Symbol.iterator in value);
const FIELDS: Rule = [(value) => isPlain(value) || isFunction(value), "a plain object, or a function that returns one"];
const POSITIVE: Rule = [(value) => typeof value === "number" && value > 0, "a positive number"];

const RULES: Record<keyof Options, Rule> = {
  baseUrl: [(value) => typeof value === "string" || value instanceof URL, "a string or a URL"],
  inject: [isPlain, "an object of keys, such as { token: fromContext<string>() }"],
  headers: FIELDS,
  query: FIELDS,
  bind: [
    (value) => isPlain(value) && Object.values(value).every(isFunction),
    "an object of functions, such as { org: ({ tenant }) => tenant }",
  ],
  include: FUNCTION,
  override: FUNCTION,
  onSkip: FUNCTION,
  prefix: TEXT,
  // The tool that it is given to checks it.
  approval: ANY,
  timeout: POSITIVE,
  maxResponseBytes: POSITIVE,
  load: FUNCTION,
  fetch: FUNCTION,
};

export function checkOpenApiOptions(options: Options | undefined): void {
  checkOptions("openApiTools()", options ?? {}, RULES);
  if (options?.baseUrl === undefined) {
    throw new SetupError(
      'openApiTools() needs "baseUrl", such as "https://api.example.com/v2". It never uses the document\'s own servers, so that a document cannot choose where your credentials go.',
    );
  }
  // The address is not quoted, since it may hold a password.
  const url = URL.canParse(options.baseUrl) ? new URL(options.baseUrl) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || /[{}]/.test(String(options.baseUrl)))
    throw new SetupError('The base URL must be a whole address, such as "https://api.example.com/v2".');
  if (url.username || url.password || url.search || url.hash)
    throw new SetupError("The base URL cannot hold a password, a query or a fragment. Pass headers or a query apart.");
}
