/** A parameter's type, JSON values that it should take, and values that it should not. */
export type Signature = [type: string, good: unknown[], bad: unknown[]];

export const IMPORTED_TYPES = `
export interface Address { street: string; zip?: number }
export type Size = "small" | "large";
export interface Page<Item> { items: Item[]; next: string | null }
export default interface Named { name: string }
`;

export const DECLARATIONS = `
import type Named from "./types.js";
import type { Address, Page, Size } from "./types.js";
import type * as types from "./types.js";
enum Level { Low = 1, High = 5 }
interface Person extends Named { age: number; home?: Address }
interface Tree { value: number; children?: Tree[] }
interface Ping { pong?: Pong }
interface Pong { ping: Ping; count: number }
interface Merged { a: string }
interface Merged { b: number }
class Point { x!: number; y?: number }
type Json = string | number | boolean | null | Json[] | { [key: string]: Json };
type Shape = { kind: "circle"; radius: number } | { kind: "square"; side: number };
type Expression = number | ["add", Expression, Expression] | ["negate", Expression];
type List<Item> = { head: Item; tail: List<Item> | null };
type Flags<Type> = { [Key in keyof Type]: boolean };
type DeepPartial<Type> = Type extends object ? { [Key in keyof Type]?: DeepPartial<Type[Key]> } : Type;
type Getters<Type> = { [Key in keyof Type & string as \`get_\${Key}\`]: Type[Key] };
const UNITS = ["kg", "lb"] as const;
const DEFAULTS = { retries: 3, label: "none" };
`;

const circle = { kind: "circle", radius: 1 };
const square = { kind: "square", side: 1 };

export const SIGNATURES: Signature[] = [
  ["string", ["", "a"], [1, null, ["a"]]],
  ["number", [0, -1.5], ["1", null, true]],
  ["boolean", [true, false], [0, "true"]],
  ["null", [null], [0, "null"]],
  ["true", [true], [false]],
  ['"a"', ["a"], ["b", "A"]],
  ["-2.5", [-2.5], [2.5]],
  ['"z" | "a"', ["z", "a"], ["m"]],
  ["1 | 2 | 3", [1, 3], [4, "1"]],
  ['"auto" | 0 | false', ["auto", 0, false], [true, 1, ""]],
  ['"auto" | number', ["auto", 7], ["manual"]],
  ['"known" | (string & {})', ["known", "other"], [1]],
  ["string | null", ["a", null], [1]],
  ["string | number | boolean", ["a", 1, false], [null, {}]],
  ["Level", [1, 5], [2, "Low"]],
  ["Level.High", [5], [1]],
  ["keyof typeof Level", ["Low"], [1, "Mid"]],
  ["Size", ["small"], ["medium"]],
  ["types.Size | null", ["large", null], ["tiny"]],
  ['import("./types.js").Address', [{ street: "a" }], [{}]],
  ["(typeof UNITS)[number]", ["kg"], ["g"]],
  ["typeof DEFAULTS", [{ retries: 1, label: "" }], [{ retries: 1 }]],
  ["`id_${string}`", ["id_", "id_a\nb"], ["xid_", "id"]],
  ["`${number}px`", ["1px", "-1.5px"], ["px", "apx", "1 px!"]],
  ["`${Size}.(${1 | 2})`", ["small.(1)"], ["small.(3)"]],
  ["`$.${string}[]`", ["$.a[]"], ["$xa[]"]],
  ["Uppercase<Size>", ["SMALL"], ["small"]],
  ["string[]", [[], ["a"]], ["a", [1], [null]]],
  ["readonly number[]", [[1]], [["1"]]],
  ["Array<Size | number>", [["small", 1]], [["x"]]],
  ["ReadonlyArray<boolean>", [[true]], [[1]]],
  ["number[][]", [[[1], []]], [[1]]],
  ["string | string[]", ["a", ["a"]], [[1]]],
  ["string[] | number[]", [["a"], [1]], [["a", 1]]],
  ["[]", [[]], [[1]]],
  ["[string, number]", [["a", 1]], [["a"], [1, "a"], ["a", 1, 2]]],
  ["readonly [x: number, y?: number]", [[1], [1, 2]], [[], [1, 2, 3], [1, null]]],
  ["[string, ...number[]]", [["a"], ["a", 1, 2]], [[], ["a", "b"]]],
  ["[...[string, string], boolean]", [["a", "b", true]], [["a", true]]],
  ["{ a: string; b?: number }", [{ a: "" }, { a: "", b: 1 }], [{}, { a: "", c: 1 }, { a: "", b: null }]],
  ['{ "a-b": 1; "a/b~"?: 2; 0: string }', [{ "a-b": 1, 0: "" }], [{ "a-b": 1 }]],
  ["{ __typename: string }", [{ __typename: "" }], [{ ___typename: "" }]],
  ["{ a: { b: { c: null } } }", [{ a: { b: { c: null } } }], [{ a: { b: { c: null, d: 1 } } }]],
  ["Record<string, number>", [{}, { a: 1 }], [{ a: "1" }, [1]]],
  ["Record<Size, number>", [{ small: 1, large: 2 }], [{ small: 1 }, { small: 1, large: 2, huge: 3 }]],
  ["Partial<Record<Size, number>>", [{}, { small: 1 }], [{ huge: 1 }]],
  ["Record<number, string>", [{ 1: "a", "-2.5": "b" }], [{ a: "a" }, { 1: 1 }]],
  ["Record<`x-${string}`, string>", [{ "x-a": "" }], [{ y: "" }, { "x-a": 1 }]],
  ["Record<string, never>", [{}], [{ a: 1 }]],
  ["Record<string, unknown>", [{ a: [null] }], ["a", null]],
  ["{ total: number; [name: string]: number }", [{ total: 1, a: 2 }], [{ a: 2 }, { total: 1, a: "" }]],
  ["unknown[]", [[1, "a", null]], [{}]],
  ["Address", [{ street: "a", zip: 1 }], [{ zip: 1 }, { street: "a", city: "b" }]],
  ["Person", [{ name: "", age: 1, home: { street: "" } }], [{ age: 1 }, { name: "", age: 1, home: {} }]],
  ["Merged", [{ a: "", b: 1 }], [{ a: "" }]],
  ["Point", [{ x: 1 }], [{ y: 1 }]],
  ["Page<Address>", [{ items: [{ street: "" }], next: null }], [{ items: [1], next: null }, { items: [] }]],
  ["Partial<Person>", [{}, { age: 1 }], [{ age: "" }]],
  ["Required<Address>", [{ street: "", zip: 1 }], [{ street: "" }]],
  ["Readonly<Address>", [{ street: "" }], [{ street: 1 }]],
  ['Pick<Person, "name">', [{ name: "" }], [{ name: "", age: 1 }]],
  ['Omit<Person, "name">', [{ age: 1 }], [{ name: "", age: 1 }]],
  ['Exclude<Size, "small">', ["large"], ["small"]],
  ['Extract<Shape, { kind: "circle" }>', [circle], [square]],
  ["NonNullable<string | null>", [""], [null]],
  ['Person["home"]', [{ street: "" }], [null]],
  ["keyof Address", ["zip"], ["city"]],
  ["Flags<Address>", [{ street: true }], [{ street: "" }]],
  ["DeepPartial<Person>", [{ home: {} }], [{ home: { street: 1 } }]],
  ["Getters<Named>", [{ get_name: "" }], [{ name: "" }]],
  ["Named & Address", [{ name: "", street: "" }], [{ name: "" }, { name: "", street: "", x: 1 }]],
  ["{ a: string | number } & { a: string }", [{ a: "" }], [{ a: 1 }]],
  ["Shape", [circle, square], [{ kind: "circle", side: 1 }, { kind: "line" }, { ...circle, side: 1 }]],
  ["Shape & Named", [{ ...circle, name: "" }], [circle]],
  ['Shape & { kind: "square" }', [square], [circle]],
  ["{ a: string; b?: never } | { a?: never; b: number }", [{ a: "" }, { b: 1 }], [{ a: "", b: 1 }, {}]],
  ["Tree", [{ value: 1, children: [{ value: 2, children: [] }] }], [{ value: 1, children: [{ children: [] }] }]],
  ["Ping", [{ pong: { ping: {}, count: 1 } }], [{ pong: { ping: { pong: { ping: {} } }, count: 1 } }]],
  ["{ data?: Json }", [{ data: { a: [1, null, { b: "" }] } }], [{ other: 1 }]],
  [
    "Expression",
    [["add", 1, ["negate", 2]]],
    [
      ["add", 1],
      ["negate", ["negate", "2"]],
    ],
  ],
  [
    "[List<string>, List<number>]",
    [
      [
        { head: "", tail: null },
        { head: 1, tail: { head: 2, tail: null } },
      ],
    ],
    [
      [
        { head: "", tail: { head: 1, tail: null } },
        { head: 1, tail: null },
      ],
    ],
  ],
];
