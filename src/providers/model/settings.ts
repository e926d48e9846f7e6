import { SetupError } from "../../protocol/errors.js";
import { isRecord } from "../../protocol/json.js";
import type { ToolSpec } from "../../protocol/spec.js";
import type { WireOptions } from "../wire/wire.js";
import type { ChoiceSetting } from "./tool-choice.js";

/** What a model reads from its parameters. Every other field goes into each request as it is. */
export type ModelSettings = WireOptions &
  ChoiceSetting & {
    model: string;
    /** Gets each request's body, and returns a changed copy to send. Use it for a server with rules of its own. */
    editRequest?: (body: Record<string, unknown>) => Record<string, unknown>;
  };

/** A method of a provider's official client, such as `messages.create`. */
export type SdkMethod = (body: never, options?: { signal?: AbortSignal }) => PromiseLike<unknown>;

const SETTINGS = ["strict", "maxTools", "media", "dialect", "hearsAudio", "toolChoice", "editRequest"];

/** The fields to send with every request. `built` are those that each request fills in itself. */
export function requestFields(
  maker: string,
  method: unknown,
  params: ModelSettings,
  built: readonly string[],
): Record<string, unknown> {
  if (typeof method !== "function") throw new SetupError(`${maker}() takes the provider's official client first.`);
  if (!isRecord(params) || typeof params.model !== "string" || params.model === "") {
    throw new SetupError(`${maker}() needs the model's name. Pass it as ${maker}(client, { model }).`);
  }
  const fields: Record<string, unknown> = Object.fromEntries(
    Object.entries(params).filter(([key]) => !SETTINGS.includes(key)),
  );
  refuseFields(maker, fields, built);
  return fields;
}

/** The body to send, after the application's `editRequest`. */
export function edited({ editRequest }: ModelSettings, body: Record<string, unknown>): Record<string, unknown> {
  if (editRequest === undefined) return body;
  const changed: unknown = typeof editRequest === "function" ? editRequest(body) : undefined;
  if (isRecord(changed) && !(changed instanceof Promise)) return changed;
  throw new SetupError(`"editRequest" must be a function that returns the body to send, and not a promise.`);
}

export function refuseFields(maker: string, fields: Record<string, unknown>, built: readonly string[]): void {
  const taken = built.find((field) => fields[field] != null);
  if (taken === undefined) return;
  throw new SetupError(
    `${maker}() sends the whole conversation itself, so it cannot take "${taken}". ` +
      "Give the agent its instructions, and the run its messages.",
  );
}

/** Builds for a list of tools, and again only when the list changes. */
export function perToolList<Built>(
  build: (specs: readonly ToolSpec[]) => Built,
): (specs: readonly ToolSpec[]) => Built {
  let last: { specs: readonly ToolSpec[]; built: Built } | undefined;
  return (specs) => {
    if (last?.specs.length !== specs.length || last.specs.some((spec, index) => spec !== specs[index])) {
      last = { specs: [...specs], built: build(specs) };
    }
    return last.built;
  };
}

/** The events of a stream. Some clients end an aborted stream quietly, which must not pass for a reply. */
export async function* eventsOf<Event>(stream: unknown, signal: AbortSignal | undefined): AsyncGenerator<Event> {
  for await (const event of stream as AsyncIterable<Event>) {
    signal?.throwIfAborted();
    yield event;
  }
  signal?.throwIfAborted();
}
