import { stemmer } from "stemmer";

// Words that programs use for one thing. Only those that hold in any catalogue belong here: a subject's own do not.
const GROUPS = [
  "get fetch retrieve read show",
  "search find lookup",
  "create add make new insert",
  "update edit change modify set",
  "delete remove erase",
  "run execute",
  "start launch begin",
  "stop cancel terminate kill",
  "calculate compute",
  "check verify validate",
  "buy purchase",
  "folder directory dir",
  "image picture photo",
  "database db",
  "repository repo",
  "information info details",
  "configuration config settings",
  "application app",
  "document doc",
].map((group) => group.split(" ").map((word) => stemmer(word)));

/** Each stem's other spellings, as stems. */
export const SYNONYMS: ReadonlyMap<string, readonly string[]> = new Map(
  GROUPS.flatMap((group) => group.map((stem) => [stem, group.filter((other) => other !== stem)] as const)),
);
