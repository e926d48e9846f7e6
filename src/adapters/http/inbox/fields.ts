// A call's input as a form. The value decides which fields there are, so that nothing in it goes unshown.
import { isRecord } from "../../../protocol/json.js";
import { element } from "./dom.js";
import { spelledOut, titleOf, withoutMarks } from "./words.js";

/** `read` gives the value as it now stands, and throws if a field holds something that cannot be read. */
export type Editor = { element: HTMLElement; read(): unknown };

type Schema = Record<string, unknown>;
type Control = HTMLTextAreaElement | HTMLSelectElement;

/** A longer list, or anything deeper, is easier to read as JSON. */
const LONGEST_LIST = 20;
const DEEPEST = 4;

export function editorOf(label: string, value: unknown, given: unknown, depth = 0): Editor {
  const schema = isRecord(given) ? given : {};
  if (depth < DEEPEST && isRecord(value) && (depth === 0 || Object.keys(value).length > 0))
    return objectEditor(label, value, schema, depth);
  if (depth < DEEPEST && Array.isArray(value) && value.length > 0 && value.length <= LONGEST_LIST)
    return listEditor(label, value, schema, depth);
  return fieldEditor(label, value, schema);
}

function group(label: string, members: HTMLElement[]): HTMLElement {
  return element("fieldset", {}, element("legend", {}, label), ...members);
}

function objectEditor(label: string, value: Schema, { properties }: Schema, depth: number): Editor {
  const schemas = new Map(Object.entries(isRecord(properties) ? properties : {}));
  const values = new Map(Object.entries(value));
  const members = [...new Set([...schemas.keys(), ...values.keys()])].map((name) => ({
    name,
    editor: editorOf(titleOf(name), values.get(name), schemas.get(name), depth + 1),
  }));
  const elements = members.map(({ editor }) => editor.element);
  return {
    element: group(label, elements.length > 0 ? elements : [element("p", { className: "hint" }, "No input.")]),
    read: () => Object.fromEntries(members.map(({ name, editor }) => [name, editor.read()])),
  };
}

function listEditor(label: string, values: unknown[], { items }: Schema, depth: number): Editor {
  const rows = values.map((value, index) => {
    const name = `${label} ${index + 1}`;
    const editor = editorOf(name, value, items, depth + 1);
    const keep = element("input", { type: "checkbox", checked: true, ariaLabel: `Keep ${name}` });
    return {
      editor,
      keep,
      row: element("div", { className: "item" }, editor.element, element("label", {}, keep, "Keep")),
    };
  });
  const elements = rows.map(({ row }) => row);
  return {
    element: group(label, elements),
    read: () => rows.filter(({ keep }) => keep.checked).map(({ editor }) => editor.read()),
  };
}

let fieldCount = 0;

function fieldEditor(label: string, value: unknown, schema: Schema): Editor {
  const type = value === undefined ? schema.type : typeof value;
  const choices: unknown = type === "boolean" ? [true, false] : schema.enum;
  const { control, parse } = Array.isArray(choices) ? choiceControl(value, choices) : textControl(value, type);
  const original = control.value;
  control.id = `field-${++fieldCount}`;

  // An unseen copy of the text gives the box its height, so all of the text shows and typing moves nothing.
  const sizer = element("div", { className: "sizer", ariaHidden: "true" }, `${original} `);
  const box = element("div", { className: "box" }, control, ...(Array.isArray(choices) ? [] : [sizer]));
  const field = element("div", { className: "field" }, element("label", { htmlFor: control.id }, label), box);
  if (typeof schema.description === "string")
    field.append(element("p", { className: "hint" }, spelledOut(schema.description)));
  control.addEventListener("input", () => field.classList.toggle("edited", control.value !== original));

  function read(): unknown {
    if (control.value === original) return value;
    try {
      return parse(control.value);
    } catch {
      control.focus();
      throw new Error(`${label} must be ${isNumeric(type) ? "a number, such as 1250.5" : "valid JSON"}.`);
    }
  }
  return { element: field, read };
}

const isNumeric = (type: unknown): boolean => type === "number" || type === "integer";

type Parsed = { control: Control; parse: (text: string) => unknown };

function choiceControl(value: unknown, allowed: unknown[]): Parsed {
  const choices = [...new Set([value, ...allowed])];
  const options = choices.map(
    (choice, index) => new Option(choice === undefined ? "Not set" : textOf(choice), `${index}`),
  );
  return { control: element("select", {}, ...options), parse: (index) => choices[Number(index)] };
}

function textControl(value: unknown, type: unknown): Parsed {
  const control = element("textarea", { rows: 1, spellcheck: false, value: textOf(value) });
  if (value === undefined) control.placeholder = "Not set";
  if (type === "string") return { control, parse: withoutMarks };
  if (isNumeric(type)) control.inputMode = "decimal";
  else control.className = "json";
  return { control, parse: (text) => (text.trim() === "" ? undefined : JSON.parse(withoutMarks(text))) };
}

function textOf(value: unknown): string {
  return spelledOut(typeof value === "string" ? value : (JSON.stringify(value, undefined, 2) ?? ""));
}
