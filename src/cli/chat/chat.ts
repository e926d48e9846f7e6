import { secretId } from "../../protocol/ids.js";
import type { Answerer } from "../../protocol/pause.js";
import { answerInTurn, approveAll, type Ask, askInTurn, nobodyToAsk } from "../calls/ask.js";
import { EXIT, UsageError } from "../exit.js";
import { loadModel } from "../load-model.js";
import { loadTools } from "../load-tools.js";
import type { DocumentOptions } from "../options.js";
import { note } from "../output.js";
import { count, paintNote, printableLine } from "../text.js";
import { Keyboard } from "./keyboard.js";
import { openThread } from "./open-thread.js";
import { Transcript } from "./transcript.js";

export type ChatOptions = DocumentOptions & {
  model: string;
  modelUrl?: string;
  instructions?: string;
  maxSteps?: number;
  context?: string;
  store?: string;
  thread?: string;
  yes?: boolean;
};

export async function chat(file: string, options: ChatOptions): Promise<void> {
  const loaded = await loadTools(file, options);
  const { durable } = loaded.inside.store;
  if (options.thread !== undefined && !durable)
    throw new UsageError(
      "--thread needs a store that outlives the command. Add --store FILE, or give the toolbox one.",
    );
  const settings = { ...options, model: await loadModel(options.model, options.modelUrl, file) };
  let thread = openThread(loaded, settings, options.thread ?? secretId());
  const tools = count(loaded.box.specs({ context: loaded.context }).length, "tool");
  const keyboard = new Keyboard();
  const { isTerminal } = keyboard;
  process.on("SIGINT", () => keyboard.interrupt());

  async function takeTurn(text: string): Promise<void> {
    const cancel = new AbortController();
    const { signal } = cancel;
    const transcript = new Transcript();
    const ask: Ask = (prompt) => keyboard.answer(prompt);
    const askForApproval = isTerminal ? askInTurn(ask, signal) : nobodyToAsk;
    // In a durable store, another program can send the event, and the next message takes it up.
    const answerer: Answerer = (pause, fits) =>
      pause.kind === "event" && durable ? undefined : answerInTurn(ask, signal)(pause, fits);
    keyboard.onInterrupt = () => cancel.abort(new Error("The turn was cancelled."));
    const run = await thread.send(text, {
      signal,
      approver: options.yes ? approveAll : askForApproval,
      answerer: isTerminal ? answerer : undefined,
      replaceUnanswered: true,
      onEvent: transcript.hear,
    });
    keyboard.onInterrupt = undefined;
    transcript.end(run);
    if (isTerminal) note();
    else if (run.status !== "done") process.exitCode = signal.aborted ? EXIT.interrupted : EXIT.failed;
  }

  if (isTerminal) {
    note(`${paintNote("bold", printableLine(options.model))} with ${tools}`);
    note(paintNote("dim", "Ctrl-C cancels a turn, /new starts afresh, and Ctrl-D or /exit leaves.\n"));
  }
  try {
    while (process.exitCode !== EXIT.interrupted) {
      const text = (await keyboard.message(paintNote("cyan", "> ")))?.trim();
      if (text === undefined || text === "/exit") break;
      if (text === "/new") thread = openThread(loaded, settings, secretId());
      else if (text !== "") await takeTurn(text);
    }
  } finally {
    keyboard.close();
  }
}
