import type { Reading, ReadSettings } from "../protocol/arguments.js";
import { andThen } from "../protocol/awaitable.js";
import type { Awaitable } from "../protocol/awaitable.js";
import { pointerTo } from "../protocol/json.js";
import type { Repair } from "../protocol/repair.js";
import type { Issue } from "../protocol/result.js";
import type { StandardResult } from "../protocol/standard-schema.js";
import type { Shape } from "../schema/branch.js";
import type { Input, Validate } from "../schema/input.js";
import { Shapes } from "../schema/shapes.js";
import { pathOf } from "../schema/standard.js";
import { memberAt, stepsOf } from "../schema/subschemas.js";
import { droppedKeys } from "./dropped-keys.js";
import { explain, issueOf, touching } from "./explain.js";
import { Fitting } from "./fit.js";
import type { FitSettings } from "./fit.js";
import { depthLimit } from "./limits.js";
import { copyCounting, MANY_LEVELS, MANY_MEMBERS, stripsUnknownKeys, survives } from "./quick-checks.js";
import { refusal } from "./refusal.js";
import { applied, CLEAN, findings, KEPT_FAULTS } from "./verdict.js";
import type { Finding, Permits, Verdict } from "./verdict.js";

type Result = StandardResult<unknown>;
type Json = Record<string, unknown>;

const shapes = new WeakMap<Input, Shape>();

export function shapeOf(input: Input): Shape {
  let shape = shapes.get(input);
  if (!shape) shapes.set(input, (shape = new Shapes(input.schema, input.vendor).root));
  return shape;
}

/** Decides on one object of arguments: valid as sent, valid once its failing paths are repaired, or refused. */
export class Judge {
  readonly #input: Input;
  readonly #settings: FitSettings;

  constructor(input: Input, settings: ReadSettings, fromText: boolean) {
    this.#input = input;
    // Valibot describes a loose object as it does a plain one, and so may a JSON Schema that the host wrote.
    const mayKeepStrays = stripsUnknownKeys(input.vendor) && (input.vendor === "valibot" || input.describedApart);
    this.#settings = {
      repair: settings.repair,
      fromText,
      deepest: depthLimit(settings),
      stopEarly: true,
      mayKeepStrays,
    };
  }

  /** `known` is the validator's answer for the value as sent, if it has been asked. */
  read(value: Json, repairs: readonly Repair[], known?: Result): Awaitable<Reading> {
    const { vendor } = this.#input;
    const fitting = new Fitting(this.#settings);
    const verdict = fitting.fit(shapeOf(this.#input), value);
    const many = verdict.faults + verdict.strays >= KEPT_FAULTS;
    const bulky = fitting.members > MANY_MEMBERS;
    const tangled = vendor !== undefined && !known && fitting.unionLevels >= MANY_LEVELS;
    // What plain JSON Schema's shape finds wrong is wrong. A library may accept more than it describes.
    const certain = !vendor || verdict.firm;
    if (verdict.faults > 0 && (tangled || (certain && (many || bulky)))) {
      const found = [...findings(verdict)].filter(({ kind }) => kind !== "stray");
      return refusal(explain(found, [], value, false));
    }
    if (many) return this.#readMany(value, repairs, verdict, known);
    return this.#repair(value, repairs, verdict, !vendor || tangled || (bulky && !known), known);
  }

  /** The part that was looked at is enough to learn whether the library agrees, and spares it listing every fault. */
  #readMany(value: Json, repairs: readonly Repair[], partial: Verdict, known?: Result): Awaitable<Reading> {
    const sample = applied(value, partial) as Json;
    return andThen(known && !known.issues ? known : this.#validate(sample), (result) => {
      const found = [...unexcused(partial, sample, result)];
      const suspects = new Set(found.map(({ keys }) => keys.reduce<string>(pointerTo, "")));
      const confirmed = Array.from(result.issues ?? []).filter((issue) => suspects.has(pathOf(issue)));
      if (confirmed.length > 0 || ("value" in result && found.some(({ kind }) => kind === "stray"))) {
        return refusal(explain(found, confirmed, sample, true), true);
      }
      const whole = new Fitting({ ...this.#settings, stopEarly: false }).fit(shapeOf(this.#input), value);
      return this.#repair(value, repairs, whole, false, known);
    });
  }

  /** Repairs the paths at which the library finds fault, or all that need it if the library is to go `unasked`. */
  #repair(
    value: Json,
    repairs: readonly Repair[],
    verdict: Verdict,
    unasked: boolean,
    known?: Result,
  ): Awaitable<Reading> {
    const attempt = (permits?: Permits, asSent?: Result): Awaitable<Reading> => {
      const made = [...repairs];
      const json = applied(value, verdict, permits, made) as Json;
      const result = (made.length === repairs.length && asSent) || this.#validate(json);
      return andThen(result, (settled) => this.#conclude(json, made, verdict, settled));
    };
    if (unasked || verdict.edits === 0) return attempt(undefined, known);
    return andThen(known ?? this.#validate(applied(value, CLEAN) as Json), (asSent) => {
      const failing = touching(Array.from(asSent.issues ?? [], pathOf));
      const withheld = new Map<string, unknown>();
      const permits: Permits = (path, meant) => failing(path) || !withheld.set(path, meant);
      return andThen(attempt(permits, asSent), (reading) => {
        // A union reports a wrong tag alone, and only then the faults behind it.
        if (!reading.ok) return withheld.size > 0 && asSent.issues ? attempt() : reading;
        const output = this.#input.single ? { input: reading.value } : reading.value;
        const misread = new Set(
          [...withheld]
            .filter(([path, meant]) => isMiscoerced(reading.json, output, path, meant))
            .map(([path]) => path),
        );
        return misread.size > 0 ? attempt((path) => failing(path) || misread.has(path)) : reading;
      });
    });
  }

  #validate(json: Json): Awaitable<Result> {
    return (this.#input.validate as Validate)(copyCounting(json, { keys: 0 }));
  }

  #conclude(json: Json, repairs: Repair[], verdict: Verdict, result: Result): Awaitable<Reading> {
    const { vendor, single } = this.#input;
    const found = unexcused(verdict, json, result);
    if (result.issues) return refusal(explain(found, result.issues, json, vendor !== undefined));
    const output = result.value;
    const issues: Issue[] = [];
    for (const finding of found) {
      if (finding.kind !== "mismatch" && finding.kind !== "bound" && issues.push(issueOf(finding)) > 20) break;
    }
    if (issues.length > 0) return refusal(issues);
    return andThen(vendor ? droppedKeys(this.#input, shapeOf(this.#input), json, output) : [], (dropped) =>
      dropped.length > 0
        ? refusal(dropped)
        : { ok: true, json, value: single ? (output as Json).input : output, repairs },
    );
  }
}

/** A verdict's findings, less the stray keys that the library kept, which it does only when told to. */
function* unexcused(verdict: Verdict, json: Json, result: Result): Generator<Finding> {
  // Valibot hands back its output even beside issues.
  const output = (result as { value?: unknown }).value;
  for (const finding of findings(verdict)) {
    if (finding.kind !== "stray" || !survives(memberAt(json, finding.keys), memberAt(output, finding.keys)))
      yield finding;
  }
}

/** Whether JavaScript's own coercion gave another value than was meant: true for "false", or 0 for null. */
function isMiscoerced(json: unknown, output: unknown, path: string, meant: unknown): boolean {
  const [sent, got] = [json, output].map((whole) => memberAt(whole, stepsOf(path)));
  return got !== meant && got !== sent && [Boolean, Number, String].some((coerce) => coerce(sent) === got);
}
