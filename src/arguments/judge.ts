import type { Reading, ReadSettings } from "../protocol/arguments.js";
import { andThen } from "../protocol/awaitable.js";
import type { Awaitable } from "../protocol/awaitable.js";
import type { Repair } from "../protocol/repair.js";
import type { Issue } from "../protocol/result.js";
import type { StandardResult } from "../protocol/standard-schema.js";
import type { Shape } from "../schema/branch.js";
import type { Input, Validate } from "../schema/input.js";
import { Shapes } from "../schema/shapes.js";
import { pathOf } from "../schema/standard.js";
import { droppedKeys, memberAt } from "./dropped-keys.js";
import { explain, issueOf, touching } from "./explain.js";
import { Fitting } from "./fit.js";
import { depthLimit } from "./limits.js";
import { copyCounting, stripsUnknownKeys, survives } from "./quick-checks.js";
import { refusal } from "./refusal.js";
import { applied, CLEAN, findings } from "./verdict.js";
import type { Finding, Verdict } from "./verdict.js";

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
  readonly #fitting: Fitting;

  constructor(input: Input, settings: ReadSettings, fromText: boolean) {
    this.#input = input;
    this.#fitting = new Fitting({ repair: settings.repair, fromText, deepest: depthLimit(settings) });
  }

  read(value: Json, repairs: readonly Repair[], known?: Result): Awaitable<Reading> {
    const verdict = this.#fitting.fit(shapeOf(this.#input), value);
    const attempt = (permits: (path: string) => boolean): Awaitable<Reading> => {
      const made = [...repairs];
      const json = applied(value, verdict, permits, made) as Json;
      const unchanged = made.length === repairs.length;
      return andThen((unchanged && known) || this.#validate(json), (result) => this.#conclude(json, made, verdict, result));
    };
    // What plain JSON Schema's shape finds wrong is wrong. A library may accept more than it describes, so it is asked first.
    if (!this.#input.vendor || verdict.edits === 0) return attempt(() => true);
    return andThen(known ?? this.#validate(applied(value, CLEAN) as Json), (result) => {
      known = result;
      const failing = touching(Array.from(result.issues ?? [], pathOf));
      let withheld = false;
      const first = attempt((path) => failing(path) || !(withheld = true));
      // A union reports a wrong tag alone, and only then the faults behind it.
      return andThen(first, (reading) => (!reading.ok && withheld && result.issues ? attempt(() => true) : reading));
    });
  }

  #validate(json: Json): Awaitable<Result> {
    return (this.#input.validate as Validate)(copyCounting(json, { keys: 0 }));
  }

  #conclude(json: Json, repairs: Repair[], verdict: Verdict, result: Result): Awaitable<Reading> {
    const { vendor, single } = this.#input;
    // Valibot hands back its output even beside issues. Only the output tells its loose objects from its plain ones.
    const output = (result as { value?: unknown }).value;
    const expresslyKept = ({ keys }: Finding): boolean => stripsUnknownKeys(vendor) && survives(memberAt(json, keys), memberAt(output, keys));
    const standing = function* (): Generator<Finding> {
      for (const finding of findings(verdict)) if (finding.kind !== "stray" || !expresslyKept(finding)) yield finding;
    };
    if (result.issues) return refusal(explain(standing(), result.issues, json, vendor !== undefined));
    const issues: Issue[] = [];
    for (const finding of standing()) {
      if (finding.kind !== "mismatch" && finding.kind !== "bound" && issues.push(issueOf(finding)) > 20) break;
    }
    if (issues.length > 0) return refusal(issues);
    return andThen(vendor ? droppedKeys(this.#input, shapeOf(this.#input), json, output) : [], (dropped) =>
      dropped.length > 0 ? refusal(dropped) : { ok: true, json, value: single ? (output as Json).input : output, repairs },
    );
  }
}
