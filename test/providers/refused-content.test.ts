import type { ContentPart, ToolResult } from "toolhaft";
import { anthropic } from "toolhaft/anthropic";
import { gemini } from "toolhaft/gemini";
import { openaiChat, openaiResponses } from "toolhaft/openai";
import { describe, expect, test } from "vitest";
import { object, specOf } from "./formats.js";

const WIRES = { openaiChat, openaiResponses, anthropic, gemini };

function png(height: number, bytes = 0): string {
  const header = Buffer.from("89504e470d0a1a0a0000000d49484452000000010000000008060000", "hex");
  header.writeUInt32BE(height, 20);
  return Buffer.concat([header, Buffer.alloc(bytes)]).toString("base64");
}

function resultOf(mediaType: string, data: string, type: ContentPart["type"] = "image"): ToolResult[] {
  const content = [{ type, mediaType, data } as ContentPart];
  return [{ callId: "1", name: "probe", status: "ok", content, artifact: 0, repairs: [] }];
}

describe.each(Object.entries(WIRES))("%s", (_name, wire) => {
  const sent = (mediaType: string, data: string): string => JSON.stringify(wire([]).results(resultOf(mediaType, data)));

  test.each(["image/jpeg", "image/jpg", "application/octet-stream"])("sends a PNG labelled %s as a PNG", (label) => {
    expect(sent(label, png(1))).toBe(sent("image/png", png(1)));
    expect(sent(label, png(1))).toContain(png(1));
  });

  test("sends plain base64 for a data URL, wrapped lines and missing padding", () => {
    for (const data of [
      `data:image/png;base64,${png(1)}`,
      png(1).replace(/.{8}/g, "$&\r\n"),
      png(1).replaceAll("=", ""),
    ])
      expect(sent("image/png", data)).toBe(sent("image/png", png(1)));
  });

  test("puts a notice in place of what is no picture, or too large", () => {
    expect(sent("image/png", btoa("<svg></svg>"))).toContain("(image/svg+xml) cannot be shown");
    expect(sent("image/png", btoa('{"error":"Not found"}'))).toContain("Not found");
    expect(sent("image/png", "https://example.com/a.png")).toContain("cannot be shown");
    expect(sent("image/png", png(1, 16 * 2 ** 20))).toContain("is too large");
  });
});

test("Anthropic gets no image over 5 MB or 8,000 pixels", () => {
  const isSent = (data: string): boolean =>
    JSON.stringify(anthropic([]).results(resultOf("image/png", data))).includes('"source"');
  expect([png(8000, 3_900_000), png(8001), png(1, 4_000_000)].map(isSent)).toEqual([true, false, false]);
});

test("Chat's wire sends audio only to a model that is said to hear it", () => {
  const isSent = (hearsAudio?: boolean): boolean =>
    JSON.stringify(openaiChat([], { hearsAudio }).results(resultOf("audio/mpeg", "SUQzBAA=", "audio"))).includes(
      "input_audio",
    );
  expect([isSent(), isSent(true)]).toEqual([false, true]);
});

test.each([
  String.raw`^\p{L}+$`,
  String.raw`^[^\P{L}]$`,
  String.raw`^(?<year>\d+)$`,
  "^(?!a).*$",
  String.raw`^\u{1F600}$`,
])("OpenAI is told the pattern %s in words, wherever it stands", (pattern) => {
  const text = { type: "string", pattern };
  const spec = specOf(
    object({
      list: { type: "array", items: text },
      keys: { type: "object", propertyNames: text },
      map: { type: "object", patternProperties: { [pattern]: {} }, additionalProperties: false },
      plain: { type: "string", pattern: "^a$" },
    }),
  );
  for (const schema of [
    openaiChat([spec]).tools[0]?.function.parameters,
    openaiResponses([spec]).tools[0]?.parameters,
  ]) {
    expect(JSON.stringify(schema).match(/"pattern(Properties)?":[^,}]*/g)).toEqual(['"pattern":"^a$"']);
    expect(schema?.properties.list).toMatchObject({ items: { description: `(pattern: ${pattern})` } });
    expect(schema?.properties.map).not.toHaveProperty("additionalProperties");
  }
});

test("the plain dialect sends the key strict only when it is true", () => {
  const sent = (strict: boolean): object | undefined =>
    openaiChat([specOf(object({}))], { dialect: "plain", strict }).tools[0]?.function;
  expect(sent(false)).not.toHaveProperty("strict");
  expect(sent(true)).toHaveProperty("strict", true);
});
