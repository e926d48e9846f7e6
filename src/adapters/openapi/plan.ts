import { type Body, bodyOf, fieldsOf } from "./body.js";
import { type Document, flagOf, Unusable } from "./document.js";
import { apiKeysOf, type Endpoint, endpointOf, type Parameter } from "./endpoint.js";
import { isConcrete, isJson } from "./media-types.js";
import type { Operation } from "./operations.js";
import type { Options } from "./options.js";
import { rootOf } from "./styles.js";

/** A parameter, and the name that its value has in the tool's input or in `bind`. */
export type Slot = Parameter & { readonly key: string };

/** Who fills in each part of an operation's request. */
export type Plan = {
  readonly method: string;
  readonly path: string;
  /** The path's segments, and the query that some documents put in a path. Both may hold placeholders. */
  readonly segments: readonly string[];
  readonly fixedQuery: string;
  readonly endpoint: Endpoint;
  readonly accept: string | undefined;
  readonly fromModel: readonly Slot[];
  readonly bound: readonly Slot[];
  readonly body: Body | undefined;
  readonly isBodyRequired: boolean;
  readonly boundFields: readonly string[];
  readonly idempotencyHeader: string | undefined;
  /** The names that belong to the host, as `rootOf` gives them. No key that the model makes up may be one. */
  readonly reserved: ReadonlySet<string>;
};

/** The specification says to ignore the first three as parameters. The rest steer the connection or the route. */
const NOT_THE_MODELS =
  /^(accept|content-type|authorization|cookie|host|content-length|(accept|transfer)-encoding|connection|keep-alive|upgrade|expect|te|proxy-.*|x-(http-)?method(-override)?)$/i;
const IDEMPOTENCY = /^(x-)?idempotency[-_]key$/i;
export const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;

export function planOf(document: Document, operation: Operation, options: Options): Plan {
  const { method, path } = operation.about;
  if (method === "TRACE") throw new Unusable('fetch cannot send TRACE. Leave it out with "include".');
  const endpoint = endpointOf(document, operation);
  const body = sendableBody(document, method, endpoint);
  const binds = Object.keys(options.bind ?? {});
  const hosts = [...apiKeysOf(document), ...fixed("header", options.headers), ...fixed("query", options.query)];

  const fromModel: Parameter[] = [];
  const bound: Slot[] = [];
  let idempotencyHeader: string | undefined;
  for (const parameter of endpoint.parameters) {
    const { name, place } = parameter;
    const isHeader = place === "header";
    if (isHeader && !HEADER_NAME.test(name))
      throw new Unusable(`Its header "${name}" has a name that HTTP does not allow. Correct it in the document.`);
    const isNamed = (other: string): boolean => other === name || (isHeader && rootOf(other) === rootOf(name));
    const key = binds.find((each) => each === `${place}_${name}`) ?? binds.find(isNamed);
    const isHosts = hosts.some((each) => each.place === place && isNamed(each.name));
    if (key !== undefined) bound.push({ ...parameter, key });
    else if (isHeader && IDEMPOTENCY.test(name)) idempotencyHeader = name;
    else if (!isHosts && !(isHeader && NOT_THE_MODELS.test(name))) fromModel.push(parameter);
  }

  const fields = new Set(body ? fieldsOf(body.schema).map(([name]) => name) : []);
  // A fragment only tells apart the operations of one path, and is never sent.
  const [route = "", fixedQuery = ""] = path.replaceAll(/^\/|#.*/gs, "").split(/\?(.*)/s);
  const hostNames = [...bound, ...hosts.filter(({ place }) => place !== "header")].map(({ name }) => name);
  return {
    method,
    path,
    segments: route.split("/"),
    fixedQuery,
    endpoint,
    accept: acceptOf(endpoint),
    fromModel: withKeys(fromModel, body ? ["body"] : []),
    bound,
    body,
    isBodyRequired: flagOf(endpoint.requestBody?.required) === true,
    boundFields: binds.filter((name) => fields.has(name)),
    idempotencyHeader,
    // Many frameworks let a field named _method replace the request's method.
    reserved: new Set([...binds, ...hostNames, ...new URLSearchParams(fixedQuery).keys(), "_method"].map(rootOf)),
  };
}

/** Names that are known before any call, so that the model need not be asked for them. */
function fixed(place: string, fields: Options["headers"]): { name: string; place: string }[] {
  const given = Object.entries(typeof fields === "object" ? fields : {}).filter(([, value]) => value !== undefined);
  return given.map(([name]) => ({ name, place }));
}

function sendableBody(document: Document, method: string, { requestBody }: Endpoint): Body | undefined {
  if (!requestBody) return undefined;
  if (method !== "GET" && method !== "HEAD") return bodyOf(document, requestBody);
  if (flagOf(requestBody.required) !== true) return undefined;
  throw new Unusable(
    `It needs a body, and fetch cannot send one with ${method}. Use a POST form of it, if there is one.`,
  );
}

/** A name that two parameters share gets each one's place in front. */
function withKeys(parameters: readonly Parameter[], others: readonly string[]): Slot[] {
  const names = [...others, ...parameters.map(({ name }) => name)];
  const taken = new Set(names);
  return parameters.map((parameter) => {
    let key = parameter.name;
    if (names.indexOf(key) !== names.lastIndexOf(key)) while (taken.has(key)) key = `${parameter.place}_${key}`;
    taken.add(key);
    return { ...parameter, key };
  });
}

function acceptOf({ replies }: Endpoint): string | undefined {
  const offered = [...new Set(replies.flatMap((content) => Object.keys(content)))].filter(isConcrete);
  return (
    offered.find((type) => type === "application/json") ?? offered.find(isJson) ?? (offered.join(", ") || undefined)
  );
}
