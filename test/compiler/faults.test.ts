import { beforeAll, expect, test } from "vitest";
import { compiled } from "./project.js";

const taking = (parameters: string, tags = ""): string => `/** Do. @tool ${tags} */ function NAME(${parameters}) {}`;

/** One line of source, and what the error for that line says. */
const FAULTS: [source: string, message: RegExp][] = [
  [taking("a: any"), /Parameter "a" of "f0" has the type any.*write unknown/],
  [taking("a"), /"a".*type any/],
  [taking("a: Record<string, any>"), /"a\[key\]".*type any/],
  [taking("a: Missing"), /"a".*cannot be resolved \(Missing\)/],
  [taking("a: Unimported[]"), /"a\[\]".*cannot be resolved/],
  [taking("a: Orphan"), /"a".*extends Missing, which cannot be found/],
  [taking("a: object"), /"a".*Record<string, unknown>/],
  [taking("a: bigint"), /"a".*bigint, which JSON cannot carry. Use number/],
  [taking("a: symbol"), /"a".*JSON cannot carry/],
  [taking("a: undefined"), /"a".*JSON cannot carry/],
  [taking("a: never"), /"a".*JSON cannot carry/],
  [taking("a: () => void"), /"a".*JSON cannot carry.*Injected/],
  [taking("a: Function"), /"a".*JSON cannot carry/],
  [taking("a: Map<string, number>"), /"a".*Use Record<string, T>/],
  [taking("a: Promise<string>"), /"a".*JSON cannot carry/],
  [taking("a: Secret"), /"a.code".*private/],
  [taking("a: Hidden"), /"a".*JSON cannot carry/],
  [taking("a: { rows: { tags: Set<string> }[] }"), /"a.rows\[\].tags".*Use an array/],
  [taking("a: { [Symbol.toStringTag]: string }"), /"a".*keyed by a symbol/],
  [taking("a: string | RegExp"), /"a".*RegExp/],
  [taking("a: [...string[], number]"), /"a".*Put the rest last/],
  [taking("a: Lowercase<string>"), /"a".*@pattern/],
  [taking("a: Endless<string>"), /"a".*expands past/],
  ["/** Do. @tool */ function NAME<Type>(a: Type) {}", /"a".*could be anything/],
  [taking("a: { inner: { user: Injected<string, 'user'> } }"), /"a.inner.user".*too deep/],
  [taking("a: Injected<string, string>"), /"a".*single literal key/],
  [taking("a: Injected<string, 'x' | 'y'>"), /"a".*single literal key/],
  [taking("a: Injected<string, 'x'> | number"), /"a".*only some branches/],
  [taking("a: Injected<Missing, 'x'>"), /"a".*cannot be resolved/],
  [taking("a: Pick<Injected<{ id: string }, 'user'>, 'id'>"), /"a".*loses its mark/],
  [taking("a: string, { a: b }: { a: number }"), /two arguments named "a"/],
  [taking("a: string, [b]: [number]"), /"\[b\]".*Name it in a @param/],
  [taking("this: Date"), /"this"/],
  [taking("query: string", "@param qeury Words."), /"@param qeury", which names no parameter. Did you mean "query"\?/],
  [taking("o: { limit: number }", "@param o.limti N."), /names no parameter. Did you mean "o.limit"\?/],
  [taking("{ a, unit }: { a: 1; unit: 2 }", "@param a A. @param untis U."), /"@param untis", which names no parameter/],
  [taking("a: string", "@param a A. @param a B."), /twice/],
  [taking("a: string", "@param a {@minimum 1}"), /applies only to numbers/],
  [taking("a: number", "@param a {@minimum one}"), /Give it a number/],
  [taking("a: number", "@param a {@minimun 1}"), /Did you mean @minimum\?/],
  [taking("a: number", "@param a {@minimum 2} {@maximum 1}"), /no value meets/],
  [taking("a: string", "@param a {@pattern (}"), /regular expression/],
  [taking("a: number", "@minimum 1"), /outside a @param/],
  [taking("", "@effect delete"), /read, idempotent or write/],
  [taking("", "@approval amount > 50"), /options of tool\(fn, options\)/],
  [taking("", "two words"), /one name or nothing/],
  ["/** @aproval @tool */ function NAME() {}", /Did you mean @approval\?/],
  ["/** @tool */ function NAME() {}", /has no description/],
  [taking("", "f0"), /The tool name "f0" is already used at line 2/],
  [
    "/** Do. @tool */ function NAME(a: string): void; function NAME(a: number): void; function NAME(a: unknown) {}",
    /has overloads/,
  ],
  ["/** Do. @tool */ const NAME = 3;", /something other than a function/],
  ["class NAME { /** Do. @tool */ #run() {} }", /private or computed/],
  ["/** Do. @tool */ export default () => {};", /has no name/],
];

const TYPES = `
  import type { Unimported } from "./nowhere.js";
  interface Orphan extends Missing { a: string }
  class Secret { private code = 1 }
  class Hidden { #code = 1 }
  type Endless<Type> = { left: Endless<Type[]>; right: Endless<[Type]> };`;

let lines: string[];

beforeAll(async () => {
  const source = FAULTS.map(([line], index) => `\n${line.replaceAll("NAME", `f${index}`)}`).join("");
  lines = await compiled(source + TYPES).then(
    () => [],
    (error: Error) => error.message.split("\n"),
  );
});

test.each(FAULTS.map(([source, message], index) => ({ source, message, line: index + 2 })))(
  "one run reports, at its line, $source",
  ({ message, line }) => {
    expect(lines.filter((text) => text.includes(`tools.ts:${line}: `)).join("\n")).toMatch(message);
  },
);

test("a fault is shown at the line of its parameter or tag", async () => {
  const source = "\n/**\n * Do.\n * @tool\n * @param c C.\n */\nfunction f(\n  a: string,\n  b: bigint,\n) {}";
  await expect(compiled(source)).rejects.toThrow(/tools\.ts:5: .*"@param c".*\n.*tools\.ts:9: Parameter "b"/);
});

test("a syntax error is shown with its line", async () => {
  await expect(compiled("\n/** Do. @tool */\nfunction f(a: string {}")).rejects.toThrow(/tools\.ts:3: ',' expected/);
});
