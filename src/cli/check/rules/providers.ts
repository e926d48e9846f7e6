import { SetupError } from "../../../protocol/errors.js";
import { isRecord } from "../../../protocol/json.js";
import type { ToolSpec } from "../../../protocol/spec.js";
import type { WireNote, WireOptions } from "../../../providers/wire/wire.js";
import { memberAt, stepsOf } from "../../../schema/subschemas.js";
import { type Provider, WIRES } from "../../wires.js";
import { type Fault, type Finding, findingOf, type Rule } from "../finding.js";
import { listOf } from "../words.js";

const LABELS: Record<Provider, string> = {
  openai: "OpenAI",
  "openai-responses": "OpenAI",
  anthropic: "Anthropic",
  gemini: "Gemini",
};

type Meaning = { note: RegExp; rule: Rule; says?: string; fix: string };

/** What a wire's notes mean for an author. The other notes are of rewrites that lose nothing. */
const MEANINGS: readonly Meaning[] = [
  {
    note: /^The tool is sent as/,
    rule: "provider-loses",
    says: "The name is refused as it is. $&",
    fix: "Use at most 64 letters, digits, _ and -, with a letter first, so that prompts can name the tool.",
  },
  {
    note: /^The parameter is sent as/,
    rule: "provider-loses",
    says: "The name is refused as it is. $&",
    fix: "Use at most 64 letters, digits and _, with a letter first.",
  },
  {
    note: /^An empty "items".*/,
    rule: "provider-loses",
    says: `An array with no "items" is refused, so it is sent as a list of anything.`,
    fix: `Add "items", with the schema of a member.`,
  },
  { note: /^The union at the root/, rule: "provider-loses", fix: "Make a tool of each, or put the union in a field." },
  { note: /^The recursi/, rule: "provider-loses", fix: "Reach the recursion through an optional property." },
  { note: /^"cache_control"/, rule: "provider-loses", fix: "Mark only the last tool of each part to be cached." },
  { note: /^Not strict: /, rule: "not-strict", fix: "Change that part, or send the tool without strict mode." },
  {
    note: /^"(?!default")\w+" moved into the description/,
    rule: "moved-keyword",
    fix: "Nothing, if the model keeps to it: Toolhaft still enforces it.",
  },
];

/** What each provider's own wire makes of one tool. Providers that agree share a finding. */
export function providerFaults(spec: ToolSpec, providers: readonly Provider[], strictToo: boolean): Fault[] {
  const found = new Map<string, { fault: Fault; labels: Set<string> }>();
  for (const provider of providers) {
    for (const fault of faultsOn(provider, spec, strictToo)) {
      const key = `${fault.path} ${fault.message}`;
      found.set(key, { fault, labels: (found.get(key)?.labels ?? new Set<string>()).add(LABELS[provider]) });
    }
  }
  return [...found.values()].map(({ fault, labels }) => ({
    ...fault,
    message: `${listOf([...labels])}: ${fault.message}`,
  }));
}

function faultsOn(provider: Provider, spec: ToolSpec, strictToo: boolean): Fault[] {
  const notes = notesOf(provider, [spec], {});
  if (notes instanceof Error) {
    const [, path = "", reason = notes.message] =
      /: at (?:the root|(\/.*?)), (.*)\. [^.]*\.$/s.exec(notes.message) ?? [];
    const strict = notes.message.includes("cannot be strict");
    const message = `The tool cannot be sent${strict ? " in strict mode" : ""}: ${reason}.`;
    return [{ rule: "provider-refuses", path, message, fix: "Change that part: one such tool fails a whole request." }];
  }
  const strictly = strictToo ? notesOf(provider, [spec], { strict: "auto" }) : [];
  const refusals = strictly instanceof Error ? [] : strictly.filter(({ message }) => message.startsWith("Not strict:"));
  return [...notes.filter((note) => !isOfTuple(note, spec)), ...refusals].flatMap(faultOf);
}

/** A tuple gains an empty `items` too, but keeps the schemas of its members. */
function isOfTuple({ path, message }: WireNote, { inputSchema }: ToolSpec): boolean {
  const node = message.includes('"items" was added') && memberAt(inputSchema, stepsOf(path));
  return isRecord(node) && (node.items !== undefined || node.prefixItems !== undefined);
}

function faultOf({ path, message }: WireNote): Fault[] {
  const meaning = MEANINGS.find(({ note }) => note.test(message));
  if (!meaning) return [];
  return [{ rule: meaning.rule, path, message: message.replace(meaning.note, meaning.says ?? "$&"), fix: meaning.fix }];
}

/** What shows only when the tools go into one request. */
export function* requestFindings(specs: readonly ToolSpec[], providers: readonly Provider[]): Generator<Finding> {
  // With no schemas to fail, a wire can only refuse the number.
  const bare = specs.map(({ name }): ToolSpec => ({ name, description: "", inputSchema: { type: "object" } }));
  for (const provider of providers) {
    const refusal = notesOf(provider, bare, {});
    if (!(refusal instanceof Error)) continue;
    const [message = "", ...fix] = refusal.message.split(/(?<=\.) /);
    yield findingOf("", { rule: "too-many-tools", message, fix: fix.join(" ") });
  }
  const marked = specs.filter(({ extras }) => extras?.anthropic?.cache_control && !extras.anthropic.defer_loading);
  const notes = providers.includes("anthropic") ? notesOf("anthropic", marked, {}) : [];
  for (const note of notes instanceof Error ? [] : notes.filter(({ message }) => message.includes("cache_control"))) {
    yield* faultOf(note).map((fault) => findingOf(note.tool, { ...fault, message: `Anthropic: ${fault.message}` }));
  }
}

function notesOf(provider: Provider, specs: readonly ToolSpec[], options: WireOptions): WireNote[] | SetupError {
  try {
    return WIRES[provider](specs, options).notes;
  } catch (thrown) {
    if (thrown instanceof SetupError) return thrown;
    throw thrown;
  }
}
