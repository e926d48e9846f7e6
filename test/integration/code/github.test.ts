import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { textOf } from "toolhaft";
import { expect, onTestFinished, test, vi } from "vitest";
import { approveAll, scriptCall, valueOf } from "../../code/shop.js";
import { callOf } from "../../support/calls.js";
import { folderWith } from "../../support/command.js";
import { LONG } from "../../support/long.js";
import { GITHUB, peerPath } from "../openapi/peers.js";

/** The two operations that the test uses. A long run has GitHub's own document instead. */
const SAMPLE = `
openapi: 3.0.3
paths:
  /repos/{owner}/{repo}/issues:
    parameters: [&owner { name: owner, in: path, schema: { type: string } }, &repo { name: repo, in: path, schema: { type: string } }]
    get:
      operationId: issues/list-for-repo
      summary: List repository issues
      responses:
        200:
          content:
            application/json: { schema: { type: array, items: { required: [comments], properties: { comments: { type: integer } } } } }
  /repos/{owner}/{repo}/issues/{issue_number}:
    patch:
      operationId: issues/update
      summary: Update an issue
      parameters: [*owner, *repo, { name: issue_number, in: path, schema: { type: integer } }]
      requestBody: { content: { application/json: { schema: { type: object, properties: { state: { type: string } } } } } }
`;

test("the example puts GitHub's API behind two tools and under 2,000 tokens", async () => {
  const requests: string[] = [];
  const issues = Array.from({ length: 100 }, (_, number) => ({
    number,
    comments: number === 7 ? 0 : 3,
    body: "word ".repeat(500),
  }));
  const server = createServer(({ method, url, headers }, response) => {
    requests.push(`${method} ${url} ${headers.authorization}`);
    response.setHeader("content-type", "application/json").end(JSON.stringify(method === "GET" ? issues : {}));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  vi.stubEnv("GITHUB_API_URL", `http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  vi.stubEnv("GITHUB_TOKEN", "test-token");
  vi.stubEnv("GITHUB_OPENAPI", LONG ? peerPath(GITHUB) : join(folderWith({ "api.yaml": SAMPLE }), "api.yaml"));
  const { default: box } = await import("../../../examples/github/tools.js");

  expect(box.specs().map(({ name }) => name)).toEqual(["run_code", "search_api"]);
  // No token is shorter than a byte.
  expect(Buffer.byteLength(JSON.stringify(box.specs()))).toBeLessThan(2000);
  const found = textOf(await box.execute(callOf("search_api", { query: "list repository issues" })));
  expect(found).toMatch(/issues_list_for_repo\(input: .*Promise<\(?\{.*comments: number/);

  const first = await box.execute(
    scriptCall(`
      const repo = { owner: "acme", repo: "shop" };
      const quiet = (await tools.issues_list_for_repo(repo)).filter((issue) => issue.comments === 0);
      for (const { number } of quiet) await tools.issues_update({ ...repo, issue_number: number, body: { state: "closed" } });
      return quiet.map((issue) => issue.number);`),
  );
  expect(first).toMatchObject({ status: "pending", approval: { name: "issues_update" } });
  expect(valueOf(await approveAll(box, first))).toEqual([7]);
  expect(requests).toEqual([
    "GET /repos/acme/shop/issues Bearer test-token",
    "PATCH /repos/acme/shop/issues/7 Bearer test-token",
  ]);
});
