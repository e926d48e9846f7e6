import type { Client } from "@modelcontextprotocol/client";
import { callQuietly, type Tool } from "../../../core.js";
import type { McpToolsOptions } from "./options.js";

type Tools = Tool<unknown, unknown>[];

const FIRST_DELAY = 500;
const LONGEST_DELAY = 30_000;

/** A client has one handler for a notification, which those who follow it must share. */
const followers = new WeakMap<Client, Set<() => void>>();

/** Loads the list, and again after each change. It listens first, so that no change falls in between. */
export async function followChanges(
  client: Client,
  load: () => Promise<Tools>,
  options: McpToolsOptions,
): Promise<Tools> {
  const failed = new AbortController();
  const signal = options.signal ? AbortSignal.any([options.signal, failed.signal]) : failed.signal;
  const onError = (error: unknown): void => {
    if (!signal.aborted && client.transport) callQuietly(options.onError ?? console.error, error);
  };
  let isStale = false;
  let isLoading = true;

  // One load at a time: a burst of changes costs two, and an older list never arrives after a newer.
  async function catchUp(): Promise<void> {
    isLoading = true;
    while (isStale && !signal.aborted) {
      isStale = false;
      await load().then(options.onChange).catch(onError);
    }
    isLoading = false;
  }
  const onChanged = (): void => {
    isStale = true;
    if (!isLoading) void catchUp();
  };

  try {
    signal.throwIfAborted();
    follow(client, onChanged, signal);
    await subscribe(client, signal, onChanged, onError);
    const tools = await load();
    // The caller must have this list before it is given a newer one.
    setTimeout(() => void catchUp(), 0);
    return tools;
  } catch (thrown) {
    failed.abort();
    throw thrown;
  }
}

function follow(client: Client, onChanged: () => void, signal: AbortSignal): void {
  const all = followers.get(client) ?? new Set();
  followers.set(client, all.add(onChanged));
  client.setNotificationHandler("notifications/tools/list_changed", () => all.forEach((each) => each()));
  signal.addEventListener("abort", () => all.delete(onChanged));
}

/** Since 2026 a server tells only those who ask, over a stream that may drop. */
async function subscribe(
  client: Client,
  signal: AbortSignal,
  onChanged: () => void,
  onError: (error: unknown) => void,
): Promise<void> {
  if (client.getProtocolEra() !== "modern" || !client.getServerCapabilities()?.tools?.listChanged) return;
  const renewAfter = (delay: number): void => {
    const renew = (): void => {
      if (signal.aborted || !client.transport) return;
      subscribe(client, signal, onChanged, onError).then(onChanged, (error: unknown) => {
        onError(error);
        renewAfter(Math.min(delay * 2, LONGEST_DELAY));
      });
    };
    // Browsers give a number, and keep nothing alive.
    setTimeout(renew, delay).unref?.();
  };
  const { closed } = await client.listen({ toolsListChanged: true }, { signal });
  void closed.then(() => renewAfter(FIRST_DELAY));
}
