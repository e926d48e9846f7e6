import { join } from "node:path";

export default {
  // Only because this example links to the Toolhaft two folders up. An installed Toolhaft needs no configuration.
  turbopack: { root: join(process.cwd(), "../..") },
  devIndicators: false,
  agentRules: false,
};
