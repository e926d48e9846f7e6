import { spawn } from "node:child_process";
import { once } from "node:events";
import { createWriteStream, fstatSync } from "node:fs";
import { Socket } from "node:net";
import type { Writable } from "node:stream";
import { EXIT, untilInterrupted } from "../exit.js";

// Loggers such as pino, native code and child processes write to descriptor 1 itself, which Node cannot redirect in
// a running process. So the command starts again with standard error there, and the real output under another number.
const MARK = "TOOLHAFT_PROTOCOL_OUTPUT";
const DESCRIPTOR = 3;
const PATIENCE = 5000;

/** The stream that only the protocol writes to, if this is the process that has it. */
export function protocolOutput(): Writable | undefined {
  if (process.env[MARK] === undefined) return undefined;
  // A tool may itself start a server.
  delete process.env[MARK];
  const kind = fstatSync(DESCRIPTOR);
  const isPipe = kind.isFIFO() || kind.isSocket();
  return isPipe ? new Socket({ fd: DESCRIPTOR, readable: false }) : createWriteStream("", { fd: DESCRIPTOR });
}

/** Runs this same command in a process that has `protocolOutput()`, and takes its exit status. */
export async function restartWithOwnOutput(): Promise<void> {
  const words = [...process.execArgv, ...process.argv.slice(1)];
  const child = spawn(process.execPath, words, { stdio: [0, 2, 2, 1, "ipc"], env: { ...process.env, [MARK]: "1" } });
  void untilInterrupted().then(() => {
    if (child.connected) child.disconnect();
    setTimeout(() => child.kill("SIGKILL"), PATIENCE);
  });
  await once(child, "exit");
  process.exitCode = child.exitCode ?? EXIT.failed;
}

/** Resolves when the process that started this one was told to stop, or is gone. */
export async function untilAbandoned(): Promise<void> {
  if (process.connected) await once(process, "disconnect");
}
