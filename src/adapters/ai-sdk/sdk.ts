import { optionalPeer } from "../peer.js";

export const sdk = await optionalPeer("ai", () => import("ai"));
