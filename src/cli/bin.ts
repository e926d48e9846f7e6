#!/usr/bin/env node
import { exit, fail } from "./exit.js";
import { divertLogs } from "./output.js";
import { program } from "./program.js";

divertLogs();
await program().parseAsync().catch(fail);
await exit();
