import type { Constant, Field, ListOption, Member, ObjectOption, Option, Typed } from "./field.js";

/**
 * What has been entered in a field. The form is drawn from this alone, and so is the text that it sends, so the two
 * cannot differ. A member with no entry is left out.
 */
export type Entry = Constant | TypedEntry | ListEntry | ObjectEntry;
export type TypedEntry = { kind: "typed"; option: Typed; text: string };
export type ListEntry = { kind: "list"; option: ListOption; items: Filled[] };
export type ObjectEntry = {
  kind: "object";
  option: ObjectOption;
  members: (Member & { entry?: Entry })[];
  others: (Filled & { name: string })[];
};
export type Filled = { field: Field; entry: Entry };

// An object that requires itself would otherwise open for ever.
const DEEPEST_OPENED = 5;

export function optionOf(entry: Entry): Option {
  return entry.kind === "constant" ? entry : entry.option;
}

/** An option as it is when it has just been chosen. */
export function blankEntry(option: Option, depth = 0): Entry {
  if (option.kind === "constant") return option;
  if (option.kind === "list") return { kind: "list", option, items: [] };
  if (option.kind !== "object") return { kind: "typed", option, text: "" };
  const members = option.members().map((member) => ({ ...member, entry: firstEntry(member, depth + 1) }));
  return { kind: "object", option, members, others: [] };
}

/**
 * The first entry of a tag or a required member: null if allowed, or else its only possible form. Otherwise nothing.
 */
export function firstEntry({ isRequired, isTag, field: { options } }: Member, depth = 0): Entry | undefined {
  if (!(isRequired || isTag) || depth > DEEPEST_OPENED) return undefined;
  const option =
    options.length === 1 ? options[0] : options.find((each) => each.kind === "constant" && each.value === null);
  return option && !isTyped(option) ? blankEntry(option, depth) : undefined;
}

export function isTyped(option: Option): option is Typed {
  return option.kind === "string" || option.kind === "number";
}

/** The entry as JSON. It is written by hand, so that a number keeps its digits and a repeated key is not lost. */
export function jsonOf(entry: Entry, margin = ""): string {
  if (entry.kind === "constant") return JSON.stringify(entry.value);
  if (entry.kind === "typed") {
    // Text that is not a number is sent as a string, so that the tool refuses it as it would from a model.
    return (entry.option.kind === "number" && numeralIn(entry.text)) || JSON.stringify(entry.text);
  }
  const inner = `${margin}  `;
  const lines =
    entry.kind === "list"
      ? entry.items.map((item) => jsonOf(item.entry, inner))
      : [...entry.members, ...entry.others].flatMap((member) =>
          member.entry ? `${JSON.stringify(member.name)}: ${jsonOf(member.entry, inner)}` : [],
        );
  const body = lines.length === 0 ? "" : `\n${inner}${lines.join(`,\n${inner}`)}\n${margin}`;
  return entry.kind === "list" ? `[${body}]` : `{${body}}`;
}

/** A number as people type it, such as " +.5" or "007", in JSON's spelling. */
function numeralIn(text: string): string | undefined {
  const parts = /^(?:\+|(-))?(?=\.?\d)0*(\d*)(?:(\.\d+)|\.)?(e[+-]?\d+)?$/i.exec(text.trim());
  if (!parts) return undefined;
  const [, sign = "", whole, fraction = "", exponent = ""] = parts;
  return `${sign}${whole || "0"}${fraction}${exponent}`;
}
