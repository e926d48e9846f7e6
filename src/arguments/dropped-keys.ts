import { andThen } from "../protocol/awaitable.js";
import type { Awaitable } from "../protocol/awaitable.js";
import { pointerTo } from "../protocol/json.js";
import type { Issue } from "../protocol/result.js";
import { typeOf } from "../schema/branch.js";
import type { Branch, Shape } from "../schema/branch.js";
import type { Input } from "../schema/input.js";
import { memberAt } from "../schema/subschemas.js";
import { outline, unknownMember } from "./expectation.js";
import { mergedKeys } from "./merged-keys.js";
import { isContainer, keysIn } from "./numeral.js";
import { copyCounting, survives } from "./quick-checks.js";
import { admitting, lists } from "./unions.js";

type Keys = readonly (string | number)[];
type Container = Record<string | number, unknown>;
type Doubt = { readonly keys: Keys; readonly words: () => string };

const MOST_ISSUES = 25;

/**
 * The keys that a library accepted and then threw away, although its JSON Schema allows them. A key that is missing
 * from the output is innocent if a transform had it, so each is judged by whether it can have reached one.
 */
export function droppedKeys(input: Input, root: Shape, json: unknown, output: unknown): Awaitable<Issue[]> {
  const dropped: Doubt[] = [];
  const doubts: Doubt[] = [];
  const keys: (string | number)[] = [];
  const visit = (shapes: readonly Shape[], sent: unknown, kept: unknown): void => {
    if (!isContainer(sent) || dropped.length >= MOST_ISSUES || survives(sent, kept)) return;
    const branches = candidates(shapes, sent, !input.describedApart);
    const free = Array.isArray(sent)
      ? []
      : Object.keys(sent).filter((key) => !branches.some(({ fields }) => fields.has(key)));
    for (const key of mergedKeys(free, kept)) dropped.push({ keys: [...keys, key], words: merged });
    for (const key of keysIn(sent)) {
      const slots = branches.map((branch) => branch.slot(key));
      const member = memberAt(kept, [key]);
      keys.push(key);
      if (member === undefined) {
        const dropper = branches.find((branch) => /unmentioned|forbidden/.test(branch.slot(key).standing));
        const vouched =
          !input.describedApart && slots.length > 0 && slots.every(({ standing }) => standing === "declared");
        if (dropper) dropped.push({ keys: [...keys], words: () => droppedBy(dropper, branches, key, sent) });
        else if (key === "__proto__") dropped.push({ keys: [...keys], words: ignored });
        else if (!vouched && (typeof key === "string" || input.describedApart))
          doubts.push({ keys: [...keys], words: ignored });
      }
      if (isContainer(sent[key])) visit([...new Set(slots.map(({ shape }) => shape))], sent[key], member);
      keys.pop();
    }
  };
  visit([root], json, output);
  return andThen(dropped.length > 0 || doubts.length === 0 ? dropped : unread(input, json, doubts), (found) =>
    found
      .slice(0, MOST_ISSUES)
      .map((doubt) => ({ path: doubt.keys.reduce<string>(pointerTo, ""), message: doubt.words() })),
  );
}

const ignored = (): string => "this field would be ignored; leave it out";
const merged = (): string => "this key is another spelling of one beside it, so a value would be lost; send it once";

function droppedBy(dropper: Branch, branches: readonly Branch[], key: string | number, holder: object): string {
  if (!branches.some((branch) => branch.fields.has(key as string))) return unknownMember(dropper, key, holder);
  return `this field would be ignored, because the value is read as the alternative ${outline(dropper)}`;
}

/** The branches that a library may have taken. Types rule none out, since it may coerce and refine unseen. */
function candidates(shapes: readonly Shape[], sent: Container, closedIsStrict: boolean): readonly Branch[] {
  const branches = shapes.flatMap((shape) => admitting(shape, typeOf(sent)));
  if (branches.length < 2) return branches;
  const keys = [...keysIn(sent)];
  const possible = branches.filter(
    (branch) =>
      [...branch.required].every((key) => Object.hasOwn(sent, key)) &&
      keys.every((key) => typeof key === "number" || lists(branch, key, sent[key]) !== false) &&
      !(closedIsStrict && keys.some((key) => branch.slot(key).standing === "forbidden")),
  );
  return possible.length > 0 ? possible : branches;
}

/** Validates once more, to see which of the doubted keys are neither read by the library nor handed on. */
function unread(input: Input, json: unknown, doubts: readonly Doubt[]): Awaitable<Doubt[]> {
  const watched = copyCounting(json, { keys: 0 }) as Container;
  const waiting = new Set(doubts);
  // Inner keys first, so that reaching them trips no watch.
  for (const doubt of doubts.toReversed()) {
    const holder = memberAt(watched, doubt.keys.slice(0, -1)) as Container;
    const key = doubt.keys.at(-1) as string;
    let value = holder[key];
    const get = (): unknown => (waiting.delete(doubt), value);
    Object.defineProperty(holder, key, {
      get,
      set(next: unknown) {
        value = next;
      },
      enumerable: true,
      configurable: true,
    });
  }
  return andThen(input.validate?.(watched), (result) => {
    const reached = new Set<unknown>([result && !result.issues ? result.value : undefined]);
    for (const value of reached) {
      if (!isContainer(value)) continue;
      for (const member of value instanceof Map || value instanceof Set ? value.values() : Object.values(value))
        reached.add(member);
    }
    return [...waiting];
  });
}
