// Holds the argument reader against JSON.parse.
// After a build: node --import toolhaft/register scripts/fuzz-reader.ts [seconds] [seed]
import assert from "node:assert/strict";
import fc from "fast-check";
import { partialArguments, tool, toolbox } from "toolhaft";
import type { ToolResult } from "toolhaft";

const seconds = Number(process.argv[2] ?? 600);
const firstSeed = Number(process.argv[3] ?? 1);

const echo = tool({
  name: "echo",
  description: "Returns its input.",
  input: { type: "object" },
  execute: (input) => input,
});
const lenient = toolbox([echo]);
const strict = toolbox([echo], { repair: false });
const call = (box: typeof lenient, text: string): Promise<ToolResult> =>
  box.execute({ id: "1", name: "echo", arguments: text });

const SPLINTERS = [
  ..."{}[]\"',:\\/ \n\t\r-+.eE019ux`<>\0\ud83dé".split(""),
  ...String.raw`true null None False \u00e9 \ud83d \n \\ \" "a":1, "__proto__":{"x":1}, {} </tool_call>`.split(" "),
  ..."``` 9007199254740993 1e999 -0 1.0".split(" "),
  "x".repeat(40),
];
const keys = fc.oneof(
  fc.constantFrom("a", "b", "", "__proto__", "constructor", 'a":'),
  fc.string({ unit: "binary", maxLength: 3 }),
);
const { object } = fc.letrec((again) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.oneof(fc.constantFrom(null, true, false), fc.integer(), fc.double({ noNaN: true, min: -1e15, max: 1e15 })),
    fc.string({ unit: fc.constantFrom(...SPLINTERS) }),
    fc.array(again("value"), { maxLength: 3 }),
    again("object"),
  ),
  object: fc.dictionary(keys, again("value"), { maxKeys: 4 }),
}));
const splices = fc.array(fc.tuple(fc.nat(), fc.nat(2), fc.constantFrom("", ...SPLINTERS)), { maxLength: 3 });
const texts = fc.tuple(object, fc.constantFrom("", " ", "\t"), splices).map(([value, indent, edits]) =>
  edits.reduce(
    (text, [place, removed, added]) => {
      const at = place % (text.length + 1);
      return text.slice(0, at) + added + text.slice(at + removed);
    },
    JSON.stringify(value, null, indent),
  ),
);

function parsed(text: string): object | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === "object" && value !== null && !Array.isArray(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** What JSON.parse loses in valid text, found without the reader's help. */
function losses(text: string, value: object): { repeats: boolean; rounds: boolean } {
  const outsideStrings = (json: string): string => json.replace(/"(?:[^"\\]|\\.)*"/gs, '""');
  const bare = outsideStrings(text);
  const numbers = bare.match(/-?\d[\d.eE+-]*/g) ?? [];
  return {
    repeats: bare.split(":").length !== outsideStrings(JSON.stringify(value)).split(":").length,
    rounds: numbers.some(
      (number) => !Number.isFinite(Number(number)) || (/^-?\d+$/.test(number) && !Number.isSafeInteger(Number(number))),
    ),
  };
}

const counts = { texts: 0, valid: 0, repaired: 0 };

async function check(text: string, cut: number): Promise<void> {
  counts.texts++;
  const expected = parsed(text);
  const [repaired, exact] = [await call(lenient, text), await call(strict, text)];
  for (const result of [repaired, exact]) if (result.status === "error") assert.match(result.error.code, /_arguments$/);
  assert.deepEqual(Object.keys(Object.prototype), []);
  const stream = partialArguments();
  const at = cut % (text.length + 1);
  stream.push(text.slice(0, at));
  stream.push(text.slice(at));
  if (!expected) {
    assert.equal(exact.status, "error", "ran on what JSON.parse refuses");
    if (repaired.status !== "ok") return;
    counts.repaired++;
    assert.notDeepEqual(repaired.repairs, [], "repaired without saying so");
    return;
  }
  const { repeats, rounds } = losses(text, expected);
  if (rounds) assert.equal(exact.status, "error", "rounded a number");
  if (exact.status === "ok") assert.deepEqual(exact.artifact, expected);
  if (repeats || rounds) return;
  counts.valid++;
  // The closing tag sends valid JSON through the lenient reader, which must then agree with JSON.parse.
  for (const result of [exact, repaired, await call(lenient, `${text}</tool_call>`)]) {
    assert.deepEqual(result.status === "ok" ? result.artifact : result, expected);
  }
  const repeated = await call(
    lenient,
    text.replace("{", `{"twice":1,"twice":2${Object.keys(expected).length > 0 ? "," : ""}`),
  );
  const repeatedLast = await call(
    lenient,
    text.replace(/\}\s*$/, `${Object.keys(expected).length > 0 ? "," : ""}"twice":1,"twice":2}`),
  );
  assert.deepEqual([repeated.status, repeatedLast.status], ["error", "error"], "missed a repeated key");
  const prefix = text.trim().slice(0, 1 + (cut % (text.trim().length - 1)));
  const early = await call(lenient, prefix);
  assert.equal(early.status === "error" && early.error.code, "truncated_arguments", prefix);
  // UTF-8 cannot carry half of a surrogate pair.
  if (!/\\ud[89a-f]/i.test(text) && text.isWellFormed()) assert.deepEqual(stream.value, expected);
}

const end = Date.now() + seconds * 1000;
for (let seed = firstSeed; Date.now() < end; seed++) {
  await fc.assert(fc.asyncProperty(texts, fc.nat(), check), { seed, numRuns: 2000, includeErrorInReport: true });
}
console.log(
  `No disagreement in ${seconds} s: ${counts.texts} texts, ${counts.valid} valid, ${counts.repaired} repaired.`,
);
