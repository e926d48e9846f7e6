import type { Node } from "typescript/ast";
import type { Checker, Program, Type } from "typescript/sync";
import type { JsonValue } from "../../protocol/json.js";
import type { Departure } from "../../tool/derived-function.js";

/** Marks the schema of a `Date`. A symbol survives a spread and stays out of JSON. */
export const IS_DATE = Symbol("date");

/** The part of JSON Schema that the compiler writes. */
export type Schema = {
  type?: "string" | "number" | "integer" | "boolean" | "null" | "array" | "object";
  description?: string;
  const?: JsonValue;
  enum?: JsonValue[];
  anyOf?: Schema[];
  allOf?: Schema[];
  prefixItems?: Schema[];
  items?: Schema | false;
  properties?: Record<string, Schema>;
  required?: string[];
  patternProperties?: Record<string, Schema>;
  additionalProperties?: Schema | false;
  $ref?: string;
  $defs?: Record<string, Schema>;
  [IS_DATE]?: true;
  [keyword: string]: unknown;
};

/** A type as its author wrote it, with what the type parameters around it stand for. */
export type Written = { node: Node; scope?: ReadonlyMap<string, Written> };

/** Where a type is met: `path` is how an error names it, such as `options.items[]`. */
export type Place = {
  path: string;
  written?: Written;
  /**
   * Whether a library declares this member. Used to tell if a type is the library's when its source text is unknown.
   */
  isLibraryMember?: boolean;
};

/** The state of deriving one function's schema. */
export interface Walk {
  readonly checker: Checker;
  readonly program: Program;
  /** Some JSON type here is not assignable to the type it came from, as a string is not to an enum. */
  needsCast: boolean;
  schemaOf(type: Type, place: Place): Schema;
  /** The sentence follows the path: "has the type ...". Returns a stand-in, so that the walk can go on. */
  refuse(place: Place, sentence: string): Schema;
  /** Where the schema had to depart from the types. `toolhaft check` tells of each. */
  readonly departures: Departure[];
}
