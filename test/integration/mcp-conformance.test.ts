import { execFile } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { type ContentPart, tool, toolbox, ToolError } from "toolhaft";
import { expect, it } from "vitest";
import { folderWith } from "../support/command.js";
import { served } from "../support/mcp.js";
import { programPath } from "../support/programs.js";

const text: ContentPart = { type: "text", text: "Some text." };
const image: ContentPart = { type: "image", mediaType: "image/png", data: "iVBORw0KGgo=" };
const audio: ContentPart = { type: "audio", mediaType: "audio/wav", data: "UklGRg==" };
const file: ContentPart = { type: "file", mediaType: "text/plain", data: btoa("A file.") };
const giving = (name: string, parts: ContentPart[]) =>
  tool({ name, description: "Gives content.", execute: () => null, toModel: () => parts });

// The suite calls tools by these names.
const box = toolbox([
  giving("test_simple_text", [text]),
  giving("test_image_content", [image]),
  giving("test_audio_content", [audio]),
  giving("test_embedded_resource", [file]),
  giving("test_multiple_content_types", [text, image, file]),
  tool({
    name: "test_error_handling",
    description: "Fails.",
    execute: () => Promise.reject(new ToolError("It failed.")),
  }),
  tool({
    name: "test_tool_with_progress",
    description: "Reports progress.",
    async *execute() {
      for (const progress of [0, 50, 100]) {
        yield { progress, total: 100 };
        await sleep(50);
      }
    },
  }),
  tool({
    name: "json_schema_2020_12_tool",
    description: "Has a schema of draft 2020-12.",
    input: {
      $schema: "https://json-schema.org/draft/2020-12/schema",
      type: "object",
      $defs: { address: { type: "object", properties: { street: { type: "string" }, city: { type: "string" } } } },
      properties: { name: { type: "string" }, address: { $ref: "#/$defs/address" } },
      additionalProperties: false,
    },
    execute: () => "ok",
  }),
]);

it.each([
  "server-initialize",
  "ping",
  "dns-rebinding-protection",
  "json-schema-2020-12",
  "server-sse-multiple-streams",
  "tools-list",
  "tools-call-simple-text",
  "tools-call-image",
  "tools-call-audio",
  "tools-call-embedded-resource",
  "tools-call-mixed-content",
  "tools-call-error",
  "tools-call-with-progress",
])("passes the official scenario %s", async (scenario) => {
  const words = [programPath("conformance"), "server", "--url", await served(box), "--scenario", scenario];
  const { stdout } = await promisify(execFile)(process.execPath, words, { cwd: folderWith() });
  expect(stdout).toMatch(/Passed: ([1-9]\d*)\/\1, 0 failed, 0 warnings/);
});
