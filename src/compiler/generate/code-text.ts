// Everything that came from a source file passes through here, so it can only ever be text in the generated code.
import { isRecord } from "../../protocol/json.js";

const WIDTH = 100;
const IDENTIFIER = /^[A-Za-z_$][\w$]*$/;
const RESERVED = `
  arguments await break case catch class const continue debugger default delete do else enum eval export
  extends false finally for function if implements import in instanceof interface let new null package private
  protected public return static super switch this throw true try typeof undefined var void while with yield`.split(
  /\s+/,
);

export function quote(text: string): string {
  return JSON.stringify(text).replace(/[\u2028\u2029]/g, (character) => `\\u${character.charCodeAt(0).toString(16)}`);
}

/** A key of a type or a name in an export list. */
export function memberName(name: string): string {
  return IDENTIFIER.test(name) ? name : quote(name);
}

/** In an object literal, a plain `__proto__` would set the prototype. */
export function propertyKey(name: string): string {
  return name === "__proto__" ? `[${quote(name)}]` : memberName(name);
}

export function access(owner: string, name: string): string {
  return IDENTIFIER.test(name) ? `${owner}.${name}` : `${owner}[${quote(name)}]`;
}

/** Items on one line if they fit, else one a line. */
export function list(open: string, items: readonly string[], close: string, separator = ","): string {
  const space = open.endsWith("{") && items.length > 0 ? " " : "";
  const line = `${open}${space}${items.join(`${separator} `)}${space}${close}`;
  return line.length <= WIDTH && !line.includes("\n") ? line : block(open, items, close, separator);
}

export function block(open: string, items: readonly string[], close: string, separator = ","): string {
  return `${open}\n${items.map((item) => `  ${item.replaceAll("\n", "\n  ")}${separator}\n`).join("")}${close}`;
}

export function literal(value: unknown): string {
  if (typeof value === "string") return quote(value);
  if (Array.isArray(value)) return list("[", value.map(literal), "]");
  if (!isRecord(value)) return JSON.stringify(value);
  const members = Object.entries(value).filter(([, member]) => member !== undefined);
  return list(
    "{",
    members.map(([name, member]) => `${propertyKey(name)}: ${literal(member)}`),
    "}",
  );
}

export function capitalised(name: string): string {
  return name.charAt(0).toUpperCase() + name.slice(1);
}

/** Hands out identifiers that are valid and not yet used. */
export function identifiers(taken: readonly string[]): (wanted: string) => string {
  const used = new Set([...RESERVED, ...taken]);
  return (wanted) => {
    const base = wanted.replace(/[^\w$]|^(?=\d)|^$/g, "_");
    let name = base;
    for (let count = 2; used.has(name); count++) name = `${base}${count}`;
    used.add(name);
    return name;
  };
}
