import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";

export type NameRule = {
  /** Matches, globally, the characters that the provider refuses. */
  refused: RegExp;
  longest: number;
  /** A name must begin with a letter or an underscore. */
  letterFirst?: boolean;
};

export const COMMON_NAMES: NameRule = { refused: /[^\w-]/g, longest: 64 };

export function digest(text: string, length: number): string {
  return bytesToHex(sha256(utf8ToBytes(text))).slice(0, length);
}

function respell(name: string, rule: NameRule): string {
  const legal = name.replace(rule.refused, "_");
  return legal === "" || (rule.letterFirst && !/^[a-z_]/i.test(legal)) ? `_${legal}` : legal;
}

/** A legal name that is not taken. A suffix comes from the name itself, so it does not depend on any order. */
export function aliasOf(name: string, rule: NameRule, isTaken: (alias: string) => boolean): string {
  const spelled = respell(name, rule);
  let alias = spelled;
  while (alias.length > rule.longest || isTaken(alias)) {
    alias = `${spelled.slice(0, rule.longest - 9)}_${digest(name + alias, 8)}`;
  }
  return alias;
}

/** An alias for each name that breaks the rule. Where two would read alike, neither gets the plain spelling. */
export function aliases(names: readonly string[], rule: NameRule): Map<string, string> {
  const claims = new Map<string, number>();
  const spellings = names.map((name) => respell(name, rule));
  for (const spelling of spellings) claims.set(spelling, (claims.get(spelling) ?? 0) + 1);
  const found = new Map<string, string>();
  for (const [index, name] of names.entries()) {
    const spelling = spellings[index];
    if (spelling === name && name.length <= rule.longest) continue;
    const alias = aliasOf(name, rule, (each) => (claims.get(each) ?? 0) > (each === spelling ? 1 : 0));
    claims.set(alias, 1);
    found.set(name, alias);
  }
  return found;
}
