// Import this before any peer.
import { existsSync } from "node:fs";

Object.assign(process.env, {
  OPENAI_AGENTS_DISABLE_TRACING: "1",
  LANGSMITH_TRACING: "false",
  LANGCHAIN_TRACING_V2: "false",
  MASTRA_TELEMETRY_DISABLED: "1",
  DO_NOT_TRACK: "1",
});

function stop(message: string): never {
  console.error(message);
  process.exit(2);
}

if (Number.parseInt(process.versions.node) < 22) stop("The AI SDK and Mastra need Node 22 or later.");
if (!existsSync(new URL("peers/node_modules", import.meta.url)))
  stop("Install the peers first: npm ci --prefix bench/peers");
