// The program of a script's thread. scripts/bundle-sandbox.js makes one string of it and all that it imports.
import { type MessagePort, parentPort } from "node:worker_threads";
import { DEFAULT_LIMITS } from "../limits.js";
import type { Drop, Reply, Start } from "../messages.js";
import { Guest } from "./guest.js";
import { Machine } from "./machine.js";

declare const QUICKJS_BASE64: string;

const port = parentPort as MessagePort;

async function serve(): Promise<void> {
  const wasm = await WebAssembly.compile(Buffer.from(QUICKJS_BASE64, "base64"));
  // The first machine is slow to make, and a script's clock must not run meanwhile.
  let machine: Machine | undefined = await Machine.create(wasm, DEFAULT_LIMITS.memoryBytes);
  let guest: Guest | undefined;

  async function obey(message: Start | Reply | Drop): Promise<void> {
    if (message.type === "start") {
      const { memoryBytes } = message.limits;
      if (machine?.memoryBytes !== memoryBytes) machine = await Machine.create(wasm, memoryBytes);
      guest = new Guest(machine, message);
      port.postMessage(guest.begin());
    } else if (message.type === "reply") port.postMessage(guest?.resume(message));
    else {
      if (guest?.wasCutShort || !machine?.reset()) machine = undefined;
      guest = undefined;
    }
  }

  port.on("message", (message: Start | Reply | Drop) => void obey(message));
  port.postMessage("ready");
}

// A rejection ends the thread, and the host hears of that as an error.
void serve();
