import { SetupError } from "../../protocol/errors.js";
import { isRecord } from "../../protocol/json.js";
import type { Model, Usage } from "../../protocol/model.js";
import { BOTCHED_ENDING, botchedReply, recoverBotchedCall } from "../model/botched-call.js";
import { type HistoryRules, nativeOf, turnsOf } from "../model/history.js";
import { edited, eventsOf, type ModelSettings, perToolList, requestFields, type SdkMethod } from "../model/settings.js";
import { aliasChoice, choiceFor, type ToolChoice } from "../model/tool-choice.js";
import { usageOf } from "../model/usage.js";
import { hasMembers } from "../wire/json-text.js";
import { markCutOff } from "../wire/wire.js";
import {
  anthropicMessages,
  continuesUnthinking,
  isThinking,
  leavesWorkPending,
  replayable,
  type State,
} from "./history.js";
import { anthropicAccepts } from "./media.js";
import { gatherMessage, type Response } from "./stream.js";
import {
  anthropicCalls,
  anthropicCatalog,
  anthropicTools,
  type Block,
  isCall,
  MOST_CACHE_MARKS,
  readMessage,
} from "./wire.js";

// The client refuses to wait for a longer reply unless it is streamed.
const MOST_TOKENS_UNSTREAMED = 21_333;
const MOST_PAUSES = 10;

type HostTool = { cache_control?: unknown; defer_loading?: boolean };

/** A model on Anthropic's Messages API. `params` go into every request. */
export function anthropicModel<const Params extends ModelSettings & { max_tokens: number }>(
  client: { messages: { create: SdkMethod } },
  params: Params,
): Model {
  const given = requestFields("anthropicModel", client?.messages?.create, params, ["messages", "system"]);
  const { tools: others = [], tool_choice, stream: always, ...fields } = given;
  const hostTools = others as HostTool[];
  // In this mode the API refuses to go on with a turn that does not begin with thinking.
  const mustThink = isRecord(fields.thinking) && fields.thinking.type === "enabled";
  const rules: HistoryRules = { format: "anthropic", model: params.model, takesId: (id) => /^[\w-]+$/.test(id) };
  const prepare = perToolList((specs) => {
    const catalog = anthropicCatalog(specs, params);
    const marks = [fields, ...hostTools].filter((each) => each.cache_control).length;
    const tools = [...anthropicTools(catalog, MOST_CACHE_MARKS - marks), ...hostTools];
    if (tools.length > 0 && tools.every((tool) => tool.defer_loading)) {
      throw new SetupError(
        `Every tool has "defer_loading", so Anthropic could find none. Add its search tool to the model's "tools".`,
      );
    }
    return { catalog, tools };
  });

  return {
    provider: "anthropic",
    name: params.model,
    async generate(request) {
      const { system, signal, onDelta } = request;
      const { catalog, tools } = prepare(request.tools);
      const preamble = { ...(system && { system }), ...(tools.length > 0 && { tools }) };
      const turns = turnsOf<State>(request.messages, rules);
      const { messages, fingerprint } = anthropicMessages(turns, preamble, catalog, anthropicAccepts(params));
      const choice = toolChoice(choiceFor(params, request, catalog), aliasChoice(tool_choice, catalog), mustThink);
      const thinking = mustThink && continuesUnthinking(messages) ? undefined : fields.thinking;
      const latest = turns.at(-1);
      let container = latest?.role === "assistant" ? latest.state?.container : undefined;
      const stream = onDelta !== undefined || always === true || params.max_tokens > MOST_TOKENS_UNSTREAMED;

      const content: Block[] = [];
      const responses: Response[] = [];
      let response: Response;
      // A paused turn is one reply in several responses: the provider's own tools are still at work.
      do {
        const sofar = content.length > 0 ? [{ role: "assistant", content: replayable(content, true) }] : [];
        const body = {
          ...fields,
          ...preamble,
          thinking,
          ...(container && {
            container: isRecord(fields.container) ? { ...fields.container, id: container } : container,
          }),
          messages: [...messages, ...sofar],
          tool_choice: preamble.tools && choice,
          ...(stream && { stream }),
        };
        try {
          const answer = await client.messages.create(edited(params, body) as never, { signal });
          response = stream ? await gatherMessage(eventsOf(answer, signal), catalog, onDelta) : (answer as Response);
        } catch (error) {
          return recoverBotchedCall(error);
        }
        content.push(...readMessage(response).blocks);
        container = response.container?.id ?? container;
      } while (
        responses.push(response) <= MOST_PAUSES &&
        response.stop_reason === "pause_turn" &&
        !content.some(isCall)
      );

      const usage = response.usage && { usage: usageIn(responses) };
      if (response.stop_reason === "schema_enforcement_failed")
        return { text: "", calls: [], finish: "truncated", ...usage };
      const text = content.map((block) => (block.type === "text" ? (block.text as string) : "")).join("");
      const reason = response.stop_reason ?? "";
      if (BOTCHED_ENDING.test(reason)) return { ...botchedReply(reason, text), ...usage };
      // A response that was not streamed has arrived whole, even if a compatible server gives no reason.
      const isWhole = !stream && content.length > 0 && content.filter(isCall).every(({ input }) => hasMembers(input));
      const { finish } = readMessage({ content, stop_reason: reason || (isWhole ? "end_turn" : null) });
      const calls = markCutOff(anthropicCalls(content, catalog), finish !== "stop");
      const blocks = replayable(content, finish === "stop");
      return {
        text,
        calls,
        finish,
        ...usage,
        native: nativeOf<State>(rules, calls, {
          blocks,
          ...(blocks.some(isThinking) && { prompt: fingerprint() }),
          // Only then, since a container expires and a run may pause for a day.
          ...(container && leavesWorkPending(blocks) && { container }),
        }),
      };
    },
  };
}

function toolChoice(choice: ToolChoice | undefined, own: unknown, mustThink: boolean): unknown {
  if (choice === undefined) return own;
  if (choice === "none") return { type: "none" };
  if (choice !== "auto" && mustThink) {
    throw new SetupError(
      `Anthropic refuses a forced toolChoice while thinking is enabled. Use "auto", or turn thinking off.`,
    );
  }
  const { disable_parallel_tool_use } = (own ?? {}) as { disable_parallel_tool_use?: boolean };
  const chosen =
    typeof choice === "object" ? { type: "tool", ...choice } : { type: choice === "auto" ? "auto" : "any" };
  return { ...chosen, disable_parallel_tool_use };
}

function usageIn(responses: readonly Response[]): Usage {
  const total = (count: (usage: NonNullable<Response["usage"]>) => number | null | undefined): number | undefined => {
    const counts = responses.flatMap(({ usage }) => count(usage ?? {}) ?? []);
    return counts.length > 0 ? counts.reduce((sum, each) => sum + each) : undefined;
  };
  return usageOf(
    total(
      (usage) =>
        (usage.input_tokens ?? 0) + (usage.cache_read_input_tokens ?? 0) + (usage.cache_creation_input_tokens ?? 0),
    ),
    total((usage) => usage.output_tokens),
    total((usage) => usage.cache_read_input_tokens),
    total((usage) => usage.output_tokens_details?.thinking_tokens),
  );
}
