import { SetupError } from "../../protocol/errors.js";
import { isAtLeast, optionalPeer } from "../peer.js";

export const sdk = optionalPeer<typeof import("ai")>("ai", () => require("ai"));

const manifest = optionalPeer<{ version: string }>("ai", () => require("ai/package.json"));

export function isAtVersion(least: string, neededBy: string): boolean {
  return isAtLeast(manifest(neededBy).version, least);
}

/** Older versions run the calls of a reply that was cut off, and tell a tool nothing by which it could know. */
export function requireSafeLoop(neededBy: string): void {
  if (isAtVersion(isAtVersion("7.0.0", neededBy) ? "7.0.70" : "6.0.260", neededBy)) return;
  throw wrongVersion(neededBy, "runs the calls of a reply that was cut off");
}

export function wrongVersion(neededBy: string, fault: string): SetupError {
  return new SetupError(
    `${neededBy} cannot use ai ${manifest(neededBy).version}, which ${fault}. ` +
      "Install ai 7.0.70 or later, or ai 6 from 6.0.260 on.",
  );
}
