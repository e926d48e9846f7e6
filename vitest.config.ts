import { defineConfig } from "vitest/config";

// Tests import "toolhaft" by name, so they run the built package through its exports, as a user's program does.
const shared = {
  server: { deps: { external: [/\/dist\//] } },
  env: { OPENAI_AGENTS_DISABLE_TRACING: "1", LANGSMITH_TRACING: "false", DO_NOT_TRACK: "1" },
};

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      {
        test: {
          ...shared,
          name: "unit",
          include: ["test/**/*.test.ts"],
          exclude: ["test/integration/**", "**/node_modules/**"],
          testTimeout: 60_000,
          hookTimeout: 60_000,
        },
      },
      {
        test: {
          ...shared,
          name: "integration",
          include: ["test/integration/**/*.test.ts"],
          globalSetup: "test/support/global-setup.ts",
          testTimeout: 600_000,
          hookTimeout: 600_000,
        },
      },
    ],
  },
});
