import { textOf, tool, toolbox } from "toolhaft";
import type { ToolResult } from "toolhaft";
import { expect, test } from "vitest";

const named = (name: string, enabled = true): Parameters<typeof toolbox>[0][number] =>
  tool({ name, description: "Says its name.", enabled: () => enabled, execute: () => name });
const box = toolbox([
  named("send_mail"),
  named("list_mail"),
  named("readFile"),
  named("readfile"),
  named("purge_mail", false),
]);
const call = (name: string): Promise<ToolResult> => box.execute({ id: "1", name, arguments: "{}" });

test.each([
  ["SEND_MAIL", "send_mail"],
  ["\tfunctions.List_Mail ", "list_mail"],
  ["send_mail<|channel|>analysis<|constrain|>json", "send_mail"],
  ["<tool_call>list_mail", "list_mail"],
  ["functions.readFile", "readFile"],
])("%j means %s", async (sent, name) => {
  expect(await call(sent)).toMatchObject({ status: "ok", artifact: name });
});

test.each([
  "READFILE",
  "sendmail",
  "mail",
  "send_mail<|end|>list_mail",
  "send<|end|>_mail",
  "PURGE_MAIL",
  "constructor",
  "__proto__",
  "",
])("%j is unknown", async (sent) => {
  expect(await call(sent)).toMatchObject({ error: { code: "unknown_tool" } });
});

test("a miss lists the nearest names that this caller may use", async () => {
  expect(textOf(await call("snd_mail"))).toContain('The nearest names are "send_mail", "list_mail"');
  expect(textOf(await call("purge"))).not.toContain("purge_mail");
});

test("a huge name gets a short message", async () => {
  expect(textOf(await call("<|".repeat(500_000))).length).toBeLessThan(500);
});
