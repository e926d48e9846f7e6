import { agent } from "../../core.js";
import type { Message } from "../../protocol/model.js";
import type { RunResult } from "../../protocol/run.js";
import { approveAll, askInTurn, nobodyToAsk } from "../calls/ask.js";
import { EXIT } from "../exit.js";
import { loadModel } from "../load-model.js";
import { loadTools } from "../load-tools.js";
import type { DocumentOptions } from "../options.js";
import { note } from "../output.js";
import { count, paintNote, printableLine } from "../text.js";
import { Keyboard } from "./keyboard.js";
import { Transcript } from "./transcript.js";

export type ChatOptions = DocumentOptions & {
  model: string;
  modelUrl?: string;
  instructions?: string;
  maxSteps?: number;
  context?: string;
  store?: string;
  yes?: boolean;
};

type Conversation = Pick<RunResult, "messages" | "state">;

export async function chat(file: string, options: ChatOptions): Promise<void> {
  const { box, context } = await loadTools(file, options);
  const model = await loadModel(options.model, options.modelUrl, file);
  const assistant = agent({ model, tools: box, instructions: options.instructions, maxSteps: options.maxSteps });
  const tools = count(box.specs({ context }).length, "tool");
  const keyboard = new Keyboard();
  const { isTerminal } = keyboard;
  process.on("SIGINT", () => keyboard.interrupt());

  async function takeTurn(before: Conversation, text: string): Promise<Conversation> {
    const cancel = new AbortController();
    const { signal } = cancel;
    const transcript = new Transcript();
    const ask = isTerminal ? askInTurn((prompt) => keyboard.answer(prompt), signal) : nobodyToAsk;
    const messages: Message[] = [...before.messages, { role: "user", content: [{ type: "text", text }] }];
    keyboard.onInterrupt = () => cancel.abort(new Error("The turn was cancelled."));
    const approver = options.yes ? approveAll : ask;
    const run = await assistant.run(messages, {
      context,
      signal,
      approver,
      state: before.state,
      onEvent: transcript.hear,
    });
    keyboard.onInterrupt = undefined;
    transcript.end(run);
    if (isTerminal) note();
    else if (run.status !== "done") process.exitCode = signal.aborted ? EXIT.interrupted : EXIT.failed;
    // A message that got no reply is dropped, since it may be what the provider refused.
    return run.messages.length > messages.length ? run : before;
  }

  if (isTerminal) {
    note(`${paintNote("bold", printableLine(options.model))} with ${tools}`);
    note(paintNote("dim", "Ctrl-C cancels a turn, /new starts afresh, and Ctrl-D or /exit leaves.\n"));
  }
  let conversation: Conversation = { messages: [], state: {} };
  try {
    while (process.exitCode !== EXIT.interrupted) {
      const text = (await keyboard.message(paintNote("cyan", "> ")))?.trim();
      if (text === undefined || text === "/exit") break;
      if (text === "/new") conversation = { messages: [], state: {} };
      else if (text !== "") conversation = await takeTurn(conversation, text);
    }
  } finally {
    keyboard.close();
  }
}
