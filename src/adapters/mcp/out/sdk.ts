import { optionalPeer } from "../../peer.js";

export type Sdk = typeof import("@modelcontextprotocol/server");

export const serverSdk: (neededBy: string) => Sdk = await optionalPeer(
  "@modelcontextprotocol/server",
  () => import("@modelcontextprotocol/server"),
);
