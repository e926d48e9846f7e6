// In JSON Schema a format only describes, so each of these also gets a pattern, which every validator enforces.
// They avoid lookaheads and shorthand classes, which some providers' grammars lack.
const MONTH_AND_DAY = "(0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31";
const FOURTHS = "0[48]|[2468][048]|[13579][26]";
const DAY = `([0-9]{4}-(${MONTH_AND_DAY})|([0-9]{2}(${FOURTHS})|(${FOURTHS})00)-02-29)`;
const CLOCK = "([01][0-9]|2[0-3]):[0-5][0-9]";

/** A real instant with its offset. `new Date` would read 30 February as a day in March, and no offset as local time. */
export const DATE_TIME_PATTERN = `^${DAY}T${CLOCK}:[0-5][0-9]([.][0-9]+)?(Z|[+-]${CLOCK})$`;

export const FORMAT_PATTERNS: ReadonlyMap<string, string> = new Map([
  ["date-time", DATE_TIME_PATTERN],
  ["date", `^${DAY}$`],
  ["email", "^[^@ ]+@[^@ .]+([.][^@ .]+)+$"],
  ["uri", "^[A-Za-z][A-Za-z0-9+.-]*:[^ ]+$"],
  ["uuid", "^[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}$"],
]);
