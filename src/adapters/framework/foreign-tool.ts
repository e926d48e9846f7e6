import {
  type HostValues,
  importedTool,
  type InjectedValues,
  type Injections,
  type LooseDefinition,
  Rendered,
  runtime,
  type Runtime,
  type Tool,
  type ToolOptions,
  type Values,
} from "../../core.js";
import type { ContentPart } from "../../protocol/call.js";

/** Options for every imported tool. The values that `inject` names are passed as the framework's own `context`. */
export type ImportOptions<Inject extends Injections> = {
  inject?: Inject;
} & ToolOptions<unknown, unknown, InjectedValues<Inject>, HostValues<Inject>>;

export type Invocation = Pick<Runtime, "call" | "signal" | "progress"> & { callId: string; context: Values };

/** A framework's tool, in our terms. */
export type ForeignTool = Omit<LooseDefinition, "execute" | "approval" | "toModel" | "inject"> & {
  /** `content` is what the model sees, where that is not the value itself. */
  run: (input: unknown, invocation: Invocation) => Promise<{ value: unknown; content?: string | ContentPart[] }>;
  asks?: (input: unknown, invocation: Invocation) => boolean | PromiseLike<boolean>;
};

// Under names that cannot clash with what the user injects.
const PASSED_ON = {
  "~call": runtime.call,
  "~signal": runtime.signal,
  "~progress": runtime.progress,
  "~callId": runtime.callId,
};

function invocationOf(injected: Values): Invocation {
  const { "~call": call, "~signal": signal, "~progress": progress, "~callId": callId, ...context } = injected;
  return { call, signal, progress, callId: callId ?? (call as Runtime["call"]).id, context } as Invocation;
}

export function foreignTool<Inject extends Injections>(
  { run, asks, ...own }: ForeignTool,
  options: ImportOptions<Inject>,
): Tool<unknown, unknown, HostValues<Inject>> {
  const { inject, ...overlay } = options as ImportOptions<Injections> & Partial<LooseDefinition>;
  const given = Object.fromEntries(Object.entries(overlay).filter(([, value]) => value !== undefined));
  return importedTool({
    ...own,
    approval: asks && (async (input, injected) => Boolean(await asks(input, invocationOf(injected)))),
    ...given,
    inject: { ...inject, ...PASSED_ON },
    async execute(input, injected) {
      const { value, content } = await run(input, invocationOf(injected));
      return content === undefined || overlay.toModel ? value : new Rendered(value, content);
    },
  });
}
