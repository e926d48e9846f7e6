import type { Injections } from "../context/keys.js";
import type { HostValues, InjectedValues } from "../context/needs.js";
import type { ErrorPolicy } from "../pipeline/rules.js";
import type { ApprovalSource } from "../protocol/approval.js";
import type { ContentPart, Effect } from "../protocol/call.js";
import type { CallError, ToolError } from "../protocol/errors.js";
import type { Listener, Metadata } from "../protocol/events.js";
import type { JsonSchema } from "../protocol/json.js";
import type { ToolSpec } from "../protocol/spec.js";
import type { StandardSchema } from "../protocol/standard-schema.js";

/** A JSON Schema, however its type is declared. */
export type PlainSchema = (JsonSchema | object) & { readonly "~standard"?: never };

export type Schema<Given = unknown, Parsed = Given> = StandardSchema<Given, Parsed> | PlainSchema;

/** The value of a function that returns it, promises it, or yields progress before it. */
export type ValueOf<Returned> = 0 extends 1 & Returned
  ? unknown
  : Returned extends AsyncGenerator<unknown, infer Value, never> | Generator<unknown, infer Value, never>
    ? Awaited<Value>
    : Awaited<Returned>;

type ApprovalCondition<Input, Injected> = boolean | ((input: Input, injected: Injected) => boolean | Promise<boolean>);

/** Approval, with a say in who gives it and how long it may take. */
export type ApprovalOptions<Input = unknown, Injected = unknown> = {
  /** Whether this call needs it. The default is `true`. */
  when?: ApprovalCondition<Input, Injected>;
  /** `"reviewer"` accepts only your own `decide` or `approver`, never an answer that an adapter passes on from the caller. */
  from?: ApprovalSource;
  /** Milliseconds to wait for the decision: 24 hours by default, and a year at most. One made in time does not expire. */
  expiresIn?: number;
  /** Tells the person why they are asked. */
  message?: string | ((input: Input, injected: Injected) => string);
};

/** How a tool behaves, apart from what it is called and what it does. */
export interface ToolOptions<Input = unknown, Value = unknown, Injected = unknown, Values = unknown> {
  /** The text or parts that the model sees. The whole value stays on the result as `artifact`. */
  toModel?: (value: Value) => string | ContentPart[] | Promise<string | ContentPart[]>;
  /** The JSON that `chatHandler` gives the browser, in place of what the model sees. It is on the result as `ui`. */
  toUi?: (value: Value) => unknown;
  /** The default is `"write"`, which is never retried or repeated. */
  effect?: Effect;
  /** Whether a person must approve the call first. */
  approval?: ApprovalCondition<Input, Injected> | ApprovalOptions<Input, Injected>;
  /** Milliseconds an attempt, or `Infinity`. The default is 120,000. */
  timeout?: number;
  /** For reads and idempotent tools. The first attempt counts. */
  retry?: { attempts: number; delay?: number };
  /** For reads. `ttl` is in milliseconds. */
  cache?: { ttl: number };
  /** Calls with equal keys run one at a time, in order of arrival. */
  lock?: (input: Input, injected: Injected) => string | number;
  /** Whether this caller may see and call the tool. */
  enabled?: (values: Values) => boolean;
  /** A section of an agent's system prompt, present while the tool is offered. */
  instructions?: string | ((values: Values) => string);
  handleToolError?: ErrorPolicy<ToolError>;
  handleValidationError?: ErrorPolicy<CallError>;
  handleUnexpectedError?: ErrorPolicy<unknown>;
  /** A successful result ends the agent's run. */
  returnDirect?: boolean;
  /** Its result may hold a stranger's words, as a web page or an email does. Policy rules are told who has read it. */
  untrusted?: boolean;
  /** Hidden until tool search finds it. */
  deferred?: boolean;
  /** Sample inputs, for the providers that take them. */
  examples?: readonly unknown[];
  tags?: readonly string[];
  metadata?: Metadata;
  /** Hears this tool's calls. */
  onEvent?: Listener;
  extras?: ToolSpec["extras"];
  /** Characters of a result that the model sees, in place of `limits.outputChars`. */
  maxOutput?: number;
}

/** The value of a call: what the `output` schema makes of the function's, if it is a schema that can tell. */
export type Outcome<Returned, Checked> = [Checked] extends [never] ? ValueOf<Returned> : Checked;

/** What `tool()` takes. Any object of this shape will do, a class instance too. */
export interface ToolDefinition<
  Input = Record<string, unknown>,
  Returned = unknown,
  Inject extends Injections = Record<never, never>,
  Given = Input,
  Checked = never,
> extends ToolOptions<
  NoInfer<Input>,
  NoInfer<Outcome<Returned, Checked>>,
  NoInfer<InjectedValues<Inject>>,
  NoInfer<HostValues<Inject>>
> {
  name: string;
  description: string;
  /** A Standard Schema or a JSON Schema. With the latter, annotate `execute`'s first parameter. */
  input?: Schema<Given, Input>;
  /** What the model is shown, for a library that cannot say. */
  jsonSchema?: PlainSchema;
  /** The schema of the returned value, enforced. */
  output?: Schema<unknown, Checked>;
  /** The context that this tool receives. It gets nothing else. */
  inject?: Inject;
  execute: (input: Input, injected: NoInfer<InjectedValues<Inject>>) => Returned;
}
