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

/** The long form of a tool's `approval`, which also says who may approve and for how long. */
export type ApprovalOptions<Input = unknown, Injected = unknown> = {
  /** Whether this call needs approval. The default is `true`. */
  when?: ApprovalCondition<Input, Injected>;
  /**
   * With `"reviewer"`, only your own `decide` or `approver` can approve. With `"caller"`, so can the user in the chat.
   */
  from?: ApprovalSource;
  /** Milliseconds to wait for the decision: 24 hours by default, and a year at most. A decision in time stays valid. */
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
  /** What the tool changes. The default is `"write"`, which is never retried or repeated. */
  effect?: Effect;
  /** Whether a person must approve the call first. */
  approval?: ApprovalCondition<Input, Injected> | ApprovalOptions<Input, Injected>;
  /** Milliseconds that one attempt may take, or `Infinity`. The default is 120,000. */
  timeout?: number;
  /** Tries a read or idempotent tool again after a timeout or an unexpected error. `attempts` includes the first. */
  retry?: { attempts: number; delay?: number };
  /** Reuses a read's result for `ttl` milliseconds, for the same actor and input. */
  cache?: { ttl: number };
  /** Names what the call works on. Calls with the same lock name run one at a time in this process. */
  lock?: (input: Input, injected: Injected) => string | number;
  /** Whether this caller may see and call the tool. */
  enabled?: (values: Values) => boolean;
  /** A section of an agent's system prompt, present while the tool is offered. */
  instructions?: string | ((values: Values) => string);
  /** What the model is told of a `ToolError`. `false` throws the error to your application instead. */
  handleToolError?: ErrorPolicy<ToolError>;
  /** The same, for arguments that are invalid or cut off. */
  handleValidationError?: ErrorPolicy<CallError>;
  /** The same, for any other error that the tool throws. */
  handleUnexpectedError?: ErrorPolicy<unknown>;
  /** A successful result ends the agent's run. */
  returnDirect?: boolean;
  /** The result may hold a stranger's words, as a web page does. Policy rules learn when the model has read one. */
  untrusted?: boolean;
  /** The model is not shown the tool until a search finds it. */
  deferred?: boolean;
  /** Sample inputs, for the providers that take them. */
  examples?: readonly unknown[];
  tags?: readonly string[];
  metadata?: Metadata;
  /** Gets the events of this tool's calls. */
  onEvent?: Listener;
  /** Fields to add to one provider's definition of the tool: `{ anthropic: { cache_control } }`. */
  extras?: ToolSpec["extras"];
  /** Characters of a result that the model sees, in place of `limits.outputChars`. */
  maxOutput?: number;
}

/** A call's value: what the `output` schema parses, or else what the function returns. */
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
  /** The arguments, as a Standard Schema or a JSON Schema. With a JSON Schema, annotate `execute`'s first parameter. */
  input?: Schema<Given, Input>;
  /** The JSON Schema that the model is shown. Give it if your library cannot make one, as Zod 3 cannot. */
  jsonSchema?: PlainSchema;
  /** The schema of the returned value, enforced. */
  output?: Schema<unknown, Checked>;
  /** The context that this tool receives. It gets nothing else. */
  inject?: Inject;
  execute: (input: Input, injected: NoInfer<InjectedValues<Inject>>) => Returned;
}
