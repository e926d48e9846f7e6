import { join } from "node:path";

export default {
  // Only because this example links to the Toolhaft two folders up. An installed Toolhaft needs no configuration.
  turbopack: { root: join(process.cwd(), "../..") },
  devIndicators: false,
  // Without these two, `next dev` writes an AGENTS.md into your clone.
  agentRules: false,
  experimental: { agentUpgrade: false },
};
