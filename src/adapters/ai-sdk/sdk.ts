import { optionalPeer } from "../peer.js";

export const sdk = optionalPeer<typeof import("ai")>("ai", () => require("ai"));
