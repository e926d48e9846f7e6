// The program of a script's thread. scripts/bundle-sandbox.js makes one string of it and all that it imports.
import { type MessagePort, parentPort } from "node:worker_threads";
import type { Drop, Reply, Start } from "../messages.js";
import { Guest, prepareImage } from "./guest.js";

declare const QUICKJS_BASE64: string;

const port = parentPort as MessagePort;

async function serve(): Promise<void> {
  const image = await prepareImage(Buffer.from(QUICKJS_BASE64, "base64"));
  let guest: Guest | undefined;

  async function obey(message: Start | Reply | Drop): Promise<void> {
    if (message.type === "start") {
      guest = await Guest.from(image, message);
      port.postMessage(guest.begin());
    } else if (message.type === "reply") port.postMessage(guest?.resume(message));
    else guest = undefined;
  }

  port.on("message", (message: Start | Reply | Drop) => void obey(message));
  port.postMessage("ready");
}

// A rejection ends the thread, and the host hears of that as an error.
void serve();
