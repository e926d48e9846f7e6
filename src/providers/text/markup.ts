// The tags of every model family, as their chat templates write them. Each pattern has a bounded length, so that a
// stream can tell how much text to hold back.

/** No tag is longer than this, even with the start of a code fence before it. */
export const LONGEST_TAG = 96;

export function anyOf(patterns: readonly RegExp[], flags = ""): RegExp {
  return new RegExp(patterns.map(({ source }) => `(?:${source})`).join("|"), flags);
}

/** A special token that a server left in the text. DeepSeek writes the bars and the underscore in wide forms. */
export const TOKEN: RegExp = /<[|｜][\w▁]{1,40}[|｜]>|<\/s>|<turn\|>|<end_of_turn>/;

/** The prefix of DeepSeek's elements. Replies have it with one or two bars, of three kinds. */
export const DSML = "[|｜‖]{1,2}DSML[|｜‖]{1,2}";

/** Gemma writes one of these on both sides of a string, and has no escapes. */
export const RAW_QUOTE: RegExp = /<\|"\|>|<escape>/;

/** Tags that have no closing tag: Mistral's and Llama 3's. */
export const LONE_OPENER: RegExp = /\[TOOL_CALLS\]|<\|python_tag\|>/;

const CALL_ELEMENT = String.raw`(?:${DSML}|\w{1,12}:)?(?:tool_calls?|function_calls?|tool_use|TOOLCALL)`;

/** Tags that stand before one or more calls. */
export const OPENER: RegExp = anyOf([
  LONE_OPENER,
  // Hermes, Qwen and GLM, and with a prefix DeepSeek 3.2, MiniMax and Seed.
  new RegExp(`<${CALL_ELEMENT}>`),
  // DeepSeek 3 and Kimi.
  /<[|｜]tool[_▁]calls?[_▁](?:section_)?begin[|｜]>/,
  // Llama 4, Granite, Phi, LFM and Command.
  /<\|(?:python_start|tool_calls?|tool_call_start|START_ACTION)\|>/,
  // InternLM.
  /<\|action_start\|> ?<\|plugin\|>/,
  // Gemma 4 and FunctionGemma.
  /<\|tool_call>|<start_function_call>/,
  // What LM Studio asks of a model that has no format of its own.
  /\[TOOL_REQUEST\]/,
]);

export const CLOSER: RegExp = anyOf([
  new RegExp(`</${CALL_ELEMENT}>`),
  /\[\/TOOL_CALLS\]|\[END_TOOL_REQUEST\]|<tool_call\|>|<end_function_call>/,
  /<[|｜]tool[_▁]calls?[_▁](?:section_)?end[|｜]>/,
  /<\|(?:python_end|\/tool_calls?|END_ACTION|action_end|call|eom_id|eot_id)\|>/,
]);

/** The start of an element that is itself a call, and may stand with no tag around it: Qwen's, Llama's, DeepSeek's. */
export const ELEMENT: RegExp = new RegExp(`<function=|<(?:${DSML})?invoke name=`);

/** The start of a gpt-oss message's header. The prompt may have opened it, so it can begin at the recipient. */
export const HEADER: RegExp = /<\|start\|>assistant|<\|channel\|>|\bto=functions\./;

/** Tags that open a tool's result or another turn. After a call, only a model that ran past its own turn writes one. */
export const NEXT_TURN: RegExp = anyOf([
  /<tool_result\b|<tool_response>|<function_results>|\[TOOL_RESULTS\]/,
  /<\|tool_response>|<start_function_response>/,
  /<\|observation\|>|<｜tool▁outputs?▁begin｜>|<\|start\|>functions\./,
  /<\|(?:im_start|start_header_id)\|>(?:assistant|user|system|tool|ipython)/,
]);

export const REASONING_START: RegExp = /<(?:seed:)?think(?:ing)?>|\[THINK\]|<\|channel>thought|◁think▷/;
export const REASONING_END: RegExp = /<\/(?:seed:)?think(?:ing)?>|\[\/THINK\]|<channel\|>|◁\/think▷/;

/** The name of a tool or a parameter. Some models write an underscore as Markdown's `\_`. */
export const NAME: RegExp = /[\p{L}\p{N}_$][\p{L}\p{N}_$.\\/-]{0,199}/uy;

export function withoutEscapes(name: string): string {
  return name.replaceAll("\\_", "_");
}
