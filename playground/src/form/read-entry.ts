import { isRecord } from "../../../src/protocol/json.js";
import { type Entry, firstEntry, type ObjectEntry } from "./entry.js";
import type { Field, ObjectOption, Option } from "./field.js";

/** A number with the digits that it was written with, which a JavaScript number may not hold. */
class Numeral {
  constructor(readonly digits: string) {}

  toJSON(): number {
    return Number(this.digits);
  }
}

/** Fills a field from JSON text. A value that the form has no place for is left out. */
export function readEntry(field: Field, json: string): Entry | undefined {
  try {
    const value: unknown = JSON.parse(json, (_key, member: unknown, context?: { source?: string }) =>
      typeof member === "number" ? new Numeral(context?.source ?? String(member)) : member,
    );
    return entryOf(field, value);
  } catch {
    return undefined;
  }
}

function entryOf({ options }: Field, value: unknown): Entry | undefined {
  const entries = options.flatMap((option) => entryAs(option, value) ?? []);
  return entries.length > 1
    ? entries.toSorted((left, right) => fitOf(right, value) - fitOf(left, value))[0]
    : entries[0];
}

function entryAs(option: Option, value: unknown): Entry | undefined {
  switch (option.kind) {
    case "constant":
      return JSON.stringify(option.value) === JSON.stringify(value) ? option : undefined;
    case "string":
      return typeof value === "string" ? { kind: "typed", option, text: value } : undefined;
    case "number":
      return value instanceof Numeral ? { kind: "typed", option, text: value.digits } : undefined;
    case "list":
      if (!Array.isArray(value)) return undefined;
      return { kind: "list", option, items: value.flatMap((item, index) => filled(option.itemAt(index), item)) };
    case "object":
      return isRecord(value) && !(value instanceof Numeral) ? objectEntry(option, value) : undefined;
  }
}

function filled(field: Field, value: unknown): { field: Field; entry: Entry }[] {
  const entry = entryOf(field, value);
  return entry ? [{ field, entry }] : [];
}

function objectEntry(option: ObjectOption, value: object): ObjectEntry | undefined {
  const given = new Map<string, unknown>(Object.entries(value));
  const members = option.members();
  const hasOtherTag = members.some(
    ({
      name,
      field: {
        options: [only, another],
      },
    }) => only?.kind === "constant" && !another && given.has(name) && !entryAs(only, given.get(name)),
  );
  if (hasOtherTag) return undefined;
  const otherKeys = option.otherKeys();
  return {
    kind: "object",
    option,
    members: members.map((member) => ({
      ...member,
      entry: (given.has(member.name) ? entryOf(member.field, given.get(member.name)) : undefined) ?? firstEntry(member),
    })),
    others: [...given]
      .filter(([name]) => !members.some((member) => member.name === name))
      .flatMap(([name, other]) => filled(otherKeys, other).map((each) => ({ ...each, name }))),
  };
}

/**
 * Scores how well an option of a union fits: one point for each part of the value kept, less one for each part missing.
 */
function fitOf(entry: Entry | undefined, value: unknown): number {
  if (!entry) return 0;
  const parts = new Map<string, unknown>(Object.entries(value ?? {}));
  if (entry.kind === "list") {
    return entry.items.reduce((sum, item, index) => sum + fitOf(item.entry, parts.get(String(index))), 1);
  }
  if (entry.kind !== "object") return 1;
  const lacking = entry.members.filter(({ name, isRequired }) => isRequired && !parts.has(name));
  const kept = [...entry.members, ...entry.others].filter(({ name }) => parts.has(name));
  return kept.reduce((sum, member) => sum + fitOf(member.entry, parts.get(member.name)), 1 - lacking.length);
}
