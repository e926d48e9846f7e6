import { flagOf, listOf, textOf } from "./document.js";
import { essenceOf, FORM, MULTIPART } from "./media-types.js";
import type { Node } from "./parse.js";

type Parts = { parameters: Node[]; requestBody: unknown; replies: Node[] };

const STYLES = new Map([
  ["ssv", "spaceDelimited"],
  ["pipes", "pipeDelimited"],
  ["tsv", "tabDelimited"],
]);

/** The parts of a Swagger 2.0 operation, as OpenAPI 3 would write them. Its schemas need no change here. */
export function swaggerAsOpenApi(root: Node, operation: Node, { parameters, replies }: Parts): Parts {
  const mediaTypes = (field: string): string[] => {
    const listed = listOf(operation[field] ?? root[field]).map(textOf);
    return listed.length > 0 ? listed : ["application/json"];
  };
  const contentOf = (field: string, schema: unknown): Node =>
    Object.fromEntries(mediaTypes(field).map((mediaType) => [mediaType, { schema }]));

  const body = parameters.find((each) => each.in === "body");
  const fields = parameters.filter((each) => each.in === "formData");
  return {
    parameters: parameters
      .filter((each) => each.in !== "body" && each.in !== "formData")
      .map((each) => ({ ...each, ...styleOf(each), schema: each.schema ?? each })),
    requestBody: body
      ? { ...body, content: contentOf("consumes", body.schema) }
      : formOf(fields, mediaTypes("consumes").map(essenceOf)),
    replies: replies.map(({ schema }) => (schema ? { content: contentOf("produces", schema) } : {})),
  };
}

function styleOf({ collectionFormat }: Node): Node {
  return { style: STYLES.get(textOf(collectionFormat)), explode: collectionFormat === "multi" };
}

function formOf(fields: readonly Node[], consumes: readonly string[]): Node | undefined {
  if (fields.length === 0) return undefined;
  const byName = (valueOf: (field: Node) => unknown): Node =>
    Object.fromEntries(fields.map((field) => [textOf(field.name), valueOf(field)]));
  const required = fields.filter((field) => flagOf(field.required) === true).map((field) => textOf(field.name));
  const isMultipart =
    fields.some(({ type }) => type === "file") || (consumes.includes(MULTIPART) && !consumes.includes(FORM));
  const media = {
    // A Swagger parameter holds its schema's keywords itself.
    schema: { type: "object", properties: byName((field) => field), required, additionalProperties: false },
    encoding: byName(styleOf),
  };
  return { required: required.length > 0, content: { [isMultipart ? MULTIPART : FORM]: media } };
}
