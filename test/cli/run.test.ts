import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ended, folderWith, ROOT, startCommand, toolhaft } from "../support/command.js";
import { chatReply, ledger, SUPPORT, TOOLS } from "./fixture.js";

const untimed = (text: string): string => text.replace(/ {2}[\d.]+ m?s$/gm, "");

test("npm start runs the sample, and prints a command that works as printed", () => {
  const printed = execFileSync(process.execPath, [join(SUPPORT, "start.js")], { encoding: "utf8" });
  expect(printed).toContain("model-written");
  const command = /^ {2}(node .*)$/m.exec(printed)?.[1] as string;
  const messages = JSON.parse(
    execFileSync("sh", ["-c", `${command} --json`], { cwd: ROOT, encoding: "utf8" }),
  ) as unknown[];
  expect(messages[2]).toEqual({
    role: "tool",
    tool_call_id: "call_3",
    content: "Refunded $12.00 on order 1042. Receipt R-1.",
  });
});

test("a person sees each call in order, while logs, progress and causes go to standard error", async () => {
  const input = chatReply(
    ["wait", { milliseconds: 50 }],
    ["echo", { text: "a\u001b[2Jb\u202e" }],
    ["misbehave", { how: "refuse" }],
    ["misbehave", { how: "throw" }],
  );
  const { status, stdout, stderr } = await toolhaft(["run", TOOLS, "-"], { input });
  expect(
    untimed(stdout)
      .trimEnd()
      .split("\n\n")
      .map((call) => call.split("\n")),
  ).toEqual([
    ["✓ wait  ok", '  {"milliseconds":50}', "  Waited."],
    ["✓ echo  ok", '  {"text":"a\\u001b[2Jb\\u202e"}', "  a\\u001b[2Jb\\u202e"],
    ["✗ misbehave  tool_error", '  {"how":"refuse"}', "  Not today."],
    ["✗ misbehave  unexpected_error", '  {"how":"throw"}', '  Tool "misbehave" failed (call call_3).'],
    ["4 calls: 2 ok, 2 failed"],
  ]);
  for (const expected of ["wait: halfway", "logged a", "written", "password hunter2"])
    expect(stderr).toContain(expected);
  expect(status).toBe(1);
});

test("a file with a byte order mark and CRLF runs, and its large output arrives whole despite an open timer", async () => {
  const reply = JSON.stringify(JSON.parse(chatReply(["echo", { text: "é", times: 2_000_000 }])), undefined, 2);
  const cwd = folderWith({ "reply.json": `\uFEFF${reply.replaceAll("\n", "\r\n")}` });
  const { status, stdout } = await toolhaft(["run", TOOLS, "reply.json", "--json"], { cwd });
  expect((JSON.parse(stdout) as { content: string }[])[0]?.content === "é".repeat(2_000_000)).toBe(true);
  expect(status).toBe(0);
});

test("neither a reader that leaves nor a tool's stray error stops the other calls", async () => {
  const { env, paid } = ledger();
  const child = startCommand(["run", TOOLS, "-"], { env });
  child.stdout.destroy();
  child.stdin.end(
    chatReply(
      ["misbehave", { how: "stray" }],
      ["wait", { milliseconds: 50 }],
      ["pay_twice", {}],
      ["pay", { amount: 5 }],
    ),
  );
  const stderr = (await child.stderr.toArray()).join("");
  expect(stderr).toContain("outside any call: left behind");
  expect(stderr).toContain("add --yes");
  expect(stderr).not.toContain("EPIPE");
  expect(paid()).toEqual([5]);
});

test("with nobody to ask and no store, a call fails and offers no approval to resume", async () => {
  const { env, paid } = ledger();
  const { status, stdout } = await toolhaft(["call", TOOLS, "pay", '{"amount":60}', "--json"], { env, input: "y\n" });
  expect(JSON.parse(stdout)).toMatchObject({ status: "error", error: { code: "approval_required" } });
  expect([status, paid()]).toEqual([1, []]);
});

test("--yes approves calls and their siblings", async () => {
  const { env, paid } = ledger();
  const { status } = await toolhaft(["run", TOOLS, "-", "--yes"], { env, input: chatReply(["pay_twice", {}]) });
  expect([status, paid()]).toEqual([0, [60, 70]]);
});

test("call mints an id, and leaves out an artifact that is not JSON", async () => {
  const { status, stdout } = await toolhaft(["call", TOOLS, "misbehave", "-", "--json"], { input: '{"how":"circle"}' });
  const content = [{ type: "text", text: "Done." }];
  expect(JSON.parse(stdout)).toEqual({
    callId: expect.stringMatching(/^call_\w{24}$/),
    name: "misbehave",
    status: "ok",
    content,
    repairs: [],
  });
  expect(status).toBe(0);
});

test("an interrupt still gives each call its result", async () => {
  const child = startCommand(["call", TOOLS, "wait", '{"milliseconds":600000}']);
  await once(child.stderr, "readable");
  child.kill("SIGINT");
  const { status, stdout } = await ended(child);
  expect([status, untimed(stdout).split("\n")[0]]).toEqual([130, "✗ wait  aborted"]);
});

test("list shows signatures, specs, and what a provider is sent", async () => {
  const [plain, specs, sent] = await Promise.all([
    toolhaft(["list", join(SUPPORT, "tools.ts")]),
    toolhaft(["list", TOOLS, "--json"]),
    toolhaft(["list", TOOLS, "--provider", "anthropic"]),
  ]);
  expect(plain.stdout).toContain("refund(orderId: string, amount: number, reason?: string)");
  expect(plain.stdout).toContain("write · may need approval · injects customer, db");
  expect((JSON.parse(specs.stdout) as object[])[0]).toMatchObject({
    name: "math.add",
    inputSchema: { required: ["first_number"] },
  });
  expect((JSON.parse(sent.stdout) as object[])[0]).toMatchObject({
    name: "math_add",
    input_schema: { type: "object" },
  });
  expect(sent.stderr).toContain('math.add: The tool is sent as "math_add".');
});

test("help and the version exit 0, and bad usage 2", async () => {
  const { version } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8")) as { version: string };
  expect(await toolhaft(["--version"])).toEqual({ status: 0, stdout: `${version}\n`, stderr: "" });
  expect(await toolhaft(["run", "--help"])).toMatchObject({ status: 0, stdout: expect.stringContaining("<REPLY>") });
  expect(await toolhaft(["lsit"])).toMatchObject({
    status: 2,
    stdout: "",
    stderr: expect.stringContaining("Did you mean list?"),
  });
});
