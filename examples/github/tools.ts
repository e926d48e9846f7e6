// GitHub's whole REST API behind two tools, search_api and run_code. The token never reaches the model or its scripts.
//
//   export GITHUB_OPENAPI=node_modules/@octokit/openapi/generated/api.github.com.json GITHUB_TOKEN=...
//   npx toolhaft serve examples/github/tools.ts
import { readFileSync } from "node:fs";
import { toolbox } from "toolhaft";
import { codeMode } from "toolhaft/code";
import { openApiTools } from "toolhaft/openapi";

const { GITHUB_OPENAPI, GITHUB_TOKEN, GITHUB_API_URL = "https://api.github.com" } = process.env;
if (!GITHUB_OPENAPI || !GITHUB_TOKEN) {
  throw new Error("Set GITHUB_TOKEN, and set GITHUB_OPENAPI to the path of api.github.com.json from @octokit/openapi.");
}

const operations = await openApiTools(readFileSync(GITHUB_OPENAPI, "utf8"), {
  baseUrl: GITHUB_API_URL,
  headers: { authorization: `Bearer ${GITHUB_TOKEN}` },
  // A script reads freely, and pauses for a person at each change. Deferred tools are found with search_api.
  override: ({ method }) => ({ approval: method !== "GET", deferred: true }),
});

export default codeMode(toolbox(operations));
