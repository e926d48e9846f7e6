import { isRecord } from "../../protocol/json.js";

const HIDDEN = "[hidden]";
const CREDENTIAL =
  /auth(?!ors?(\b|_))|token|secret|passw|credential|signature|session|cookie|(^|[^a-z]|api|app|access)key$/i;
const HARMLESS = /^(accept|content-|user-agent$|cache-control$|prefer$)|version/i;

export function isCredential(name: string, apiKeys: ReadonlySet<string>): boolean {
  return CREDENTIAL.test(name) || apiKeys.has(name.toLowerCase());
}

/** What the host sent with one request, and a server may echo. */
export class Secrets {
  readonly #pattern: RegExp | undefined;

  constructor(sent: Iterable<readonly [name: string, value: string]>, apiKeys: ReadonlySet<string>) {
    const texts: string[] = [];
    for (const [name, value] of sent) {
      const isKnown = isCredential(name, apiKeys);
      if (!isKnown && HARMLESS.test(name)) continue;
      // Hiding a very short value would shred the reply. Under another name, a short one is a setting such as "en".
      texts.push(...formsOf(name, value.trim()).filter((text) => text.length >= (isKnown ? 4 : 8)));
    }
    // Longest first, so that "Bearer abc" goes as a whole.
    texts.sort((one, other) => other.length - one.length);
    this.#pattern = texts.length > 0 ? new RegExp(texts.map(inAnyEscape).join("|"), "g") : undefined;
  }

  areIn(text: string): boolean {
    return this.#pattern !== undefined && text.search(this.#pattern) >= 0;
  }

  /** Spares most replies the copy that `hideIn` makes. Only `\u0061` and an escaped escape can slip past the pattern. */
  mayBeInJson(text: string): boolean {
    return this.areIn(text) || (this.#pattern !== undefined && /\\[u\\]/.test(text));
  }

  hide(text: string): string {
    return this.#pattern ? text.replace(this.#pattern, HIDDEN) : text;
  }

  /** For parsed JSON, in which no escape can disguise one. */
  hideIn(value: unknown): unknown {
    if (typeof value === "string") return this.hide(value);
    if (typeof value === "number") return this.areIn(String(value)) ? HIDDEN : value;
    if (Array.isArray(value)) return value.map((item) => this.hideIn(item));
    if (!isRecord(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, member]) => [this.hide(key), this.hideIn(member)]));
  }
}

/** A pattern for a text, with each of its signs as it is or as a URL, JSON or HTML would escape it. */
function inAnyEscape(text: string): string {
  return text.replaceAll(/[^\w-]/g, (sign) => {
    const plain = sign === " " ? "[ +]" : `\\${sign}`;
    return String.raw`(?:\\?${plain}|(?:%(?:25)?\w\w){1,3}|\\u\w{4}|\\[bfnrt]|&#?\w{1,6};)`;
  });
}

/** The value, and the parts of it that a server may quote alone. */
function formsOf(name: string, value: string): string[] {
  if (name.toLowerCase() === "cookie") return value.split(";").map((cookie) => cookie.replace(/^[^=]*=/, "").trim());
  const [, scheme, token] = /^([\w-]+) +(\S.*)$/.exec(value) ?? [];
  if (token === undefined) return [value];
  const quoted = Array.from(token.matchAll(/(?:token|key|secret|signature)="?([^",\s]+)/gi), ([, part]) => part);
  return [value, token, ...(quoted as string[]), ...(scheme?.toLowerCase() === "basic" ? basicParts(token) : [])];
}

/** Some APIs take the key as the user's name, with no password or a token one. */
function basicParts(token: string): string[] {
  try {
    const pair = atob(token);
    const [user = "", password = ""] = pair.split(/:(.*)/s);
    return [pair, password, password.length < 4 || user.length >= 16 ? user : ""];
  } catch {
    return [];
  }
}
