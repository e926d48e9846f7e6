// The toolbox that worker processes serve. Each start of a function is a line in the file that STARTS names.
import { appendFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { type Effect, fromContext, runtime, tool, toolbox } from "toolhaft";
import { z } from "zod";

export type User = { id: string; token: string };

function step(effect: Effect) {
  return tool({
    name: effect,
    description: "Notes that it started, then waits.",
    effect,
    input: z.object({ number: z.number(), wait: z.number().default(0) }),
    inject: { user: fromContext<User>(), password: fromContext<string>(), progress: runtime.progress },
    async execute({ number, wait }, { user, password, progress }) {
      appendFileSync(process.env.STARTS as string, `${number}\n`);
      progress("started");
      // A test can make one worker's calls hang, and leave another's quick.
      await sleep(Number(process.env.WAIT ?? wait));
      if (number % 1000 === 999) throw new Error(`Refused ${user.token} with ${password}.`);
      return `${number} for ${user.id}`;
    },
  });
}

export default toolbox([step("read"), step("idempotent"), step("write")], { actor: ({ user }) => user.id });
