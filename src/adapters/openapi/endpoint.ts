import { type Document, flagOf, listOf, recordOf, textOf, Unusable } from "./document.js";
import type { Operation } from "./operations.js";
import type { Node } from "./parse.js";
import { isJson } from "./media-types.js";
import { swaggerAsOpenApi } from "./swagger.js";

export type Place = "path" | "query" | "header" | "cookie";

/** How a value is written as text. `json` is for a parameter that gives `content` in place of a style. */
export type Style = { readonly style: string; readonly explode: boolean; readonly allowReserved: boolean };

export type Parameter = Style & {
  readonly name: string;
  readonly place: Place;
  readonly required: boolean;
  readonly description: string;
  readonly schema: unknown;
};

/** What an operation takes and gives, in the same terms for every version of the specification. */
export type Endpoint = {
  readonly parameters: readonly Parameter[];
  readonly requestBody: Node | undefined;
  /** The media types of each successful reply, with their schemas. */
  readonly replies: readonly Node[];
};

/** The styles that each place allows, with its default first. */
const STYLES: Record<Place, readonly string[]> = {
  path: ["simple", "label", "matrix"],
  query: ["form", "spaceDelimited", "pipeDelimited", "tabDelimited", "deepObject"],
  header: ["simple"],
  cookie: ["form"],
};

export const PLACEHOLDER = /\{([^{}]+)\}/g;

export function endpointOf(document: Document, { about, node, pathItem }: Operation): Endpoint {
  if ([pathItem, node].some(({ parameters }) => !Array.isArray(parameters) && Object.keys(parameters ?? {}).length > 0))
    throw new Unusable('Its "parameters" is not a list. In YAML, start each parameter with "- ".');
  // The operation's own parameter replaces its path's.
  const declared = new Map<string, Node>();
  for (const each of [...listOf(pathItem.parameters), ...listOf(node.parameters)]) {
    const parameter = document.follow(each);
    const name = textOf(parameter.name);
    declared.set(`${textOf(parameter.in)} ${parameter.in === "header" ? name.toLowerCase() : name}`, parameter);
  }
  const own = { parameters: [...declared.values()], requestBody: node.requestBody, replies: repliesOf(document, node) };
  const { parameters, requestBody, replies } = document.isSwagger ? swaggerAsOpenApi(document.root, node, own) : own;

  // The path itself says which parameters it has. Many documents forget one, or declare one too many.
  const inPath = [...new Set(Array.from(about.path.matchAll(PLACEHOLDER), ([, name]) => name))].map(
    (name) => parameters.find((each) => each.in === "path" && textOf(each.name) === name) ?? { name, in: "path" },
  );
  return {
    parameters: [...inPath, ...parameters.filter((each) => each.in !== "path")].map(parameterOf),
    requestBody: requestBody == null ? undefined : document.follow(requestBody),
    replies: replies.map(({ content }) => recordOf(content)),
  };
}

function parameterOf(node: Node): Parameter {
  const name = textOf(node.name);
  const place = textOf(node.in) as Place;
  if (name === "") throw new Unusable('One of its parameters has no "name". Add it in the document.');
  if (!Object.hasOwn(STYLES, place)) {
    throw new Unusable(
      `Its parameter "${name}" is in "${place}". Change that to path, query, header or cookie, or make it a requestBody.`,
    );
  }
  const [mediaType = "", media] = Object.entries(recordOf(node.content))[0] ?? [];
  return {
    name,
    place,
    required: place === "path" || flagOf(node.required) === true,
    description: textOf(node.description),
    schema: node.schema ?? recordOf(media).schema ?? (media ? {} : { type: "string" }),
    ...styleOf(node, place),
    ...(isJson(mediaType) && { style: "json" }),
  };
}

/** The style of a parameter, or of a form's field. One that its place does not allow gives way to the default. */
export function styleOf({ style: given, explode, allowReserved }: Node, place: Place): Style {
  const style = STYLES[place].find((allowed) => allowed === given) ?? (STYLES[place][0] as string);
  return {
    style,
    explode: flagOf(explode) ?? style === "form",
    allowReserved: flagOf(allowReserved) === true,
  };
}

function repliesOf(document: Document, node: Node): Node[] {
  const all = Object.entries(recordOf(node.responses));
  const successful = all.filter(([status]) => status.startsWith("2"));
  return (successful.length > 0 ? successful : all.filter(([status]) => status === "default")).map(([, reply]) => {
    try {
      return document.follow(reply);
    } catch (thrown) {
      // An operation can be called without knowing what it gives.
      if (thrown instanceof Unusable) return {};
      throw thrown;
    }
  });
}

/** The headers, query parameters and cookies that the document says hold an API key. */
export function apiKeysOf(document: Document): { name: string; place: string }[] {
  const { securityDefinitions, components } = document.root;
  return Object.values(recordOf(securityDefinitions ?? recordOf(components).securitySchemes))
    .map(recordOf)
    .filter(({ type }) => type === "apiKey")
    .map((scheme) => ({ name: textOf(scheme.name), place: textOf(scheme.in) }));
}
