// The tags of every model family, as their chat templates write them. Each pattern has a bounded length, so that a
// stream can tell how much text to hold back.

/** No tag is longer than this, even with the start of a code fence before it. */
export const LONGEST_TAG = 96;

export function anyOf(patterns: readonly RegExp[], flags = ""): RegExp {
  return new RegExp(patterns.map(({ source }) => `(?:${source})`).join("|"), flags);
}

/** A special token that a server left in the text. DeepSeek writes the bars and the underscore in wide forms. */
export const TOKEN: RegExp = /<[|｜][\w▁]{1,40}[|｜]>|<\/s>/;

/** Tags that have no closing tag: Mistral's and Llama 3's. */
export const LONE_OPENER: RegExp = /\[TOOL_CALLS\]|<\|python_tag\|>/;

/** Tags that stand before one or more calls. */
export const OPENER: RegExp = anyOf([
  LONE_OPENER,
  // Hermes, Qwen and GLM, and with a prefix DeepSeek 3.2, MiniMax and Seed.
  /<(?:[|｜]DSML[|｜]|\w{1,12}:)?(?:tool_calls?|function_calls?|TOOLCALL)>/,
  // DeepSeek 3 and Kimi.
  /<[|｜]tool[_▁]calls?[_▁](?:section_)?begin[|｜]>/,
  // Llama 4, Granite and LFM.
  /<\|(?:python_start|tool_call|tool_call_start)\|>/,
]);

export const CLOSER: RegExp = anyOf([
  /<\/(?:[|｜]DSML[|｜]|\w{1,12}:)?(?:tool_calls?|function_calls?|TOOLCALL)>|\[\/TOOL_CALLS\]/,
  /<[|｜]tool[_▁]calls?[_▁](?:section_)?end[|｜]>/,
  /<\|(?:python_end|\/tool_call|call|eom_id|eot_id)\|>/,
]);

/** The start of an element that is itself a call, and may stand with no tag around it: Qwen's, Llama's, DeepSeek's. */
export const ELEMENT: RegExp = /<function=|<(?:[|｜]DSML[|｜])?invoke name=/;

/** The start of a gpt-oss message's header. The prompt may have opened it, so it can begin at the recipient. */
export const HEADER: RegExp = /<\|start\|>assistant|<\|channel\|>|\bto=functions\./;

/** Tags that open a tool's result or another turn. After a call, only a model that ran past its own turn writes one. */
export const NEXT_TURN: RegExp = anyOf([
  /<tool_result\b|<tool_response>|<function_results>|\[TOOL_RESULTS\]/,
  /<\|observation\|>|<｜tool▁outputs?▁begin｜>|<\|start\|>functions\./,
  /<\|(?:im_start|start_header_id)\|>(?:assistant|user|system|tool|ipython)/,
]);

export const REASONING_START: RegExp = /<think>|\[THINK\]/;
export const REASONING_END: RegExp = /<\/think>|\[\/THINK\]/;

/** The name of a tool or a parameter. Some models write an underscore as Markdown's `\_`. */
export const NAME: RegExp = /[\p{L}\p{N}_$][\p{L}\p{N}_$.\\/-]{0,199}/uy;

export function withoutEscapes(name: string): string {
  return name.replaceAll("\\_", "_");
}
