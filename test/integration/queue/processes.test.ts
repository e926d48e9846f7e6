import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { Pool } from "pg";
import { textOf, toolbox } from "toolhaft";
import { postgresStore } from "toolhaft/postgres";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { ended, ROOT, toolhaft } from "../../support/command.js";
import { createDatabase } from "../../support/database.js";
import { call, codeOf, until, useRedis } from "./harness.js";
import { type Shop, SHOP, SHOP_CONTEXT, shopOn } from "./processes.js";
import box from "./shop.js";

const fleet = useRedis();
let database: string;
beforeAll(async () => void (database = await createDatabase()));

const context = { user: { id: "alice", token: "secret-token" } };
const hanging = { env: { WAIT: "600000" } };

function openShop(store = database): Shop {
  return shopOn("--redis", fleet.redis.url, "--queue", fleet.queue, "--store", store, "--lease", "1500");
}

/** Runs a user's program, in which `connection` and `queue` are this test's. */
function program(body: string): ChildProcessWithoutNullStreams {
  const source = `
    import { tool, toolbox } from "toolhaft";
    import { queuedTools, toolWorker } from "toolhaft/bullmq";
    const { connection, queue } = ${JSON.stringify({ connection: fleet.redis.url, queue: fleet.queue })};
    const wait = () => (console.log("started"), new Promise((resolve) => setTimeout(resolve, 1000, "done")));
    const box = toolbox([tool({ name: "slow", description: "Waits.", effect: "read", timeout: 8000, execute: wait })]);
    ${body}`;
  const child = spawn(process.execPath, ["--input-type=module", "--eval", source], { cwd: ROOT });
  onTestFinished(() => void child.kill("SIGKILL"));
  return child;
}

test.each(["read", "idempotent"])("a call to a %s tool is tried again when its worker is killed", async (name) => {
  const shop = openShop();
  const { child } = await shop.startWorker(hanging);
  const result = toolbox(fleet.tools(box)).execute(call(name, { number: 1 }), { context });
  await until(() => shop.starts().length);
  child.kill("SIGKILL");
  await shop.startWorker({ node: process.env.NODE20 });
  expect(textOf(await result)).toBe("1 for alice");
  expect(shop.starts()).toEqual([1, 1]);
});

test.each([0, 1])(
  "a write whose worker is killed is of unknown outcome before its timeout, with %i other workers",
  async (others) => {
    const url = await createDatabase();
    const shop = openShop(url);
    const { child } = await shop.startWorker(hanging);
    const result = toolbox(fleet.tools(box)).execute(call("write", { number: 1 }), { context, key: "k" });
    await until(() => shop.starts().length);
    if (others) await shop.startWorker();
    child.kill("SIGKILL");
    expect(codeOf(await result)).toBe("outcome_unknown");
    expect(textOf(await result)).toContain("was lost while it ran");

    const pool = new Pool({ connectionString: url });
    onTestFinished(() => pool.end());
    expect(await toolbox([], { store: postgresStore(pool) }).unknownOutcomes()).toMatchObject([
      { name: "write", actor: "alice" },
    ]);
    if (!others) await shop.startWorker();
    const repeat = await toolbox(fleet.tools(box)).execute(call("write", { number: 1 }), { context, key: "k" });
    expect([codeOf(repeat), shop.starts()]).toEqual(["outcome_unknown", [1]]);
  },
);

test("the command finishes its running write at SIGTERM, and exits with 0", async () => {
  const shop = openShop();
  const { child } = await shop.startWorker();
  const result = toolbox(fleet.tools(box)).execute(call("write", { number: 1, wait: 2000 }), { context });
  await until(() => shop.starts().length);
  child.kill("SIGTERM");
  expect(await once(child, "exit")).toEqual([0, null]);
  expect(codeOf(await result)).toBe("ok");
});

test("a program's worker drains at SIGTERM, and its caller ends with no close()", async () => {
  const worker = program(
    `await toolWorker(box, { connection, queue }).ready; console.error("ready"); setInterval(() => {}, 1000);`,
  );
  await once(worker.stderr, "data");
  const caller = ended(program("console.log(await queuedTools(box, { connection, queue })[0].invoke());"));
  await once(worker.stdout, "data");
  worker.kill("SIGTERM");
  expect(await once(worker, "exit")).toEqual([0, null]);
  expect(await caller).toEqual({ status: 0, stdout: "done\n", stderr: "" });
});

test("a program with its own SIGTERM listener decides when to end", async () => {
  const child = program(`
    const worker = toolWorker(box, { connection, queue });
    process.once("SIGTERM", () => worker.close().then(() => setTimeout(() => (process.exitCode = 7), 100)));
    await worker.ready;
    console.log("ready");`);
  await once(child.stdout, "data");
  child.kill("SIGTERM");
  expect(await once(child, "exit")).toEqual([7, null]);
});

test.each(["before it starts", "while it runs"])(
  "a program ends by itself after close() when Redis went down %s",
  async (when) => {
    onTestFinished(() => fleet.redis.start());
    if (when === "before it starts") await fleet.redis.halt();
    const child = program(`
    const worker = toolWorker(box, { connection, queue, onError() {} });
    const [slow] = queuedTools(box, { connection, queue });
    console.log(await slow.invoke({}, { signal: AbortSignal.timeout(3000) }).catch((error) => error.code));
    await worker.close();`);
    const exit = once(child, "exit");
    if (when === "while it runs") await once(child.stdout, "data").then(() => fleet.redis.halt());
    expect(await exit).toEqual([0, null]);
  },
);

test("the command explains bad usage, with status 2", async () => {
  const redis = ["--redis", fleet.redis.url];
  const cases: [string[], RegExp][] = [
    [[], /--redis redis:/],
    [[...redis, "--context", SHOP_CONTEXT], /memory store/],
    [[...redis, "--store", database], /--context FILE/],
    [[...redis, "--store", `${database}_missing`], /Cannot use the store.*does not exist/],
    [[...redis, "--store", fleet.redis.url], /postgres:\/\/ URL/],
    [[...redis, "--rate", "fast"], /100\/1000/],
    [[...redis, "--concurrency", "0"], /positive whole number/],
  ];
  for (const [flags, message] of cases) {
    const { status, stderr } = await toolhaft(["worker", SHOP, ...flags], {
      env: { REDIS_URL: undefined, TOOLHAFT_STORE: undefined },
    });
    expect([status, stderr]).toEqual([2, expect.stringMatching(message)]);
  }
});
