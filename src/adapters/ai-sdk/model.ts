import type { JSONSchema7, LanguageModel } from "ai";
import { ANY, checkOptions, FLAG, OBJECT, wholeNumber } from "../../protocol/check-options.js";
import { SetupError } from "../../protocol/errors.js";
import { isRecord } from "../../protocol/json.js";
import type { Model, ModelReply, ToolChoice } from "../../protocol/model.js";
import { sleep } from "../../protocol/waiting.js";
import { loose } from "../../providers/anthropic/dialects.js";
import { DIALECTS } from "../../providers/openai/dialects.js";
import { anthropicAccepts } from "../../providers/anthropic/media.js";
import { COMMON_NAMES } from "../../providers/dialect/aliases.js";
import { BOTCHED_ENDING, botchedReply, recoverBotchedCall } from "../../providers/model/botched-call.js";
import { type HistoryRules, nativeOf, turnsOf } from "../../providers/model/history.js";
import { perToolList } from "../../providers/model/settings.js";
import { type ChoiceSetting, choiceFor } from "../../providers/model/tool-choice.js";
import { usageOf } from "../../providers/model/usage.js";
import { Catalog } from "../../providers/wire/catalog.js";
import { accepting, type Accepts, NO_MEDIA } from "../../providers/wire/content.js";
import { isNormalEnd } from "../../providers/wire/finish-reasons.js";
import { withoutRepeats } from "../../providers/wire/repeats.js";
import { markCutOff } from "../../providers/wire/wire.js";
import { promptOf, type State } from "./model-prompt.js";
import { gatherReply } from "./model-stream.js";
import type { SdkModel, SdkPart, SdkReply, SdkRequest } from "./model-types.js";
import { sdk } from "./sdk.js";

const CALL_SETTINGS = [
  "maxOutputTokens",
  "temperature",
  "topP",
  "topK",
  "presencePenalty",
  "frequencyPenalty",
  "stopSequences",
  "seed",
  "reasoning",
  "headers",
  "providerOptions",
] as const;

/** The AI SDK's own settings for a call, and a few of Toolhaft's. */
export type AiSdkModelSettings = Pick<SdkRequest, (typeof CALL_SETTINGS)[number]> &
  ChoiceSetting & {
    /** How often a request is sent again after a failure that may pass, such as a rate limit. The default is 2. */
    maxRetries?: number;
    /** `false` puts a short notice in place of images, audio and files, for a model that reads only text. */
    media?: boolean;
  };

const RULES = {
  ...Object.fromEntries(CALL_SETTINGS.map((name) => [name, ANY])),
  providerOptions: OBJECT,
  toolChoice: ANY,
  maxRetries: wholeNumber(0),
  media: FLAG,
};

// Anthropic's limits on a schema are the narrowest that lose nothing, so they serve for a provider that is not known.
const PROVIDER = { label: "the AI SDK", extras: ["aiSdk"], names: COMMON_NAMES, loose };
const FINISHES: Record<string, ModelReply["finish"]> = {
  stop: "stop",
  "tool-calls": "stop",
  "content-filter": "refused",
};

/** Makes a model for an agent of any AI SDK language model, such as `bedrock(id)` or `vertex(id)`. */
export function aiSdkModel(given: Exclude<LanguageModel, string>, settings: AiSdkModelSettings = {}): Model {
  if (typeof given?.doGenerate !== "function" || typeof given.doStream !== "function") {
    throw new SetupError(
      'aiSdkModel() takes a language model, such as bedrock(id). For a gateway\'s id, pass gateway(id) from "ai".',
    );
  }
  checkOptions("aiSdkModel()", settings, RULES);
  const { toolChoice, maxRetries = 2, media = true, ...fields } = settings;
  // This brings a model of an earlier version of the SDK's interface up to the present one.
  const model =
    given.specificationVersion === "v4"
      ? given
      : sdk("aiSdkModel()").wrapLanguageModel({ model: given, middleware: [] });
  const rules: HistoryRules = {
    format: `ai-sdk ${model.provider}`,
    model: model.modelId,
    takesId: (id, isOwn) => isOwn || /^[\w-]{1,40}$/.test(id),
  };
  const accepts = media ? mediaFor(model) : NO_MEDIA;
  const bindsReasoning = isClaude(model) && !hasThinkingBudget(fields);
  const prepare = perToolList((specs) => {
    const catalog = new Catalog(specs, providerFor(model), {});
    const tools = catalog.entries.map(({ name, spec, schema, extras }) => ({
      type: "function" as const,
      name,
      description: spec.description,
      inputSchema: schema as JSONSchema7,
      ...extras,
    }));
    return { catalog, tools };
  });

  return {
    provider: model.provider,
    name: model.modelId,
    async generate(request) {
      const { system, signal, onDelta } = request;
      const { catalog, tools } = prepare(request.tools);
      const choice = choiceFor({ toolChoice }, request, catalog);
      const needsWords = model.provider === "amazon-bedrock" && (tools.length === 0 || choice === "none");
      const turns = turnsOf<State>(request.messages, rules);
      const { messages, fingerprint } = promptOf(
        turns,
        { system, tools },
        { catalog, accepts, bindsReasoning, needsWords },
      );
      const options: SdkRequest = {
        ...fields,
        prompt: system ? [{ role: "system", content: system }, ...messages] : messages,
        ...(tools.length > 0 && { tools, toolChoice: sdkChoiceOf(choice) }),
        abortSignal: signal,
      };
      let reply: SdkReply;
      try {
        reply = onDelta
          ? await gatherReply(
              (await retried(() => model.doStream(options), maxRetries, signal)).stream,
              catalog,
              onDelta,
              signal,
            )
          : await retried(() => model.doGenerate(options), maxRetries, signal);
      } catch (error) {
        return recoverBotchedCall(error);
      }
      return readReply(reply, catalog, rules, fingerprint);
    },
  };
}

function readReply(
  { content, finishReason, usage: counts }: SdkReply,
  catalog: Catalog,
  rules: HistoryRules,
  fingerprint: () => string | undefined,
): ModelReply {
  const { unified = "other", raw = "" } = finishReason ?? {};
  const { inputTokens: read, outputTokens: written } = counts ?? {};
  const usage = counts && usageOf(read?.total, written?.total, read?.cacheRead, written?.reasoning);
  const text = content.map((part) => (part.type === "text" ? part.text : "")).join("");
  if (BOTCHED_ENDING.test(raw)) return { ...botchedReply(raw, text), usage };
  if (unified === "error")
    throw new Error(`${rules.model} could not finish its reply: ${raw || "no reason was given"}`);

  // The SDK's providers know only their own API's words for a normal end.
  const finish = FINISHES[unified] ?? (unified === "other" && endsWhole(raw) ? "stop" : "truncated");
  const distinct = withoutRepeats(content, (part) =>
    part.type === "tool-call" ? { id: part.toolCallId, name: part.toolName, arguments: part.input } : undefined,
  );
  const parts = distinct.filter((part) => isReplayable(part, finish === "stop"));
  const made = parts.flatMap((part) =>
    part.type === "tool-call" ? catalog.restore(part.toolCallId, part.toolName, part.input) : [],
  );
  const calls = markCutOff(made, finish !== "stop");
  const state: State = {
    // The arguments are in `calls`, and would else be stored twice.
    parts: parts.map((part) => (part.type === "tool-call" ? { ...part, input: "" } : part)),
    prompt: parts.some(({ type }) => type === "reasoning") ? fingerprint() : undefined,
  };
  return { text, calls, finish, usage, native: nativeOf(rules, calls, state) };
}

/** A stop sequence can fall inside a call. */
function endsWhole(reason: string): boolean {
  return isNormalEnd(reason) && !/sequence/i.test(reason);
}

/** Providers refuse blank text, and reasoning that was cut off before its signature. */
function isReplayable(part: SdkPart, isWhole: boolean): boolean {
  if (part.type === "text") return part.text.trim() !== "";
  if (part.type === "reasoning") return isWhole || part.providerMetadata !== undefined;
  return part.type === "tool-call" ? !part.providerExecuted : part.type === "custom";
}

/** OpenAI refuses a request over patterns and arrays that Anthropic takes. */
function providerFor({ provider }: SdkModel): typeof PROVIDER {
  return /^(openai|azure)\b/.test(provider) ? { ...PROVIDER, loose: DIALECTS.openai.loose } : PROVIDER;
}

function sdkChoiceOf(choice: ToolChoice = "auto"): SdkRequest["toolChoice"] {
  return typeof choice === "object" ? { type: "tool", toolName: choice.name } : { type: choice };
}

function isClaude({ provider, modelId }: SdkModel): boolean {
  return /anthropic|claude/i.test(`${provider} ${modelId}`);
}

/** With a budget, Claude refuses to go on with a turn whose thinking was left out. */
function hasThinkingBudget({ providerOptions = {} }: Pick<SdkRequest, "providerOptions">): boolean {
  return Object.values(providerOptions)
    .map((options) => options?.thinking ?? options?.reasoningConfig)
    .some((thinking) => isRecord(thinking) && thinking.type === "enabled");
}

/** A provider's package throws on media that it cannot send, and one such message would fail a whole conversation. */
function mediaFor(model: SdkModel): Accepts {
  if (isClaude(model)) return anthropicAccepts({});
  const takesRecordings = /gemini/i.test(model.modelId);
  const common = accepting(/^(image\/(png|jpeg|gif|webp)|application\/pdf)$/, 20);
  const recordings = accepting(/^(audio|video)\//, 20);
  return (part) => common(part) || (takesRecordings && recordings(part));
}

const FIRST_WAIT = 500;
const LONGEST_WAIT = 60_000;

/** The SDK retries in `generateText` and not in its models, and does not export that part. */
async function retried<Reply>(
  send: () => PromiseLike<Reply>,
  most: number,
  signal: AbortSignal | undefined,
): Promise<Reply> {
  for (let retries = 0; ; retries++) {
    try {
      return await send();
    } catch (error) {
      const { isRetryable, responseHeaders } = Object(error) as {
        isRetryable?: boolean;
        responseHeaders?: Record<string, string>;
      };
      if (!isRetryable || retries >= most) throw error;
      const asked = Number(responseHeaders?.["retry-after"]) * 1000;
      await sleep(Math.min(asked >= 0 ? asked : FIRST_WAIT * 2 ** retries, LONGEST_WAIT), signal ? [signal] : []);
    }
  }
}
