#!/usr/bin/env node
import { exit, fail } from "./exit.js";
import { divertLogs } from "./output.js";
import { program } from "./program.js";

const stalled = new Promise<never>((_resolve, reject) => {
  process.once("beforeExit", () =>
    reject(new Error("A module or a tool waits for a promise that nothing can settle.")),
  );
});

divertLogs();
await Promise.race([program().parseAsync(), stalled]).catch(fail);
await exit();
