import type { ToolSpec } from "../../../protocol/spec.js";
import type { Fault } from "../finding.js";
import { estimateTokens } from "../tokens.js";
import { meaningOf, quote } from "../words.js";

const MOST_TOKENS = 2000;
const ROUTE = /^(GET|POST|PUT|PATCH|DELETE) \/\S*$/;
const PLACEHOLDER = /^\W*((TODO|TBD|FIXME)\b(?! (list|item))|[Ll]orem ipsum|[Nn]o description)/;
const FIX = "Say what it does, what it returns and when to use it.";

export function* descriptionFaults(spec: ToolSpec): Generator<Fault> {
  const text = spec.description.trim();
  const lack = text && lackOf(text, spec.name);
  if (!text) yield { rule: "missing-description", message: "The tool has no description.", fix: FIX };
  if (lack) yield { rule: "vague-description", message: `The description, ${quote(text)}, ${lack}.`, fix: FIX };
  const tokens = estimateTokens(spec);
  if (tokens <= MOST_TOKENS) return;
  yield {
    rule: "large-tool",
    message: `The tool takes about ${tokens.toLocaleString("en")} tokens of each request that offers it.`,
    fix: "Cut what the model does not need in order to call it, or split it into smaller tools.",
  };
}

function lackOf(description: string, name: string): string | undefined {
  if (PLACEHOLDER.test(description)) return "is a placeholder";
  if (ROUTE.test(description)) return "is only an HTTP route";
  // A long text has something to say, and need not be read.
  if (description.length > 200 + name.length) return undefined;
  const named = new Set(meaningOf(name));
  return meaningOf(description).every((word) => named.has(word)) ? "adds nothing to the name" : undefined;
}
