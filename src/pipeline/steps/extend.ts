import type { Call, Extensions } from "../call.js";

let loaded: Extensions | undefined;
let loading: Promise<Extensions> | undefined;

/** For code that holds the extensions already, so that no call has to wait for them. */
export function preloadExtensions(extensions: Extensions): void {
  loaded = extensions;
}

export async function loadExtensions(): Promise<Extensions> {
  return (loaded ??= await (loading ??= import("../extensions.js").finally(() => (loading = undefined))));
}

/** Gives a call the extensions if it needs any. A plain call goes without, and so passes over their steps. */
export function extend(call: Call): Promise<undefined> | undefined {
  const { approval, cache, injection } = call.tool;
  const isRecorded = call.keyed || call.keyParts || call.root !== call;
  if (!(isRecorded || approval || cache || injection.nests || call.entry.middleware.length > 0)) return undefined;
  call.extensions = loaded;
  return loaded ? undefined : loadExtensions().then((extensions) => void (call.extensions = extensions));
}
