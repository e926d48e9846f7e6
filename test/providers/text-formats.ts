// How each model family writes calls, after its chat template.

export type Sample = { name: string; input: Record<string, unknown> };
type Writer = (calls: readonly Sample[]) => string;

const json = (value: unknown): string => JSON.stringify(value);
const raw = (value: unknown): string => (typeof value === "string" ? value : json(value));
const each =
  (write: (call: Sample, index: number) => string, separator = ""): Writer =>
  (calls) =>
    calls.map(write).join(separator);
const within =
  (open: string, write: Writer, close = ""): Writer =>
  (calls) =>
    open + write(calls) + close;
const members = ({ input }: Sample, write: (key: string, value: unknown) => string, separator = ""): string =>
  Object.entries(input)
    .map(([key, value]) => write(key, value))
    .join(separator);

function python(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(python).join(", ")}]`;
  if (typeof value === "boolean") return value ? "True" : "False";
  return typeof value === "string" ? `'${json(value).slice(1, -1).replaceAll("'", "\\'")}'` : json(value);
}

const object = ({ name, input }: Sample): string => json({ name, arguments: input });
const jsonList = within("[", each(object, ", "), "]");
const pythonCall = (call: Sample): string =>
  `${call.name}(${members(call, (key, value) => `${key}=${python(value)}`, ", ")})`;
const pythonList = within("[", each(pythonCall, ", "), "]");
const qwen = (call: Sample): string =>
  `<function=${call.name}>\n${members(call, (key, value) => `<parameter=${key}>\n${raw(value)}\n</parameter>\n`)}</function>`;
const glm = (call: Sample): string =>
  `${call.name}\n${members(call, (key, value) => `<arg_key>${key}</arg_key>\n<arg_value>${raw(value)}</arg_value>\n`)}`;
const dsml = (call: Sample): string => {
  const parameter = (key: string, value: unknown): string =>
    `<｜DSML｜parameter name="${key}" string="${typeof value === "string"}">${raw(value)}</｜DSML｜parameter>\n`;
  return `<｜DSML｜invoke name="${call.name}">\n${members(call, parameter)}</｜DSML｜invoke>\n`;
};
const invoke = (call: Sample): string =>
  `<invoke name="${call.name}">${members(call, (key, value) => `<parameter name="${key}">${raw(value)}</parameter>`)}</invoke>`;
const deepseek = (write: (call: Sample) => string): Writer =>
  within(
    "<｜tool▁calls▁begin｜>",
    each((call) => `<｜tool▁call▁begin｜>${write(call)}<｜tool▁call▁end｜>`),
    "<｜tool▁calls▁end｜>",
  );
const kimi = ({ name, input }: Sample, index: number): string =>
  `<|tool_call_begin|>functions.${name}:${index}<|tool_call_argument_begin|>${json(input)}<|tool_call_end|>`;

const gemma = (open: string, quote: string, close: string): Writer => {
  const write = (value: unknown): string => {
    if (Array.isArray(value)) return `[${value.map(write).join()}]`;
    return typeof value === "string" ? quote + value + quote : json(value);
  };
  return each(
    (call) => `${open}call:${call.name}{${members(call, (key, value) => `${key}:${write(value)}`, ",")}}${close}`,
  );
};

export const TAGGED: Record<string, Writer> = {
  Hermes: each((call) => `<tool_call>\n${object(call)}\n</tool_call>`, "\n"),
  "Hermes in a fence": within(
    "```xml\n",
    each((call) => `<tool_call>${object(call)}</tool_call>`),
    "\n```",
  ),
  Qwen: each((call) => `<tool_call>\n${qwen(call)}\n</tool_call>`, "\n"),
  "Qwen without its outer tag": each(qwen, "\n"),
  GLM: each((call) => `<tool_call>${glm(call)}</tool_call>`, "\n"),
  "Llama 3": within(
    "<|python_tag|>",
    each(({ name, input }) => json({ type: "function", name, parameters: input }), "; "),
    "<|eom_id|>",
  ),
  "Llama 3 function": each(({ name, input }) => `<function=${name}>${json(input)}</function>`),
  "Llama 4": within("<|python_start|>", pythonList, "<|python_end|>"),
  "Mistral list": within("[TOOL_CALLS] ", jsonList, "</s>"),
  Mistral: each(({ name, input }) => `[TOOL_CALLS]${name}[ARGS]${json(input)}`, "\n"),
  "Mistral with ids": each(({ name, input }) => `[TOOL_CALLS]${name}[CALL_ID]a1b2c3d4e[ARGS]${json(input)}`),
  "DeepSeek 3": deepseek(({ name, input }) => `function<｜tool▁sep｜>${name}\n\`\`\`json\n${json(input)}\n\`\`\``),
  "DeepSeek 3.1": deepseek(({ name, input }) => `${name}<｜tool▁sep｜>${json(input)}`),
  "DeepSeek 3.2": within("<｜DSML｜function_calls>\n", each(dsml), "</｜DSML｜function_calls>"),
  "DeepSeek with two bars": (calls) =>
    within("<｜DSML｜tool_calls>\n", each(dsml), "</｜DSML｜tool_calls>")(calls).replaceAll("｜", "｜｜"),
  "Gemma 4": gemma("<|tool_call>", '<|"|>', "<tool_call|>"),
  FunctionGemma: gemma("<start_function_call>", "<escape>", "<end_function_call>"),
  Command: within("<|START_ACTION|>", jsonList, "<|END_ACTION|>"),
  InternLM: each((call) => `<|action_start|><|plugin|>\n${object(call)}<|action_end|>`),
  "LM Studio": each((call) => `[TOOL_REQUEST]\n${object(call)}\n[END_TOOL_REQUEST]`, "\n"),
  Kimi: within("<|tool_calls_section_begin|>", each(kimi), "<|tool_calls_section_end|>"),
  MiniMax: within("<minimax:tool_call>\n", each(invoke, "\n"), "\n</minimax:tool_call>"),
  "gpt-oss": within(
    "<|channel|>analysis<|message|>I could write <tool_call>.<|end|>",
    each(
      ({ name, input }) =>
        `<|start|>assistant<|channel|>commentary to=functions.${name} <|constrain|>json<|message|>${json(input)}<|call|>`,
    ),
  ),
  "gpt-oss, recipient first": each(
    ({ name, input }) => ` to=functions.${name}<|channel|>commentary json<|message|>${json(input)}<|call|>`,
    "<|start|>assistant",
  ),
};

export const UNTAGGED: Record<string, Writer> = {
  "a Python list": pythonList,
  "Python calls": each(pythonCall, "\n"),
  "fenced Python": within("```python\n", pythonList, "\n```"),
  "JSON objects": each(object, "\n"),
  "a fenced JSON list": within("```json\n", jsonList, "\n```"),
  "OpenAI's message": (calls) =>
    json({
      tool_calls: calls.map(({ name, input }) => ({ id: "1", type: "function", function: { name, arguments: input } })),
    }),
  "a name above its JSON": each(({ name, input }) => `${name}\n${json(input)}`, "\n"),
};
