// The toolbox that worker processes serve. Each start of a function is a line in the file that STARTS names.
import { appendFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { type Effect, fromContext, runtime, steps, tool, toolbox } from "toolhaft";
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

const ask = tool({
  name: "ask",
  description: "Notes a number, waits, asks a question, then notes the next number.",
  input: z.object({ number: z.number() }),
  inject: { steps, user: fromContext<User>(), progress: runtime.progress },
  async execute({ number }, { steps, user, progress }) {
    await steps.run("first", () => appendFileSync(process.env.STARTS as string, `${number}\n`));
    progress("started");
    await sleep(Number(process.env.WAIT ?? 0));
    const answer = await steps.ask("sure", { message: "Sure?", schema: z.string() });
    await steps.run("second", () => appendFileSync(process.env.STARTS as string, `${number + 1}\n`));
    return `${answer} for ${user.id}`;
  },
});

export default toolbox([step("read"), step("idempotent"), step("write"), ask], { actor: ({ user }) => user.id });
