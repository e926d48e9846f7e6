import { createHash } from "node:crypto";
import { type Schema, schemaFaults, subschemas } from "./provider-server-schemas.js";

export type Format = "chat" | "responses" | "anthropic" | "gemini";

/** Any piece of a request: a message, a block, an item, a part or a tool. */
export type Piece = {
  [
    field in "type" | "role" | "id" | "name" | "text" | "arguments" | "call_id" | "tool_call_id" | "tool_use_id"
  ]?: string;
} & { [field in "function" | "functionCall" | "functionResponse"]?: Piece } & {
  [field in "parts" | "tool_calls" | "functionDeclarations"]?: Piece[];
} & { content?: string | Piece[] | null; [field: string]: unknown };

export type Body = { [field in "messages" | "input" | "contents" | "tools"]?: Piece[] } & Record<string, unknown>;

type Need = (holds: unknown, rule: string) => void;

const NAME = /^[\w-]{1,64}$/;

/** Stands for a provider's signature. The order of keys does not count. */
export function signatureOf(value: unknown): string {
  const sorted = (_key: string, member: unknown): unknown =>
    isObject(member)
      ? Object.entries(member)
          .filter(([, each]) => each !== undefined)
          .sort(([a], [b]) => a.localeCompare(b))
      : member;
  return createHash("sha256").update(JSON.stringify(value, sorted)).digest("base64");
}

function isObject(value: unknown): value is object {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function blocksOf(message: Piece | undefined): Piece[] {
  return typeof message?.content === "string" ? [{ type: "text", text: message.content }] : (message?.content ?? []);
}

function distinct(values: readonly unknown[]): boolean {
  return new Set(values).size === values.length;
}

function openaiTools(tools: readonly Piece[], need: Need): void {
  need(distinct(tools.map((tool) => tool.name)), "tool names must be unique");
  for (const { name = "", parameters, strict } of tools) {
    need(NAME.test(name), `the tool name ${name}`);
    for (const fault of schemaFaults(parameters as Schema, strict ? "openai-strict" : "openai"))
      need(false, `${name}: ${fault}`);
  }
}

function chat({ tools, messages = [], tool_choice, parallel_tool_calls, model }: Body, need: Need): void {
  need(!tools || (tools.length > 0 && tools.length <= 128), "tools must hold 1 to 128 items");
  need(tools ?? (tool_choice ?? parallel_tool_calls) === undefined, "a tool option without tools");
  openaiTools(tools?.flatMap((tool): Piece[] => (tool.function ? [tool.function] : [])) ?? [], need);
  const chosen = (tool_choice as Piece | undefined)?.function?.name;
  need(!chosen || tools?.some((tool) => tool.function?.name === chosen), "tool_choice names no tool");
  let owed: (string | undefined)[] = [];
  for (const message of messages) {
    if (message.role === "tool") {
      need(owed.length > 0 && owed.shift() === message.tool_call_id, "a tool message must answer the next call");
      need(typeof message.content === "string" && message.content !== "", "a tool message must hold text");
      continue;
    }
    need(owed.length === 0, "every call must be answered before any other message");
    need(message.content?.length || message.tool_calls?.length, "an empty message");
    need(message.tool_calls?.length !== 0 && !("annotations" in message), "a field that only a response may have");
    need(
      message.role !== "assistant" || !/^deepseek-(v4|reasoner)$/.test(String(model)) || "reasoning_content" in message,
      "reasoning_content",
    );
    owed = message.tool_calls?.map((call) => call.id) ?? [];
    need(distinct(owed), "call ids must be unique");
    for (const { id = "", type, function: made } of message.tool_calls ?? []) {
      need(id.length > 0 && id.length <= 40 && type === "function" && NAME.test(made?.name ?? ""), `the call ${id}`);
      need(isObject(JSON.parse(made?.arguments ?? "")), "arguments must be a JSON object");
    }
  }
  need(owed.length === 0, "every call must be answered");
}

function responses({ tools = [], input = [], store }: Body, need: Need): void {
  openaiTools(
    tools.filter((tool) => tool.type === "function"),
    need,
  );
  const ids = (type: string): unknown[] => input.filter((item) => item.type === type).map((item) => item.call_id);
  need(distinct(ids("function_call")), "call ids must be unique");
  need(ids("function_call").join() === ids("function_call_output").join(), "calls and outputs must pair up");
  for (const [index, item] of input.entries()) {
    const thought = item.id?.split("_after_")[1];
    need(!thought || input.slice(0, index).some(({ id }) => id === thought), `${item.id} lacks its reasoning item`);
    if (item.type === "function_call")
      need(/^.{1,64}$/.test(item.call_id ?? "") && NAME.test(item.name ?? ""), `the call ${item.call_id}`);
    if (item.type === "function_call_output") need((item.output as string).length > 0, "an empty output");
    if (item.type !== "reasoning") continue;
    need(input[index + 1]?.id?.endsWith(`_after_${item.id}`), "a reasoning item lacks the item that followed it");
    need(
      item.encrypted_content ? item.encrypted_content === signatureOf(item.id) : store !== false,
      "the encrypted reasoning",
    );
  }
}

function anthropic({ tools, system, messages = [], tool_choice, thinking, max_tokens }: Body, need: Need): void {
  const own = tools?.filter((tool) => tool.input_schema) ?? [];
  need(max_tokens, "max_tokens is required");
  need(distinct(own.map((tool) => tool.name)), "tool names must be unique");
  for (const { name = "", input_schema, strict, cache_control, defer_loading } of own) {
    need(NAME.test(name) && !(cache_control && defer_loading), `the tool ${name}`);
    for (const fault of schemaFaults(input_schema as Schema, strict ? "anthropic-strict" : "anthropic"))
      need(false, `${name}: ${fault}`);
  }
  const strict = own.filter((tool) => tool.strict);
  const nodes = strict.flatMap((tool) => subschemas(tool.input_schema as Schema));
  const optional = nodes.flatMap((node) =>
    Object.keys(node.properties ?? {}).filter((name) => !node.required?.includes(name)),
  );
  const unions = nodes.filter((node) => node.anyOf ?? Array.isArray(node.type));
  need(strict.length <= 20 && optional.length <= 24 && unions.length <= 16, "the strict budgets");
  need(own.filter((tool) => tool.cache_control).length <= 4, "at most 4 cache marks");
  const choice = tool_choice as Piece | undefined;
  need(
    !choice || (tools && (!choice.name || own.some(({ name }) => name === choice.name))),
    "tool_choice names no tool",
  );
  need(
    !/any|tool/.test(choice?.type ?? "") || (thinking as Piece | undefined)?.type !== "enabled",
    "a forced choice with thinking",
  );

  need(messages[0]?.role === "user", "the first message must be the user's");
  const ids = (blocks: Piece[]): unknown[] =>
    blocks.filter((block) => block.type === "tool_use").map((block) => block.id);
  need(distinct(ids(messages.flatMap(blocksOf))), "tool_use ids must be unique");
  for (const [index, message] of [...messages, undefined].entries()) {
    const blocks = blocksOf(message);
    const owed = ids(blocksOf(messages[index - 1]));
    need(!message || blocks.length > 0, "an empty message");
    need(
      owed.every((id, at) => blocks[at]?.tool_use_id === id),
      "every result must open the very next message",
    );
    need(blocks.filter((block) => block.type === "tool_result").length === owed.length, "a result without its call");
    for (const block of blocks) {
      if (block.type === "text") need(block.text?.trim(), "blank text");
      if (block.type === "tool_use")
        need(
          /^[\w-]+$/.test(block.id ?? "") && NAME.test(block.name ?? "") && isObject(block.input),
          `the call ${block.id}`,
        );
      if (block.type === "tool_result") need(block.content?.length, "an empty result");
      if (block.is_error)
        need(
          blocksOf(block).every(({ type }) => type === "text"),
          "an error result must be text",
        );
      if (block.type !== "thinking") continue;
      const bound = { system, tools, messages: messages.slice(0, index), thinking: block.thinking };
      need(block.signature === signatureOf(bound), "the prompt before a thinking block has changed");
    }
  }
}

function gemini({ tools = [], contents = [] }: Body, need: Need): void {
  const legal = /^[a-zA-Z_][\w.:-]{0,127}$/;
  const declarations = tools.flatMap((tool) => tool.functionDeclarations ?? []);
  need(
    declarations.length <= 512 && distinct(declarations.map(({ name }) => name)),
    "at most 512 tools, with unique names",
  );
  for (const { name = "", parameters, parametersJsonSchema } of declarations) {
    need(legal.test(name) && !parameters, `the tool ${name}`);
    for (const fault of schemaFaults(parametersJsonSchema as Schema, "gemini")) need(false, `${name}: ${fault}`);
  }
  const labels = (content: Piece | undefined, field: "functionCall" | "functionResponse"): string =>
    JSON.stringify(
      content?.parts
        ?.flatMap((part): Piece[] => (part[field] ? [part[field]] : []))
        .map(({ id, name }) => [id, name]) ?? [],
    );
  for (const [index, content] of [...contents, undefined].entries()) {
    need(
      labels(contents[index - 1], "functionCall") === labels(content, "functionResponse"),
      "calls and responses must pair up",
    );
    if (!content) break;
    const parts = content.parts ?? [];
    need(
      parts.length > 0 && parts.every((part) => part.text !== "" || part.thoughtSignature),
      "an empty content or part",
    );
    const first = parts.find((part) => part.functionCall);
    if (first) need(contents[index - 1]?.role === "user", "a call must follow a user or result turn");
    if (first)
      need(
        [signatureOf(first.functionCall?.args), "skip_thought_signature_validator"].includes(
          first.thoughtSignature as string,
        ),
        "the thought signature",
      );
    for (const { functionCall, functionResponse } of parts) {
      if (functionCall)
        need(legal.test(functionCall.name ?? "") && isObject(functionCall.args ?? {}), "the call's name or args");
      if (functionResponse)
        need(isObject(functionResponse.response) && parts.every((part) => part.functionResponse), "the response");
    }
  }
}

/** The documented rules that a request breaks. */
export function requestFaults(format: Format, body: Body): string[] {
  const faults: string[] = [];
  const need: Need = (holds, rule) => {
    if (!holds) faults.push(rule);
  };
  for (const field of ["strict", "dialect", "toolChoice", "maxTools", "media"])
    need(!(field in body), `the unknown field ${field}`);
  need(body.stream || !body.stream_options, "stream_options without stream");
  try {
    ({ chat, responses, anthropic, gemini })[format](body, need);
  } catch (error) {
    need(false, `a malformed request: ${String(error)}`);
  }
  return faults;
}
