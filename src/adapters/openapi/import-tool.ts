import { importedTool, type LooseDefinition, runtime, type Tool, type Values } from "../../core.js";
import { SetupError } from "../../protocol/errors.js";
import type { JsonSchema } from "../../protocol/json.js";
import { ToolError } from "../../protocol/errors.js";
import { recordOf, Unusable } from "./document.js";
import { inputOf } from "./input.js";
import { isJson } from "./media-types.js";
import { descriptionOf, type Operation } from "./operations.js";
import type { Plan } from "./plan.js";
import { toModel } from "./reply.js";
import { type Api, buildRequest, hostPartsOf } from "./request.js";
import type { Schemas } from "./schemas.js";
import { send, ServerFault } from "./send.js";

export type Converters = { readonly requests: Schemas; readonly replies: Schemas };

const DEFAULT_TIMEOUT = 120_000;
// Names that no key of the host's own `inject` will have.
const SIGNAL = "~signal";
const KEY = "~idempotencyKey";

export function importTool(api: Api, operation: Operation, plan: Plan, schemas: Converters): Tool {
  const { options } = api;
  const { about } = operation;
  const name = (options.prefix ?? "") + about.name;
  const given = Object.entries(options.override?.(about) ?? {}).filter(([, value]) => value !== undefined);
  const overlay = Object.fromEntries(given) as Partial<LooseDefinition>;
  const effect = overlay.effect ?? (about.method === "GET" || about.method === "HEAD" ? "read" : "write");
  const timeout = overlay.timeout ?? options.timeout ?? DEFAULT_TIMEOUT;

  async function execute(input: unknown, injected: Values): Promise<unknown> {
    const deadline = Date.now() + timeout;
    const host = await hostPartsOf(api, plan, injected, injected[KEY] as string | undefined).catch((cause: unknown) => {
      // Anything else that a write throws would say that it may have happened.
      if (effect !== "write" || cause instanceof ToolError) throw cause;
      throw new ToolError(`The application could not prepare the request, so "${name}" did not run.`, { cause });
    });
    const request = buildRequest(api, plan, input as Values, host);
    return send({ api, effect, deadline, signal: injected[SIGNAL] as AbortSignal }, request);
  }

  function explain(error: unknown): string {
    // With no text from here, the model gets the usual one.
    if (!(error instanceof ServerFault)) return "";
    if (effect !== "write") return error.message;
    return `The call to "${name}" may have taken effect. Do not repeat it without checking first. ${error.message}`;
  }

  const definition: LooseDefinition = {
    description: descriptionOf(operation),
    approval: options.approval as LooseDefinition["approval"],
    ...(about.tags.length > 0 && { tags: about.tags }),
    toModel,
    handleUnexpectedError: explain,
    untrusted: true,
    ...overlay,
    name,
    effect,
    timeout,
    ...inputOf(plan, schemas.requests),
    extras: { ...overlay.extras, openapi: extrasOf(plan, schemas.replies) },
    inject: {
      ...options.inject,
      [SIGNAL]: runtime.signal,
      ...(plan.idempotencyHeader && { [KEY]: runtime.idempotencyKey }),
    },
    execute,
  };
  try {
    return importedTool(definition);
  } catch (thrown) {
    // A fault in the schema is the document's, and costs this tool. Any other is in the host's options.
    const isOfSchema = thrown instanceof SetupError && /invalid `\w+` schema/.test(thrown.message);
    throw isOfSchema ? new Unusable(thrown.message) : thrown;
  }
}

/**
 * The documented reply is not the tool's `output`, which would be enforced, and real replies often break it. Replies
 * are also most of a document, so `responseSchema` is built when it is first read, and is left out of copies.
 */
function extrasOf({ method, path, endpoint }: Plan, schemas: Schemas): Values {
  let built: { schema: JsonSchema | undefined } | undefined;
  const build = (): JsonSchema | undefined => {
    const documented = endpoint.replies
      .map((content) => recordOf(Object.entries(content).find(([type]) => isJson(type) || type === "*/*")?.[1]).schema)
      .filter((schema) => schema !== undefined);
    try {
      const [first, ...others] = documented.map((schema) => schemas.convert(schema));
      const schema = others.length > 0 ? { anyOf: [first, ...others] } : first;
      return schema && { ...schema, ...schemas.definitionsFor(schema) };
    } catch (thrown) {
      if (thrown instanceof Unusable) return undefined;
      throw thrown;
    }
  };
  return Object.defineProperty({ method, path }, "responseSchema", {
    get: () => (built ??= { schema: build() }).schema,
  });
}
