import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

/** The path of a file in the packages of peers/, which are too heavy for the ordinary install. */
export function peerPath(file: string): string {
  const path = fileURLToPath(new URL(`peers/node_modules/${file}`, import.meta.url));
  if (existsSync(path)) return path;
  throw new Error("Install the OpenAPI peers first: npm ci --ignore-scripts --prefix test/integration/openapi/peers");
}

export const GITHUB = "@octokit/openapi/generated/api.github.com.json";
