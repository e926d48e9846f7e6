import type { Values } from "../../core.js";
import { SetupError, ToolError } from "../../protocol/errors.js";
import { isRecord } from "../../protocol/json.js";
import { type Content, fieldsOf, hasStyle, writeBody } from "./body.js";
import { recordOf } from "./document.js";
import { PLACEHOLDER } from "./endpoint.js";
import type { Options } from "./options.js";
import { HEADER_NAME, type Plan, type Slot } from "./plan.js";
import { isCredential, Secrets } from "./secrets.js";
import { joinPairs, type Pair, pairsInStyle, percentEncode, rootOf } from "./styles.js";
import { textInStyle, textOfValue, verbatim } from "./styles.js";

/** What all the tools of one document share. */
export type Api = {
  readonly options: Options;
  /** Without a slash at its end. */
  readonly baseUrl: string;
  readonly origin: string;
  /** The names that the document's security schemes give, in lower case. */
  readonly apiKeys: ReadonlySet<string>;
};

/** What the host adds to one request. Names and values are not yet escaped. */
export type HostParts = {
  readonly headers: readonly Pair[];
  readonly query: readonly Pair[];
  readonly bound: ReadonlyMap<string, unknown>;
  readonly idempotencyKey: string | undefined;
};

export type ApiRequest = {
  readonly method: string;
  readonly url: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: Content["data"] | undefined;
  /** The host's part of the query, which a redirect within the origin keeps. */
  readonly hostQuery: readonly Pair[];
  readonly secrets: Secrets;
};

const HEADER_VALUE = /^[ -~\u00a0-\u00ff]*$/;
/** A URL reads these as a step to another route. */
const NO_SEGMENT = /^(\.|%2e){0,2}$/i;

export async function hostPartsOf({ options }: Api, plan: Plan, injected: Values, key?: string): Promise<HostParts> {
  const { headers: forHeaders = {}, query: forQuery = {} } = options;
  // A token that was read from a file often ends in a line break.
  const headers = pairsOf("headers", typeof forHeaders === "function" ? await forHeaders(injected) : forHeaders).map(
    ([name, value]): Pair => [name.toLowerCase(), value.trim()],
  );
  const [illegal] = headers.find(([name, value]) => !HEADER_NAME.test(name) || !HEADER_VALUE.test(value)) ?? [];
  if (illegal !== undefined) throw new SetupError(`"headers" gave "${illegal}" a character that HTTP does not allow.`);

  const bound = new Map<string, unknown>();
  for (const name of new Set([...plan.bound.map((slot) => slot.key), ...plan.boundFields])) {
    const value = asData(await options.bind?.[name]?.(injected));
    // Without its tenant, the request might reach everyone's data.
    if (value == null || value === "") throw new SetupError(`bind.${name} gave no value.`);
    bound.set(name, value);
  }
  const query = pairsOf("query", typeof forQuery === "function" ? await forQuery(injected) : forQuery);
  return { headers, query, bound, idempotencyKey: key };
}

function pairsOf(option: "headers" | "query", fields: unknown): Pair[] {
  if (!isRecord(fields) || Symbol.iterator in fields) throw new SetupError(`"${option}" must give a plain object.`);
  const given = Object.entries(fields).filter(([, value]) => value != null);
  return given.map(([name, value]) => [name, textOfValue(asData(value))]);
}

/** A host's value may be a `Date` or a database's id, which has no members to write out, or a `bigint`. */
function asData(value: unknown): unknown {
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  const { toJSON } = Object(value) as { toJSON?: unknown };
  return typeof toJSON === "function" ? toJSON.call(value) : value;
}

/** Throws a `ToolError` for a value that cannot be written in its place. */
export function buildRequest(api: Api, plan: Plan, input: Values, host: HostParts): ApiRequest {
  const inPath = new Map<string, string>();
  const headers = new Map<string, string>(plan.accept ? [["accept", plan.accept]] : []);
  const models = { query: [] as Pair[], cookie: [] as Pair[] };
  const bound = { query: [] as Pair[], cookie: [] as Pair[] };
  const put = (slot: Slot, value: unknown, pairs: typeof models): void => {
    const { name, place } = slot;
    if (place === "path") inPath.set(name, textInStyle(name, value, slot, percentEncode));
    else if (place === "header") headers.set(name.toLowerCase(), headerText(slot, value));
    else pairs[place].push(...pairsInStyle(name, value, slot));
  };
  for (const slot of plan.fromModel) {
    const value = Object.hasOwn(input, slot.key) ? input[slot.key] : undefined;
    if (value == null) continue;
    if (slot.explode && slot.style !== "deepObject" && slot.style !== "json" && slot.place in models) {
      const others = plan.fromModel.filter((other) => other !== slot && other.place === slot.place);
      refuseKeys(slot.key, value, new Set([...plan.reserved, ...others.map(({ name }) => rootOf(name))]));
    }
    put(slot, value, models);
  }
  for (const slot of plan.bound) put(slot, host.bound.get(slot.key), bound);

  const content = contentOf(plan, input.body, host);
  if (content) headers.set("content-type", content.mediaType);
  if (plan.idempotencyHeader && host.idempotencyKey)
    headers.set(plan.idempotencyHeader.toLowerCase(), encodeURI(host.idempotencyKey));
  // The body's own type stands, since it may hold the boundary of its parts.
  for (const [name, value] of host.headers) if (name !== "content-type" || !content) headers.set(name, value);
  if (models.cookie.length + bound.cookie.length > 0) {
    const given = (headers.get("cookie") ?? "").matchAll(/([^;=\s]+)=([^;]*)/g);
    const hostCookies = Array.from(given, ([, name = "", value = ""]): Pair => [name, value]);
    headers.set("cookie", joinPairs(hostWins(models.cookie, [...bound.cookie, ...hostCookies]), "; "));
  }

  const hostQuery = host.query.map(([name, value]): Pair => [percentEncode(name), percentEncode(value)]);
  const pairs = hostWins(models.query, [...bound.query, ...hostQuery]);
  const query = [fill(plan.fixedQuery, inPath), joinPairs(pairs)].filter(Boolean);
  const boundSecrets = Array.from(host.bound, ([name, value]): Pair => [name, textOfValue(value)]).filter(([name]) =>
    isCredential(name, api.apiKeys),
  );
  return {
    method: plan.method,
    url: `${api.baseUrl}/${fillPath(plan.segments, inPath)}${query.length > 0 ? `?${query.join("&")}` : ""}`,
    headers: Object.fromEntries(headers),
    body: content?.data,
    hostQuery,
    secrets: new Secrets([...host.headers, ...host.query, ...boundSecrets], api.apiKeys),
  };
}

function fill(template: string, values: ReadonlyMap<string, string>): string {
  if (!template.includes("{")) return template;
  return template.replaceAll(PLACEHOLDER, (_whole, name: string) => values.get(name) ?? "");
}

function fillPath(segments: readonly string[], values: ReadonlyMap<string, string>): string {
  const filled = segments.map((segment) => {
    const text = fill(segment, values);
    if (text !== segment && NO_SEGMENT.test(text)) throw new ToolError(`${segment} cannot be empty, "." or "..".`);
    return text;
  });
  return filled.join("/");
}

function headerText(slot: Slot, value: unknown): string {
  const text = textInStyle(slot.name, value, slot, verbatim);
  if (HEADER_VALUE.test(text)) return text;
  throw new ToolError(`"${slot.key}" is sent as a header, so it can hold only printable Latin characters.`);
}

/** Drops each of the model's pairs that has a name of the host's, or a name nested in one, as `org[id]` is in `org`. */
function hostWins(models: readonly Pair[], hosts: readonly Pair[]): Pair[] {
  const nesting = ([name]: Pair): string => `${name}%5B`.toLowerCase();
  return [...models.filter((pair) => !hosts.some((own) => nesting(pair).startsWith(nesting(own)))), ...hosts];
}

function contentOf(
  { body, boundFields, reserved, isBodyRequired }: Plan,
  value: unknown,
  host: HostParts,
): Content | undefined {
  if (!body || (value === undefined && !isBodyRequired && boundFields.length === 0)) return undefined;
  if (isRecord(value)) {
    const declared = fieldsOf(body.schema).map(([name]) => name);
    refuseKeys("body", value, reserved, declared);
    for (const [name, field] of body.kind === "json" ? [] : Object.entries(value)) {
      const encoding = recordOf(body.encoding[name]);
      if (hasStyle(encoding) && encoding.style !== "deepObject") refuseKeys(name, field, reserved);
    }
  }
  if (boundFields.length === 0 || (value != null && !isRecord(value))) return writeBody(body, value);
  return writeBody(body, { ...value, ...Object.fromEntries(boundFields.map((name) => [name, host.bound.get(name)])) });
}

/** For an object whose keys are sent beside the host's own names. */
function refuseKeys(where: string, value: unknown, taken: ReadonlySet<string>, declared: readonly string[] = []): void {
  const key = Object.keys(recordOf(value)).find((each) => taken.has(rootOf(each)) && !declared.includes(each));
  if (key !== undefined) throw new ToolError(`"${where}" cannot have the key ${JSON.stringify(key)}. Leave it out.`);
}
