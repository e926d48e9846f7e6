import { type Body, type Format, signatureOf } from "./provider-server-rules.js";

export type ScriptedCall = { name: string; arguments?: string | object; id?: string };

/** One reply, which the server puts into the format of the request. */
export type ScriptedReply = {
  text?: string;
  /** Under the names that the provider is sent. Gemini's calls have an id only if one is given here. */
  calls?: ScriptedCall[];
  /** Comes with the provider's opaque state, which later requests must hand back as its rules say. */
  reasoning?: string;
  /** `"none"` gives no reason at all, like a stream that broke off. */
  finish?: "stop" | "length" | "filter" | "none";
  /** An HTTP error instead, with `text` as its message. */
  status?: number;
  /** Never finishes, so that the client has to abort. */
  hang?: boolean;
  /** The exact response, or the exact events of a stream. */
  whole?: object;
  events?: object[];
};

export type Answer = { whole: object; events: object[] };

type Maker = (reply: ScriptedReply, body: Body, serial: number) => Answer;

/** Every reply reads 12 tokens, 2 of them cached, and writes 7, 3 of them reasoning. */
export const USAGE = { inputTokens: 12, outputTokens: 7, cachedInputTokens: 2, reasoningTokens: 3 };

function pieces(text = ""): string[] {
  return text.match(/[^]{1,5}/gu) ?? [];
}

function callsOf(
  { calls = [] }: ScriptedReply,
  serial: number,
): { id: string; name: string; text: string; value: unknown }[] {
  return calls.map(({ id, name, arguments: given = {} }, index) => {
    const text = typeof given === "string" ? given : JSON.stringify(given);
    let value: unknown = {};
    try {
      value = JSON.parse(text);
    } catch {
      // A provider that sends objects shows a cut-off call as one that looks whole.
    }
    return { id: id ?? `call_${serial}_${index}`, name, text, value };
  });
}

const chat: Maker = (reply, { model }, serial) => {
  const calls = callsOf(reply, serial);
  const reasons = {
    stop: calls.length > 0 ? "tool_calls" : "stop",
    length: "length",
    filter: "content_filter",
    none: null,
  };
  const finish_reason = reasons[reply.finish ?? "stop"];
  const usage = {
    prompt_tokens: 12,
    completion_tokens: 7,
    prompt_tokens_details: { cached_tokens: 2 },
    completion_tokens_details: { reasoning_tokens: 3 },
  };
  const tool_calls = calls.map(({ id, name, text }) => ({ id, type: "function", function: { name, arguments: text } }));
  const message = {
    role: "assistant",
    content: reply.text ?? null,
    refusal: null,
    annotations: [],
    reasoning_content: reply.reasoning,
    ...(calls.length > 0 && { tool_calls }),
  };
  const deltas = [
    { role: "assistant" },
    ...pieces(reply.reasoning).map((reasoning_content) => ({ reasoning_content })),
    ...pieces(reply.text).map((content) => ({ content })),
    ...calls.flatMap(({ id, name, text }, index) => [
      { tool_calls: [{ index, id, type: "function", function: { name, arguments: "" } }] },
      ...pieces(text).map((piece) => ({ tool_calls: [{ index, function: { arguments: piece } }] })),
    ]),
  ];
  return {
    whole: {
      id: `chat_${serial}`,
      object: "chat.completion",
      model,
      choices: [{ index: 0, message, finish_reason }],
      usage,
    },
    events: [
      ...deltas.map((delta) => ({ choices: [{ index: 0, delta, finish_reason: null }] })),
      { choices: [{ index: 0, delta: {}, finish_reason }] },
      { choices: [], usage },
    ],
  };
};

const responses: Maker = (reply, { model }, serial) => {
  const { finish = "stop", text, reasoning } = reply;
  const status = { stop: "completed", length: "incomplete", filter: "incomplete", none: "in_progress" }[finish];
  const thought = `rs_${serial}`;
  const after = reasoning ? `_after_${thought}` : "";
  const output: Record<string, unknown>[] = [
    ...(reasoning ? [{ type: "reasoning", id: thought, summary: [], encrypted_content: signatureOf(thought) }] : []),
    ...(text
      ? [
          {
            type: "message",
            id: `msg_${serial}${after}`,
            role: "assistant",
            status,
            phase: "commentary",
            content: [{ type: "output_text", text, annotations: [] }],
          },
        ]
      : []),
    ...callsOf(reply, serial).map(({ id, name, text }, index) => ({
      type: "function_call",
      id: `fc_${serial}_${index}${after}`,
      call_id: id,
      name,
      arguments: text,
      status,
    })),
  ];
  const usage = {
    input_tokens: 12,
    output_tokens: 7,
    input_tokens_details: { cached_tokens: 2 },
    output_tokens_details: { reasoning_tokens: 3 },
  };
  const incomplete_details =
    status === "incomplete" ? { reason: finish === "length" ? "max_output_tokens" : "content_filter" } : null;
  const whole = { id: `resp_${serial}`, object: "response", model, status, incomplete_details, output, usage };
  const events = output.flatMap((item, output_index) => {
    const empty = {
      reasoning: { encrypted_content: "partial" },
      message: { content: [] },
      function_call: { arguments: "" },
    }[String(item.type)];
    const [type, streamed] =
      item.type === "message"
        ? ["output_text", text]
        : ["function_call_arguments", item.arguments as string | undefined];
    return [
      { type: "response.output_item.added", output_index, item: { ...item, ...empty } },
      ...pieces(streamed).map((delta) => ({ type: `response.${type}.delta`, output_index, item_id: item.id, delta })),
      { type: "response.output_item.done", output_index, item },
    ];
  });
  return { whole, events: finish === "none" ? events : [...events, { type: `response.${status}`, response: whole }] };
};

const anthropic: Maker = (reply, { model, system, tools, messages }, serial) => {
  const calls = callsOf(reply, serial);
  const { text, reasoning: thinking } = reply;
  const reasons = {
    stop: calls.length > 0 ? "tool_use" : "end_turn",
    length: "max_tokens",
    filter: "refusal",
    none: null,
  };
  const stop_reason = reasons[reply.finish ?? "stop"];
  const signature = signatureOf({ system, tools, messages, thinking });
  const blocks: { block: object; empty: object; deltas: object[] }[] = [
    ...(thinking
      ? [
          {
            block: { type: "thinking", thinking, signature },
            empty: { thinking: "", signature: "" },
            deltas: [
              ...pieces(thinking).map((piece) => ({ type: "thinking_delta", thinking: piece })),
              { type: "signature_delta", signature },
            ],
          },
        ]
      : []),
    ...(text
      ? [
          {
            block: { type: "text", text },
            empty: { text: "" },
            deltas: pieces(text).map((piece) => ({ type: "text_delta", text: piece })),
          },
        ]
      : []),
    ...calls.map(({ id, name, text, value }) => ({
      block: { type: "tool_use", id, name, input: value, caller: { type: "direct" } },
      empty: { input: {} },
      deltas: pieces(text).map((partial_json) => ({ type: "input_json_delta", partial_json })),
    })),
  ];
  const read = { input_tokens: 9, cache_read_input_tokens: 2, cache_creation_input_tokens: 1 };
  const written = { output_tokens: 7, output_tokens_details: { thinking_tokens: 3 } };
  const message = { id: `msg_${serial}`, type: "message", role: "assistant", model };
  return {
    whole: { ...message, content: blocks.map(({ block }) => block), stop_reason, usage: { ...read, ...written } },
    events: [
      {
        type: "message_start",
        message: { ...message, content: [], stop_reason: null, usage: { ...read, output_tokens: 1 } },
      },
      ...blocks.flatMap(({ block, empty, deltas }, index) => [
        { type: "content_block_start", index, content_block: { ...block, ...empty } },
        ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
        { type: "content_block_stop", index },
      ]),
      { type: "message_delta", delta: { stop_reason }, usage: { input_tokens: null, ...written } },
      { type: "message_stop" },
    ],
  };
};

const gemini: Maker = (reply, _body, serial) => {
  const finishReason = { stop: "STOP", length: "MAX_TOKENS", filter: "SAFETY", none: undefined }[
    reply.finish ?? "stop"
  ];
  const thoughts = reply.reasoning ? [{ text: reply.reasoning, thought: true }] : [];
  const calls = callsOf(reply, serial).map(({ value: args, name }, index) => ({
    functionCall: { id: reply.calls?.[index]?.id, name, args },
    ...(index === 0 && { thoughtSignature: signatureOf(args) }),
  }));
  const usageMetadata = {
    promptTokenCount: 12,
    cachedContentTokenCount: 2,
    candidatesTokenCount: 4,
    thoughtsTokenCount: 3,
  };
  const chunk = (parts: object[], reason?: string): object => ({
    candidates: [{ content: { role: "model", parts }, finishReason: reason }],
  });
  return {
    whole: {
      ...chunk([...thoughts, ...(reply.text ? [{ text: reply.text }] : []), ...calls], finishReason),
      usageMetadata,
    },
    events: [
      ...[...thoughts, ...pieces(reply.text).map((text) => ({ text })), ...calls].map((part) => chunk([part])),
      { ...chunk([{ text: "" }], finishReason), usageMetadata },
    ],
  };
};

export const ANSWERS: Record<Format, Maker> = { chat, responses, anthropic, gemini };
