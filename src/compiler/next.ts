import { fileURLToPath } from "node:url";
import { SetupError } from "../protocol/errors.js";
import { NEEDS_MARKS } from "./user-source.js";

type WebpackConfig = { module: { rules: unknown[] } };
/** The parts of Next.js's configuration that get the loader. */
type NextConfig = {
  turbopack?: { rules?: Record<string, unknown> };
  webpack?: ((config: WebpackConfig, context: unknown) => WebpackConfig) | null;
};

const LOADER = fileURLToPath(new URL("../compiler/next-loader.js", import.meta.url));
const SOURCE_FILES = "*.{ts,tsx,mts,js,jsx,mjs}";

/** Makes `tool(fn)` work for `@tool` functions in Next.js. Wrap the configuration that next.config.ts exports in it. */
export function withToolhaft<Config extends object>(config: Config = {} as Config): Config {
  if (typeof config !== "object" || config === null || config instanceof Promise) {
    throw new SetupError(
      "withToolhaft() takes a configuration object. If yours comes from a function, call withToolhaft() inside it.",
    );
  }
  const { turbopack, webpack } = config as NextConfig;
  const rule = { condition: { all: [{ not: "foreign" }, { content: NEEDS_MARKS }] }, loaders: [LOADER] };
  const earlier = turbopack?.rules?.[SOURCE_FILES] ?? [];
  return {
    ...config,
    turbopack: { ...turbopack, rules: { ...turbopack?.rules, [SOURCE_FILES]: [rule, earlier].flat() } },
    webpack(given: WebpackConfig, context: unknown) {
      // Types and comments must still be there.
      given.module.rules.push({ enforce: "pre", test: /\.m?[jt]sx?$/, exclude: /node_modules/, loader: LOADER });
      return webpack ? webpack(given, context) : given;
    },
  };
}
