// A program with a toolbox on a durable store, which workers.ts starts and drives. Node runs it as it is.
import { appendFileSync, existsSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { agent, type Model, runtime, type Store, textOf, tool, toolbox, type ToolResult } from "toolhaft";
import { postgresAudit, postgresStore } from "toolhaft/postgres";
import { sqliteAudit, sqliteStore, type StoreOptions } from "toolhaft/sqlite";
import { z } from "zod";

export type WorkerSettings = StoreOptions & {
  place: string;
  /** The file that gets a line each time a refund starts. */
  ledger: string;
  /** Gives the toolbox a quota of this many refunds, and an audit trail in the store's database. */
  quota?: number;
  /** The process sends itself this signal at this step, counting from 1, or at the first step of this name. */
  stopAt?: [step: number | string, signal: "SIGKILL" | "SIGSTOP"];
};
export type Request = { name: "refund" | "close_account"; order: string; amount: number };
export type Commands = ReturnType<typeof serve>;

function serve({ place, ledger, stopAt, quota, ...options }: WorkerSettings) {
  let steps = 0;
  function step(name: string): void {
    if (++steps !== stopAt?.[0] && name !== stopAt?.[0]) return;
    writeFileSync(`${ledger}.step`, name);
    process.kill(process.pid, stopAt[1]);
  }
  async function stepping<T>(name: string, perform: () => Promise<T>): Promise<T> {
    step(`before ${name}`);
    const answer = await perform();
    step(`after ${name}`);
    return answer;
  }

  const pool = place.startsWith("postgres:") ? new pg.Pool({ connectionString: place, max: 4 }) : undefined;
  const real = pool ? postgresStore(pool, options) : sqliteStore(place, options);
  const store: Store = {
    ...real,
    put: (record, expected) => stepping(`put ${record.state}`, () => real.put(record, expected)),
    append: (key, revision, entry) => stepping("append", () => real.append(key, revision, entry)),
  };

  const input = z.object({ order: z.string(), amount: z.number() });
  const refund = tool({
    name: "refund",
    description: "Refunds an order.",
    input,
    approval: ({ amount }) => amount > 50,
    async execute({ order }) {
      appendFileSync(ledger, `${order}\n`);
      step("in the tool");
      while (order.startsWith("held") && !existsSync(`${ledger}.${order}`)) await sleep(10);
      await sleep(order.startsWith("slow") ? 3 * store.lease : 1);
      return `${order} by ${process.pid}`;
    },
  });
  const closeAccount = tool({
    name: "close_account",
    description: "Refunds the fee, then the order.",
    input,
    effect: "idempotent",
    inject: { tools: runtime.tools.required() },
    async execute({ order, amount }, { tools }) {
      await tools.call(refund, { order: `${order} fee`, amount: 1 });
      return tools.call(refund, { order, amount });
    },
  });
  const trail = quota === undefined ? undefined : pool ? postgresAudit(pool) : sqliteAudit(place);
  const box = toolbox([refund, closeAccount], {
    store,
    quotas: quota === undefined ? [] : [{ name: "refunds", tools: ["refund"], limit: quota, every: 365 * 86_400_000 }],
    audit: trail && ((entry) => stepping(`audit ${entry.type}`, () => trail(entry))),
  });

  // Asks for two refunds in one step, and then ends the run.
  const model: Model = {
    async generate({ messages: [first, ...later] }) {
      const order = first?.role === "user" ? textOf(first) : "";
      const refunds =
        later.length > 0
          ? []
          : [
              { order: `${order} fee`, amount: 1 },
              { order, amount: 80 },
            ];
      const calls = refunds.map((sent) => ({ id: sent.order, name: "refund", arguments: sent }));
      return { text: "On it.", calls, finish: "stop" };
    },
  };
  const support = agent({ model, tools: box });

  const execute = ({ name, ...sent }: Request): Promise<ToolResult> =>
    box.execute({ id: "call", name, arguments: sent }, { key: sent.order });
  const decide = (id: string, approved: boolean): Promise<boolean> =>
    box.decide(id, { approved, by: String(process.pid) }).then(
      () => true,
      () => false,
    );

  return {
    execute,
    decide,
    resume: (id: string): Promise<ToolResult> => box.resume(id),
    /** Takes a request as far as it can go, approving whatever it asks. */
    async complete(request: Request): Promise<ToolResult> {
      const result = await execute(request);
      if (result.status !== "pending") return result;
      await decide(result.approval.id, true);
      return box.resume(result.approval.id);
    },
    async completeRun(order: string) {
      const run = await support.run(order, { id: order });
      for (const { id } of run.approvals) await decide(id, true);
      return run.status === "paused" ? support.resume(order) : run;
    },
    audited: async () => (await trail?.entries({ limit: Infinity })) ?? [],
    unknownOutcomes: () => box.unknownOutcomes(),
    settle: (id: string, happened: boolean) => box.settle(id, { happened }),
  };
}

let commands: Record<string, (...parameters: never[]) => Promise<unknown>>;
process.on("disconnect", () => process.exit());
process.on("message", ({ id, name, parameters }: { id: number; name: string; parameters: never[] }) => {
  // Opened by the first command, so that processes which are told at once also set the store up at once.
  commands ??= serve(JSON.parse(process.argv[2]!) as WorkerSettings);
  commands[name]!(...parameters).then(
    (value) => process.send!({ id, value }),
    (error: unknown) => process.send!({ id, error: String(error) }),
  );
});
process.send!("ready");
