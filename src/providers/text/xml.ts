// Calls that give each argument an element of its own. They are not real XML: a value is raw text, with no escapes.
import { type Cursor, Unreadable } from "../../arguments/cursor.js";
import { typeOf } from "../../schema/branch.js";
import { Shapes } from "../../schema/shapes.js";
import { parseJson } from "../wire/json-text.js";
import { DSML, NAME } from "./markup.js";
import { pythonLiteral } from "./python.js";
import { demand, type Offered, type OfferedTool, seek, skip, takeBrackets, type Written } from "./reading.js";

type Notation = {
  /** What stands before a value. It captures the `key`, and `isString` where the notation says so. */
  start: RegExp;
  /** A value's closing tag. It counts only where another value or the call's end follows. */
  end: RegExp;
  /** Markup that shows, inside a value, that its closing tag was left out. */
  stray: RegExp;
  /** Whether the template puts each value on lines of its own. */
  padded?: boolean;
};

const QWEN: Notation = {
  start: /<parameter=(?<key>[^<>\n]{1,200})>/y,
  end: /<\/parameter>(?=\s*(?:<parameter=|<\/function>))/g,
  stray: /<parameter=|<\/parameter>\s*<\/tool_call>/,
  padded: true,
};

const INVOKE: Notation = {
  start: new RegExp(`<(?:${DSML})?parameter name="(?<key>[^"\\n]{1,200})"(?: string="(?<isString>true|false)")?>`, "y"),
  end: new RegExp(`</(?:${DSML})?parameter>(?=\\s*</?(?:${DSML})?(?:parameter |invoke>))`, "g"),
  stray: new RegExp(`<(?:${DSML})?parameter name=`),
};

const GLM: Notation = {
  start: /<arg_key>(?<key>[^<>\n]{1,200})<\/arg_key>\s*<arg_value>/y,
  end: /<\/arg_value>(?=\s*(?:<arg_key>|<\/tool_call>))/g,
  stray: /<arg_key>|<arg_value>/,
};

const ELEMENT_END = new RegExp(`</(?:function|(?:${DSML})?invoke)>`, "y");

/** `<function=name>` or `<invoke name="name">`, with its arguments as elements or as one JSON object. */
export function readElement(cursor: Cursor, offered: Offered): Written {
  const isQwen = demand(cursor, /<function="?|<[^"]{1,24}"/y, "a tool's name").startsWith("<function");
  const name = demand(cursor, NAME, "a tool's name");
  // Llama often leaves this bracket out.
  demand(cursor, /"?>|(?=\{)/y, '">"');
  const sent =
    cursor.peek() === "{" ? takeBrackets(cursor) : readValues(cursor, isQwen ? QWEN : INVOKE, offered.find(name));
  demand(cursor, ELEMENT_END, "the call's closing tag");
  return { name, arguments: sent };
}

/** GLM's pairs of `<arg_key>` and `<arg_value>`. Only the closing tag shows that no more were to come. */
export function readPairs(cursor: Cursor, tool: OfferedTool | undefined): string {
  const sent = readValues(cursor, GLM, tool);
  demand(cursor, /(?=<\/tool_call>)/y, "the call's arguments");
  return sent;
}

function readValues(cursor: Cursor, notation: Notation, tool: OfferedTool | undefined): string {
  const members: string[] = [];
  for (let tag; (tag = skip(cursor, notation.start));) {
    notation.start.lastIndex = 0;
    const { key = "", isString } = notation.start.exec(tag)?.groups ?? {};
    const start = cursor.at;
    const end = seek(cursor, notation.end);
    const written = cursor.text.slice(start, end?.index);
    if (notation.stray.test(written)) throw new Unreadable("syntax", "", `the value of "${key}" is not closed`);
    if (!end) throw cursor.truncated();
    const text = notation.padded ? written.replace(/^\r?\n|\r?\n$/g, "") : written;
    const literal = isString === "true" ? undefined : literalIn(text);
    const isLiteral = literal !== undefined && (isString === "false" || takesLiteral(tool, key, literal));
    members.push(`${JSON.stringify(key.trim())}:${isLiteral ? literal : JSON.stringify(text)}`);
  }
  return `{${members.join(",")}}`;
}

/** Templates write a value as JSON, or as Python prints it. */
function literalIn(text: string): string | undefined {
  return parseJson(text) === undefined ? pythonLiteral(text) : text.trim();
}

const shapes = new WeakMap<object, Shapes>();

/** These notations write the number 7 and the string "7" alike, so only the tool's schema can tell them apart. */
function takesLiteral(tool: OfferedTool | undefined, key: string, literal: string): boolean {
  if (!tool) return false;
  const schema = shapes.get(tool.inputSchema) ?? new Shapes(tool.inputSchema, undefined);
  shapes.set(tool.inputSchema, schema);
  const branches = schema.root.branches.flatMap((branch) => branch.slot(key).shape.branches);
  if (!branches.some(({ types }) => types.has("string"))) return true;
  const value = parseJson(literal);
  // If the schema allows a string, the text stays one: its quotes are kept, and so is every digit of "3.10".
  if (typeof value === "string" || (typeof value === "number" && String(value) !== literal)) return false;
  return branches.some(({ types }) => types.has(typeOf(value)));
}
