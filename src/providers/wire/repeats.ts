import { Unreadable } from "../../arguments/cursor.js";
import { readDocument } from "../../arguments/document.js";
import { Numeral } from "../../arguments/numeral.js";
import { canonicalJson } from "../../protocol/canonical-json.js";

const DEEPEST = 256;

/** What a server said of one call. */
export type Sent = { id?: string; name?: string; arguments?: unknown };

/** One text for all the ways to space, order and spell the same arguments. Large numbers keep their digits. */
export function fingerprintOf(sent: unknown): string {
  if (typeof sent !== "string") return canonicalJson(sent ?? {});
  const document = readDocument(sent, DEEPEST);
  if (document instanceof Unreadable) return sent;
  // A server that parses the arguments and writes them again turns 2.50 into 2.5.
  const respelt = JSON.stringify(document.value ?? {}, (_key, value: unknown) =>
    value instanceof Numeral && !value.isRounded ? value.value : value,
  );
  return canonicalJson(JSON.parse(respelt));
}

/**
 * Leaves out each call that only repeats another: it has the same id and name, and the same arguments or none.
 * `callIn` gives nothing for an item that is not a call.
 */
export function withoutRepeats<Item>(items: readonly Item[], callIn: (item: Item) => Sent | undefined): Item[] {
  const twins = new Map<string, { position: number; sent: unknown }[]>();
  for (const [position, item] of items.entries()) {
    const { id, name, arguments: sent } = callIn(item) ?? {};
    const key = JSON.stringify([id, name]);
    if (id && !twins.get(key)?.push({ position, sent })) twins.set(key, [{ position, sent }]);
  }
  const repeats = new Set<number>();
  for (const group of twins.values()) {
    if (group.length === 1) continue;
    const prints = group.map(({ sent }) => fingerprintOf(sent));
    const seen = new Set(prints.some((print) => print !== "{}") ? ["{}"] : []);
    for (const [index, { position }] of group.entries()) {
      const print = prints[index] as string;
      if (seen.has(print)) repeats.add(position);
      seen.add(print);
    }
  }
  return items.filter((_item, position) => !repeats.has(position));
}
