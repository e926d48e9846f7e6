import type * as Agents from "@openai/agents";
import { optionalPeer } from "../peer.js";

type Sdk = Pick<typeof Agents, "RunToolApprovalItem" | "tool">;

export const sdk = optionalPeer<Sdk>("@openai/agents", () => require("@openai/agents"));
