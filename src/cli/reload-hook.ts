import type { ResolveHook } from "node:module";
import type { MessagePort } from "node:worker_threads";

// A module hook, which Node runs on a thread of its own. Under a new address, a user's file is a new module.

type Link = { port: MessagePort; round: Int32Array };

const OUR_CODE = new URL("../", import.meta.url).href;
let link: Link;

export function isUsersFile(url: string): boolean {
  return url.startsWith("file:") && !url.includes("/node_modules/") && !url.startsWith(OUR_CODE);
}

export function initialize(given: Link): void {
  link = given;
}

export const resolve: ResolveHook = async (specifier, context, next) => {
  const found = await next(specifier, context);
  if (!isUsersFile(found.url)) return found;
  link.port.postMessage(found.url);
  const url = new URL(found.url);
  url.searchParams.set("round", String(Atomics.load(link.round, 0)));
  return { ...found, url: url.href };
};
