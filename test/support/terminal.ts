import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { BIN, folderWith, ROOT } from "./command.js";

export type Terminal = {
  /** All that a person would see, scrolled-off lines included. */
  screen(): string;
  shows(expected: string | RegExp): Promise<void>;
  /** Types a line and presses Enter. */
  type(line: string): void;
  /** Presses a key by its tmux name, such as `C-c`. */
  press(key: string): void;
};

/** Runs a shell line in a real pseudo-terminal, on a tmux server of its own. `toolhaft` in it is the built command. */
export function terminal(line: string, env: Record<string, string> = {}): Terminal {
  const socket = join(folderWith(), "tmux");
  const tmux = (...words: string[]): string =>
    execFileSync("tmux", ["-u", "-f", "/dev/null", "-S", socket, ...words], {
      cwd: ROOT,
      encoding: "utf8",
      env: { ...process.env, ...env, NODE: process.execPath, BIN },
    });
  const script = `trap : INT; toolhaft() { "$NODE" "$BIN" "$@"; }; ${line}; echo "[status $?]"; sleep 600`;
  tmux("new-session", "-d", "-x", "100", "-y", "40", "bash", "-c", script);
  onTestFinished(() => void tmux("kill-server"));

  const screen = (): string => tmux("capture-pane", "-p", "-J", "-S", "-").replace(/ +$/gm, "").trimEnd();
  return {
    screen,
    shows: (expected) => expect.poll(screen, { timeout: 30_000 }).toMatch(expected),
    type(text) {
      tmux("send-keys", "-l", text);
      tmux("send-keys", "Enter");
    },
    press: (key) => void tmux("send-keys", key),
  };
}
