import {
  importedTool,
  type LooseDefinition,
  type OwnOptions,
  ownOptions,
  runtime,
  type Tool,
  type Values,
} from "../../core.js";
import { SetupError, ToolError } from "../../protocol/errors.js";
import type { JsonSchema } from "../../protocol/json.js";
import { markAsPassingOn, overlayOf } from "../imported.js";
import { recordOf, Unusable } from "./document.js";
import { inputOf } from "./input.js";
import { isJson } from "./media-types.js";
import { descriptionOf, type Operation } from "./operations.js";
import type { Plan } from "./plan.js";
import { toModel } from "./reply.js";
import { type Api, type ApiRequest, buildRequest, hostPartsOf } from "./request.js";
import type { Schemas } from "./schemas.js";
import { send, ServerFault } from "./send.js";

export type Converters = { readonly requests: Schemas; readonly replies: Schemas };

const DEFAULT_TIMEOUT = 120_000;
// Names that no key of the host's own `inject` will have.
const OWN = "~own";
const SIGNAL = "~signal";
const KEY = "~idempotencyKey";

export function importTool(api: Api, operation: Operation, plan: Plan, schemas: Converters): Tool {
  const { options } = api;
  const { about } = operation;
  const overlay = overlayOf(about.name, options.override?.(about));
  const definition: LooseDefinition = {
    name: (options.prefix ?? "") + about.name,
    description: descriptionOf(operation),
    effect: about.method === "GET" || about.method === "HEAD" ? "read" : "write",
    timeout: options.timeout ?? DEFAULT_TIMEOUT,
    approval: options.approval as LooseDefinition["approval"],
    ...(about.tags.length > 0 && { tags: about.tags }),
    toModel,
    // With no text from here, the model gets the usual one.
    handleUnexpectedError: (error: unknown) => (error instanceof ServerFault ? error.message : ""),
    untrusted: true,
    ...overlay,
    ...inputOf(plan, schemas.requests),
    extras: { ...overlay.extras, openapi: extrasOf(plan, schemas.replies) },
    inject: {
      ...options.inject,
      [OWN]: ownOptions,
      [SIGNAL]: runtime.signal,
      ...(plan.idempotencyHeader && { [KEY]: runtime.idempotencyKey }),
    },
    execute: (input, injected) => callOperation(api, plan, input as Values, injected),
  };
  try {
    const tool = importedTool(definition);
    if (!overlay.toModel) markAsPassingOn(tool);
    return tool;
  } catch (thrown) {
    // A fault in the schema is the document's, and costs this tool. Any other is in the host's options.
    const isOfSchema = thrown instanceof SetupError && /invalid `\w+` schema/.test(thrown.message);
    throw isOfSchema ? new Unusable(thrown.message) : thrown;
  }
}

async function callOperation(api: Api, plan: Plan, input: Values, injected: Values): Promise<unknown> {
  const { name, effect, timeout } = injected[OWN] as OwnOptions;
  const deadline = Date.now() + timeout;
  let request: ApiRequest;
  try {
    const host = await hostPartsOf(api, plan, injected, injected[KEY] as string | undefined);
    request = buildRequest(api, plan, input, host);
  } catch (cause) {
    // Anything else that a write throws would say that it may have happened.
    if (effect !== "write" || cause instanceof ToolError) throw cause;
    throw new ToolError(`The application could not prepare the request, so "${name}" did not run.`, { cause });
  }
  try {
    return await send({ api, effect, deadline, signal: injected[SIGNAL] as AbortSignal }, request);
  } catch (thrown) {
    if (effect !== "write" || !(thrown instanceof ServerFault)) throw thrown;
    const warning = `The call to "${name}" may have taken effect. Do not repeat it without checking first.`;
    throw new ServerFault(`${warning} ${thrown.message}`, { cause: thrown.cause });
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
