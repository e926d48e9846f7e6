import { SetupError } from "../../protocol/errors.js";
import type { ToolSpec } from "../../protocol/spec.js";
import { COMMON_NAMES } from "../dialect/aliases.js";
import { Catalog } from "../wire/catalog.js";
import { accepting, type Accepts } from "../wire/content.js";
import type { WireOptions } from "../wire/wire.js";
import { DIALECTS } from "./dialects.js";

export type OpenAIOptions = WireOptions & {
  /** `"plain"` is for local servers such as llama.cpp and Ollama, and for fine-tuned models in strict mode. */
  dialect?: "openai" | "plain";
  /** Chat only: whether the model accepts audio. If not, it gets a short notice in place of the audio. */
  hearsAudio?: boolean;
};

export const OPENAI_MEDIA: Accepts = accepting(/^(image\/(png|jpeg|gif|webp)|application\/pdf)$/, 20);

const APIS = {
  chat: { label: "OpenAI Chat", extras: ["openai", "openaiChat"], maxTools: 128 },
  responses: { label: "OpenAI Responses", extras: ["openai", "openaiResponses"] },
};

export function openaiCatalog(api: keyof typeof APIS, specs: readonly ToolSpec[], options: OpenAIOptions): Catalog {
  const { dialect = "openai" } = options;
  if (!Object.hasOwn(DIALECTS, dialect)) {
    throw new SetupError(`"dialect" must be "openai" or "plain", not ${JSON.stringify(dialect)}.`);
  }
  return new Catalog(specs, { ...APIS[api], ...DIALECTS[dialect], names: COMMON_NAMES }, options);
}
