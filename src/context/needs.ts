import type { Injections } from "./keys.js";

/** Flattens an intersection, so that editors and errors show one object. */
export type Simplify<T> = { [Name in keyof T]: T[Name] } & {};

/** The context of a tool that injects none of your application's values. */
export type NoContext = Record<never, never>;

type Received<Key> = Key extends { readonly "~value"?: () => infer Value } ? Value : never;

/** The second parameter of `execute`: one value for each key of `inject`. */
export type InjectedValues<Inject extends Injections> = { -readonly [Name in keyof Inject]: Received<Inject[Name]> };

type Only<Inject, Kind> = { [Name in keyof Inject as Inject[Name] extends Kind ? Name : never]: Inject[Name] };
type RequiredKeys<Inject> = Only<Inject, { source: "host"; isRequired: true }>;
type OptionalKeys<Inject> = Only<Inject, { source: "host"; isRequired: false }>;

/** The context that your application must pass to a tool with this `inject`. */
export type HostValues<Inject extends Injections> = Simplify<
  { -readonly [Name in keyof RequiredKeys<Inject>]: Received<RequiredKeys<Inject>[Name]> } & {
    -readonly [Name in keyof OptionalKeys<Inject>]?: Received<OptionalKeys<Inject>[Name]>;
  }
>;

/** Records the context that a tool, a toolbox or an agent needs, so that TypeScript can check a call's options. */
export interface Needs<Context> {
  // A function property, because TypeScript checks methods bivariantly and would accept a tool whose context is missing.
  readonly "~context"?: (context: Context) => void;
}

type IsAny<T> = 0 extends 1 & T ? true : false;

// Equal pairs collapse in a union. That keeps a toolbox of a thousand tools quick to check, where intersecting
// their whole contexts is not. An `any` is dropped, so that one loose tool cannot switch checking off for the rest.
type Pairs<Context> =
  IsAny<Context> extends true
    ? never
    : {
        [Name in keyof Context]-?: Pair<
          Name,
          IsAny<Context[Name]> extends true ? unknown : Context[Name],
          NoContext extends Pick<Context, Name> ? false : true
        >;
      }[keyof Context];

type Pair<Name, Value, IsRequired> = { name: Name; accept: (value: Value) => void; isRequired: IsRequired };
type AnyPair = Pair<PropertyKey, never, boolean>;
type PairsOf<Member> = Member extends Needs<infer Context> ? Extract<Pairs<Context>, AnyPair> : never;

type Accepted<All extends AnyPair, Name> = Extract<All, { name: Name }>["accept"] extends (value: infer Value) => void
  ? Value
  : never;
type RequiredNames<All extends AnyPair> = Extract<All, { isRequired: true }>["name"];

type Combine<All extends AnyPair> = Simplify<
  { [Name in RequiredNames<All>]: Accepted<All, Name> } & {
    [Name in Exclude<All["name"], RequiredNames<All>>]?: Accepted<All, Name>;
  }
>;

/** The context that your application must pass to a tool, a toolbox or an agent, as in `ContextOf<typeof box>`. */
export type ContextOf<Members> = Combine<PairsOf<Members>>;

/** Without `strictNullChecks`, every type allows `undefined`, so only a "?" can say that a value may be absent. */
type MayBeAbsent<Values, Name extends keyof Values> = undefined extends string
  ? NoContext extends Pick<Values, Name>
    ? true
    : false
  : undefined extends Values[Name]
    ? unknown extends Values[Name]
      ? false
      : true
    : false;

/** The context that callers must still pass once `provide` has bound `Values`. */
export type Remaining<Context, Values> = Simplify<
  Omit<Context, { [Name in keyof Values]-?: MayBeAbsent<Values, Name> extends true ? never : Name }[keyof Values]>
>;

/** `Context`, which may also hold other values, since one context usually serves many tools. */
export type Holding<Context> = Context | (Context & Record<string, unknown>);

/** `Options` with `context`, which is required if any tool injects a value of your application's. */
export type WithContext<Context, Options> = Options &
  (NoContext extends Context ? { context?: Holding<Context> } : { context: Holding<Context> });

/** A last parameter that takes `Options` and `context`. You may leave it out if no tool needs context. */
export type OptionsFor<Context, Options> = NoContext extends Context
  ? [options?: WithContext<Context, Options>]
  : [options: WithContext<Context, Options>];
