import { setTimeout as sleep } from "node:timers/promises";
import { untilInterrupted, UsageError } from "../exit.js";
import { checkDocumentOptions } from "../load-tools.js";
import type { DocumentOptions } from "../options.js";
import { note, print } from "../output.js";
import { readText } from "../read-file.js";
import { paint, paintNote, printableLine } from "../text.js";
import { actionsOf } from "./actions.js";
import { Chat, type ChatSettings } from "./chat.js";
import { Feed } from "./feed.js";
import { noteError } from "./problems.js";
import { Runner } from "./runner.js";
import { servePage } from "./server.js";
import { Workspace } from "./workspace.js";

export type DevOptions = DocumentOptions & {
  context?: string;
  store?: string;
  port?: number;
  model?: string;
  modelUrl?: string;
  instructions?: string;
};

const STORE_INTERVAL = 1000;

export async function dev(file: string, options: DevOptions): Promise<void> {
  // A mistyped path is bad usage. Any fault inside a file is for the page, since the next save may mend it.
  for (const path of [file, options.context]) {
    if (path === "-") throw new UsageError("The playground watches its files, so none can be standard input.");
    if (path !== undefined) await readText(path);
  }
  checkDocumentOptions(file, options);
  const chatSettings = await chatSettingsOf(file, options);
  const store =
    options.store === undefined ? undefined : await (await import("../open-store.js")).openStore(options.store, file);

  const feed = new Feed();
  const workspace = new Workspace({ ...options, file, store }, feed);
  const runner = new Runner(workspace, feed);
  const chat = new Chat(runner, feed, chatSettings);
  const server = await servePage(options.port ?? 0, feed, actionsOf(workspace, runner, chat));
  await workspace.reload();
  void followStore(workspace, runner);

  const interrupted = untilInterrupted();
  print(`The playground for ${printableLine(file)} is at ${paint("cyan", server.url)}`);
  note(paintNote("dim", "Whoever has that address can run the tools. Ctrl-C stops it."));
  await interrupted;
  server.close();
  await runner.cancelAll();
}

async function chatSettingsOf(
  file: string,
  { model, modelUrl, instructions }: DevOptions,
): Promise<ChatSettings | undefined> {
  if (model === undefined) {
    if ((modelUrl ?? instructions) === undefined) return undefined;
    throw new UsageError("--model-url (or --base-url) and --instructions are for the chat. Add --model PROVIDER:NAME.");
  }
  const { loadModel } = await import("../load-model.js");
  return { model: await loadModel(model, modelUrl, file), instructions };
}

async function followStore(workspace: Workspace, { desk }: Runner): Promise<never> {
  for (let isFailing = false; ; await sleep(STORE_INTERVAL)) {
    try {
      if (workspace.sharesStore) await desk.readStore(workspace.loaded);
      isFailing = false;
    } catch (thrown) {
      if (!isFailing) noteError(thrown);
      isFailing = true;
    }
  }
}
