import { canonicalJson } from "../protocol/canonical-json.js";
import { SetupError } from "../protocol/errors.js";
import { isRecord } from "../protocol/json.js";
import type { Message, Model, ModelReply, ModelRequest } from "../protocol/model.js";
import { scriptedModel } from "./scripted-model.js";

/** What a model is shown. Call ids and the provider's own state are left out, since they differ from run to run. */
type Shown = { system: string; tools: unknown[]; messages: unknown[] };

/** In the file, a request holds only what is new since the one before it, of whose messages it `keeps` the first few. */
type Stored = { request: Partial<Shown> & { keeps: number; messages: unknown[] }; reply: ModelReply };

type Recording = { format: 1; provider?: string; name?: string; exchanges: Stored[] };

const NOTHING: Shown = { system: "", tools: [], messages: [] };
const EXCERPT = 160;

/**
 * A model for tests that need a real model's replies but no key. If `file` does not exist, it asks `model` and records
 * every reply there. If it does, it replays them, and fails on a request that differs from the recorded one.
 */
export function recordedModel(file: string | URL, model?: Model): Model {
  if (!(typeof file === "string" || file instanceof URL) || (model && typeof model.generate !== "function"))
    throw new SetupError("Call recordedModel(file, model) with a path and, to record, a Model.");
  // Not an import, so that the rest of toolhaft/testing loads where there are no files.
  const fs = process.getBuiltinModule("node:fs");
  if (fs.existsSync(file)) return replaying(String(file), parseRecording(String(file), fs.readFileSync(file)));
  if (!model) {
    throw new SetupError(
      `There is no recording at ${String(file)}. To make it, run once with a real model: recordedModel(file, model).`,
    );
  }
  const folder = typeof file === "string" ? process.getBuiltinModule("node:path").dirname(file) : new URL(".", file);
  return recording(model, (text) => {
    fs.mkdirSync(folder, { recursive: true });
    fs.writeFileSync(file, text);
  });
}

function recording(model: Model, save: (text: string) => void): Model {
  const { provider, name } = model;
  const exchanges: Stored[] = [];
  let previous = NOTHING;
  return {
    provider,
    name,
    async generate(request) {
      const shown = shownIn(request);
      const reply = await model.generate(request);
      exchanges.push({ request: newIn(shown, previous), reply: asJson(reply) });
      previous = shown;
      save(`${JSON.stringify({ format: 1, provider, name, exchanges } satisfies Recording, undefined, 2)}\n`);
      return reply;
    },
  };
}

function replaying(file: string, { provider, name, exchanges }: Recording): Model {
  let previous = NOTHING;
  const unused = exchanges.map(({ request: { keeps, messages, ...changed }, reply }) => {
    previous = { ...previous, ...changed, messages: [...previous.messages.slice(0, keeps), ...messages] };
    return { shown: previous, reply };
  });
  return {
    provider,
    name,
    async generate(request) {
      request.signal?.throwIfAborted();
      const shown = shownIn(request);
      // Runs that go on at once may ask in another order than they did.
      const position = unused.findIndex((each) => differenceOf(each.shown, shown, "") === undefined);
      const [match] = position < 0 ? [] : unused.splice(position, 1);
      if (match) return scriptedModel([match.reply]).generate(request);
      const number = exchanges.length - unused.length + 1;
      const problem = unused[0]
        ? `differs from the one recorded in ${file}, at ${differenceOf(unused[0].shown, shown, "")}\n`
        : `is not in ${file}, which holds only ${exchanges.length}. `;
      throw new Error(`Request ${number} ${problem}If the change is meant, delete the file and record again.`);
    },
  };
}

function parseRecording(file: string, bytes: Uint8Array): Recording {
  const refuse = (reason: string): SetupError =>
    new SetupError(`${file} is not a recording: ${reason}. Restore it, or delete it and record again.`);
  let value: unknown;
  try {
    value = JSON.parse(new TextDecoder().decode(bytes));
  } catch (error) {
    throw refuse(`it is not JSON in UTF-8 (${(error as Error).message})`);
  }
  if (!isRecord(value) || value.format !== 1) throw refuse(`it lacks "format": 1`);
  const isStored = (each: unknown): boolean =>
    isRecord(each) && isRecord(each.reply) && isRecord(each.request) && Array.isArray(each.request.messages);
  if (!Array.isArray(value.exchanges) || !value.exchanges.every(isStored))
    throw refuse(`"exchanges" is not a list of requests and replies`);
  return value as Recording;
}

function shownIn({ system, tools, messages }: ModelRequest): Shown {
  return asJson({ system, tools: [...tools], messages: messages.map(shownMessage) });
}

function shownMessage(message: Message): object {
  const { role } = message;
  if (role === "user") return { role, content: message.content };
  if (role === "tool")
    return { role, results: message.results.map(({ name, status, content }) => ({ name, status, content })) };
  return {
    role,
    text: message.text,
    calls: message.calls.map((call) => ({ name: call.name, arguments: call.arguments })),
  };
}

function newIn({ system, tools, messages }: Shown, previous: Shown): Stored["request"] {
  const isSame = (one: unknown, other: unknown): boolean => canonicalJson(one) === canonicalJson(other);
  let keeps = 0;
  while (keeps < messages.length && isSame(messages[keeps], previous.messages[keeps] ?? null)) keeps++;
  return {
    ...(system !== previous.system && { system }),
    ...(!isSame(tools, previous.tools) && { tools }),
    keeps,
    messages: messages.slice(keeps),
  };
}

function asJson<Value>(value: Value): Value {
  return JSON.parse(JSON.stringify(value)) as Value;
}

/** The path of the first difference, and both values from just before it. */
function differenceOf(recorded: unknown, now: unknown, path: string): string | undefined {
  if (recorded === now) return undefined;
  if ((isRecord(recorded) && isRecord(now)) || (Array.isArray(recorded) && Array.isArray(now))) {
    for (const key of new Set([...Object.keys(recorded), ...Object.keys(now)])) {
      const step = Array.isArray(now) ? `[${key}]` : `${path && "."}${key}`;
      const difference = differenceOf(Reflect.get(recorded, key), Reflect.get(now, key), path + step);
      if (difference) return difference;
    }
    return undefined;
  }
  const [before = "(nothing)", after = "(nothing)"] = [recorded, now].map((value): string | undefined =>
    JSON.stringify(value),
  );
  let common = 0;
  while (common < before.length && before[common] === after[common]) common++;
  const from = Math.max(0, common - EXCERPT / 4);
  const excerpt = (text: string): string =>
    `${from > 0 ? "…" : ""}${text.slice(from, from + EXCERPT)}${text.length > from + EXCERPT ? "…" : ""}`;
  return `${path}:\n  recorded: ${excerpt(before)}\n  now:      ${excerpt(after)}`;
}
