import { pointerTo } from "../../../protocol/json.js";
import { count } from "../../text.js";
import type { Fault } from "../finding.js";
import { listOf, quote } from "../words.js";

const HIDDEN = /[^\P{Cc}\t\n\r]|[\p{Default_Ignorable_Code_Point}\ufff9-\ufffb]/gu;

// Where writing needs an invisible character, one at a time.
const NEEDED = new RegExp(
  [
    String.raw`\p{RGI_Emoji}`,
    String.raw`\p{Emoji}[\ufe0e\ufe0f]`,
    String.raw`\p{sc=Han}\p{Variation_Selector}`,
    String.raw`[[\p{L}\p{M}]--[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\p{sc=Han}\p{DI}]][\u200b-\u200d\u180b-\u180f]`,
  ].join("|"),
  "gv",
);
const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}]/u;
const LONE_DIRECTION_MARK = /(?<!\p{DI})[\u200e\u200f\u061c](?!\p{DI})/gu;

/** Looks through every string and key in `value`. Only the input schema has paths. */
export function* hiddenCharacterFaults(what: string, value: unknown, hasPaths = false): Generator<Fault> {
  const queue: [unknown, string][] = [[value, ""]];
  const seen = new Set<object>();
  for (const [held, path] of queue) {
    if (typeof held === "object" && held && !seen.has(held)) {
      seen.add(held);
      for (const [key, member] of Object.entries(held)) {
        const here = hasPaths ? pointerTo(path, key) : "";
        queue.push([key, here], [member, here]);
      }
    }
    const hidden = typeof held === "string" ? hiddenIn(held) : [];
    // A schema may have good reason to name a control character.
    if (hidden.length === 0 || (hasPaths && path.endsWith("/pattern"))) continue;
    const amount = count(hidden.length, "character");
    yield {
      rule: "hidden-characters",
      path,
      message: `${what} holds ${amount} that a model reads and a person cannot see: ${explain(hidden)}.`,
      fix: "Remove them. If the text is not yours, do not trust the tool.",
    };
  }
}

function hiddenIn(text: string): string[] {
  if (text.search(HIDDEN) < 0) return [];
  const rest = RIGHT_TO_LEFT.test(text) ? text.replace(LONE_DIRECTION_MARK, "") : text;
  return rest.replace(NEEDED, "").match(HIDDEN) ?? [];
}

function explain(hidden: readonly string[]): string {
  const points = hidden.map((character) => character.codePointAt(0) ?? 0);
  // Tag characters mirror ASCII, and can carry whole sentences.
  const tags = points.filter((point) => point >= 0xe0020 && point < 0xe007f).slice(0, 100);
  if (tags.length > 0) return `tags that spell ${quote(String.fromCodePoint(...tags.map((point) => point - 0xe0000)))}`;
  const names = [...new Set(points)].map((point) => `U+${point.toString(16).toUpperCase().padStart(4, "0")}`);
  return listOf(names.length > 5 ? [...names.slice(0, 4), "others"] : names);
}
