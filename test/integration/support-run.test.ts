import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";

it("finishes in a new process, with one refund, a support run that paused and was killed", () => {
  const folder = mkdtempSync(join(tmpdir(), "toolhaft-support-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const desk = (role: string) =>
    spawnSync(process.execPath, [join(import.meta.dirname, "support-desk.ts"), folder, role], { encoding: "utf8" });

  expect(desk("start").signal).toBe("SIGKILL");
  const done = { status: "done", text: "Refunded.", state: { order: "17" }, messages: 8 };
  expect(JSON.parse(desk("finish").stdout)).toEqual({ ...done, requests: 1 });
  expect(JSON.parse(desk("finish").stdout)).toEqual({ ...done, requests: 0 });
  expect(readFileSync(join(folder, "ledger"), "utf8")).toBe(
    "order 17\npolicy on damage\npaused\nrefund of 17 to ann\n",
  );
});
