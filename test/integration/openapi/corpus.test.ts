import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Ajv2020 } from "ajv/dist/2020.js";
import { load as loadYaml } from "js-yaml";
import { textOf, type Tool, toolbox, type ToolResult } from "toolhaft";
import { anthropic } from "toolhaft/anthropic";
import { gemini } from "toolhaft/gemini";
import { openaiChat, openaiResponses } from "toolhaft/openai";
import { describe, expect, it, onTestFinished } from "vitest";
import { load, server } from "../../openapi/api.js";
import { callOf, outcomeOf } from "../../support/calls.js";
import { folderWith, ROOT } from "../../support/command.js";
import { LONG } from "../../support/long.js";
import { type Schema, schemaFaults } from "../../support/provider-server-schemas.js";
import { GITHUB, peerPath } from "./peers.js";
import { sampleInput } from "./sample.js";

type Paths = Record<string, Record<string, Record<string, unknown>>>;

const CORPUS = join(ROOT, "../shared/corpus/openapi");
const DOCUMENTS = [
  { name: "Figma", file: join(CORPUS, "figma.yaml") },
  { name: "Netlify", file: join(CORPUS, "netlify.yaml") },
  ...(LONG ? [{ name: "GitHub", file: peerPath(GITHUB) }] : []),
];
const CREDENTIALS = { authorization: "Bearer test-token", "x-figma-token": "test-token" };

describe.each(DOCUMENTS)("$name's document", ({ file }) => {
  const text = readFileSync(file, "utf8");
  const parse = (): { paths: Paths } =>
    (file.endsWith(".json") ? JSON.parse(text) : loadYaml(text)) as { paths: Paths };

  it("gives a tool for every operation, which fits all four wires", async () => {
    const { tools, skipped } = await load(text);
    expect([tools.length, skipped]).toEqual([operationsOf(parse().paths).length, []]);
    const faults = tools.flatMap(({ name, spec }) => {
      const sent = [
        [openaiChat([spec]).tools[0]?.function.parameters, "openai"],
        [openaiResponses([spec]).tools[0]?.parameters, "openai"],
        [anthropic([spec]).tools[0]?.input_schema, "anthropic"],
        [gemini([spec]).tools[0]?.functionDeclarations[0]?.parametersJsonSchema, "gemini"],
      ] as const;
      return sent.flatMap(([schema, rules]) =>
        schemaFaults(schema as Schema, rules).map((fault) => `${name}: ${fault}`),
      );
    });
    expect(faults).toEqual([]);
    expect(tools.filter(({ name }) => !/^[a-z_][\w-]{0,63}$/i.test(name))).toEqual([]);
  });

  it("describes its replies in valid JSON Schema", async () => {
    const ajv = new Ajv2020({ strict: false });
    const { tools } = await load(text);
    const schemas = tools.flatMap(({ spec }) => spec.extras?.openapi?.responseSchema ?? []) as object[];
    expect(schemas.length).toBeGreaterThan(tools.length / 2);
    expect(schemas.filter((schema) => !ajv.validateSchema(schema))).toEqual([]);
  });

  it("sends a seeded input of each tool to that tool's own route", async () => {
    const { url, seen } = await server();
    const { tools } = await load(text, { baseUrl: url });
    expect(await failuresOf(tools)).toEqual([]);
    const routes = tools.map(({ spec }) => {
      const { method, path } = spec.extras!.openapi as { method: string; path: string };
      return expect.stringMatching(`^${method} ${path.replaceAll(/\{.*?\}/g, "[^/?]+")}(\\?|$)`);
    });
    expect(seen.map(({ method, url }) => `${method} ${url}`)).toEqual(routes);
  });

  it.runIf(LONG)("sends requests that Prism accepts", async () => {
    const baseUrl = await startPrism(parse());
    const { tools } = await load(text, { baseUrl, headers: CREDENTIALS });
    expect(await failuresOf(tools)).toEqual([]);

    // The judge can also say no: here, to the same requests with every JSON body replaced.
    const spoil = (url: string, init: RequestInit): Promise<Response> =>
      fetch(url, { ...init, body: init.body && "7" });
    const spoilt = await load(text, {
      baseUrl,
      headers: CREDENTIALS,
      fetch: spoil,
      include: (o) => o.method === "POST",
    });
    expect((await failuresOf(spoilt.tools.slice(0, 20))).join()).toContain("must be object");
  });
});

function operationsOf(paths: Paths): Record<string, unknown>[] {
  const methods = ["get", "put", "post", "delete", "options", "head", "patch"];
  return Object.values(paths).flatMap((item) => methods.flatMap((method) => (item[method] ? [item[method]] : [])));
}

/** Prism refuses every number in a path for `oneOf: [integer, string]`, since it is both. Another seed gives a string. */
const BOTH_TYPES = /path parameter \w+ must match exactly one schema in oneOf/;

/** Calls each tool with the first seeded input that its schema takes. */
async function failuresOf(tools: readonly Tool[]): Promise<string[]> {
  const box = toolbox(tools, { repair: false });
  const failures: string[] = [];
  for (const { name, spec } of tools) {
    let result: ToolResult;
    let seed = 0;
    do result = await box.execute(callOf(name, sampleInput(spec.inputSchema, ++seed)));
    while ((outcomeOf(result) === "invalid_arguments" || BOTH_TYPES.test(textOf(result))) && seed < 30);
    if (result.status !== "ok") failures.push(`${name}: ${textOf(result)}`);
  }
  return failures;
}

/** Prism is too slow to start on a large document with its replies, and judges only requests here. */
async function startPrism(document: { paths: Paths }): Promise<string> {
  for (const operation of operationsOf(document.paths))
    Object.assign(operation, { responses: { 200: { description: "" } }, callbacks: undefined });
  const cwd = folderWith({ "api.json": JSON.stringify({ ...document, "x-webhooks": undefined, webhooks: undefined }) });
  const words = ["mock", "api.json", "--host", "127.0.0.1", "--port", "0"];
  const prism = spawn(process.execPath, [peerPath(".bin/prism"), ...words], {
    cwd,
    stdio: ["ignore", "pipe", "inherit"],
  });
  onTestFinished(() => void prism.kill());
  for await (const line of createInterface(prism.stdout)) {
    const address = /listening on (http:[\d/.:]+)/.exec(line)?.[1];
    if (!address) continue;
    setImmediate(() => prism.stdout.resume());
    return address;
  }
  throw new Error("Prism did not start.");
}
