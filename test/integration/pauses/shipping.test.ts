import { type ChildProcess, execFile, fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";
import { type Pause, textOf, toolbox, type ToolResult } from "toolhaft";
import { postgresStore } from "toolhaft/postgres";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { courierAt, startCourier } from "../../../examples/shipping/courier.js";
import { post } from "../../../examples/shipping/http.js";
import { startShop } from "../../../examples/shipping/shop.js";
import { ROOT } from "../../support/command.js";
import { createDatabase } from "../../support/database.js";
import { LONG } from "../../support/long.js";
import type { Settings } from "./doomed-shop.js";

const LANES = 4;
const LOADER = ["--import", "toolhaft/register"];
let database: string;
let pool: pg.Pool;
let worlds = 0;
const children: ChildProcess[] = [];

beforeAll(async () => void (pool = new pg.Pool({ connectionString: (database = await createDatabase()) })));
afterAll(async () => {
  for (const child of children) child.kill("SIGKILL");
  await pool.end();
});

const eventually = <Value>(look: () => Value | Promise<Value>) =>
  vi.waitUntil(look, { timeout: 120_000, interval: 25 });

/** A courier, and tables of their own for any number of shops. */
async function newWorld() {
  const courier = await startCourier();
  const schema = `shop_${worlds++}`;
  const store = postgresStore(pool, { schema });
  async function forkShop(options: Pick<Settings, "lease" | "dieAt">): Promise<{ child: ChildProcess; url: string }> {
    const settings: Settings = { database, schema, courierUrl: courier.url, ...options };
    const child = fork(new URL("doomed-shop.ts", import.meta.url), [JSON.stringify(settings)], { execArgv: LOADER });
    children.push(child);
    return { child, url: ((await once(child, "message")) as [string])[0] };
  }
  return { courier, schema, store, box: toolbox([], { store }), forkShop };
}

/** Ships one order through a shop that dies at one moment, and then through its successor. Gives how many moments it saw. */
async function shipOrder(dieAt?: number): Promise<number | undefined> {
  const { courier, schema, store, box, forkShop } = await newWorld();
  const first = await forkShop({ lease: 2000, dieAt });
  let { url } = first;
  const successor = once(first.child, "exit").then(async () => {
    const shop = await startShop({ store, courier: courierAt(courier.url) });
    url = shop.url;
    return shop;
  });
  // Like a real sender, this repeats a request only until the shop has accepted it once.
  const deliver = (path: string, body?: unknown) =>
    eventually(() =>
      post(url + path, body).then(
        (response) => (response.ok ? (response.json() as Promise<ToolResult>) : undefined),
        () => undefined,
      ),
    );
  const openPause = (kind: Pause["kind"]) => eventually(async () => (await box.pauses({ kind }))[0]);
  const atRest = () => eventually(async () => (await store.list("running")).length === 0);

  await deliver("/orders/17");
  await deliver(`/answers/${(await openPause("question")).id}`, "tue");
  const webhook = await eventually(() => courier.purchases[1]?.webhook);
  await atRest();
  await deliver(new URL(webhook).pathname, { at: "09:30" });
  // Only the timer resumes the call, so nothing here makes up for an answer that it overlooked.
  await eventually(
    async () => (await pool.query(`SELECT FROM ${schema}.toolhaft_records WHERE state <> 'finished'`)).rowCount === 0,
  );

  const place = `with a death at moment ${dieAt}`;
  expect(textOf(await deliver("/orders/17")), place).toBe("Parcel label-1 was picked up on tue at 09:30.");
  expect(courier.purchases, place).toMatchObject([{ service: "label" }, { service: "pickup", day: "tue" }]);
  let moments: number | undefined;
  if (dieAt === undefined) {
    first.child.send("count");
    [moments] = (await once(first.child, "message")) as [number];
    first.child.kill("SIGKILL");
  } else expect(await eventually(() => first.child.signalCode), place).toBe("SIGKILL");
  await Promise.all([successor.then(({ close }) => close()), courier.close()]);
  return moments;
}

test("the example runs as its README says", async () => {
  const { stdout } = await promisify(execFile)(process.execPath, [
    ...LOADER,
    join(ROOT, "examples/shipping/main.ts"),
    database,
  ]);
  expect(stdout).toMatch(/Which day[^]*booked for tue[^]*Parcel label-1 was picked up on tue at 09:30\.\n$/);
});

test("SIGKILL before or after any store write starts no step twice and loses no answer", async () => {
  const moments = (await shipOrder()) as number;
  expect(moments).toBeGreaterThan(40);
  // An odd stride samples moments both before and after a write.
  const queue = Array.from({ length: moments }, (_, moment) => moment)
    .filter((moment) => LONG || moment % 9 === 0)
    .values();
  const lane = async (): Promise<void> => {
    for (const moment of queue) await shipOrder(moment);
  };
  await Promise.all(Array.from({ length: LANES }, lane));
});

test("fifty callers who race through five processes give one answer and one run", async () => {
  const { courier, box, forkShop } = await newWorld();
  const shops = await Promise.all(Array.from({ length: 5 }, () => forkShop({ lease: 30_000 })));
  const race = (path: string, bodyOf: (racer: number) => unknown): Promise<Response[]> =>
    Promise.all(Array.from({ length: 50 }, (_, racer) => post(shops[racer % 5]!.url + path, bodyOf(racer))));
  const statusesOf = (responses: Response[]): Set<number> => new Set(responses.map(({ status }) => status));

  await race("/orders/17", () => ({}));
  const questions = await box.pauses();
  expect(questions).toHaveLength(1);
  expect(statusesOf(await race(`/answers/${questions[0]!.id}`, () => "mon"))).toEqual(new Set([200]));
  const { pathname } = new URL(await eventually(() => courier.purchases[1]?.webhook));
  expect(statusesOf(await race(pathname, (racer) => ({ at: racer })))).toEqual(new Set([400]));
  const scans = await race(pathname, (racer) => ({ at: `#${racer}` }));
  const winners = scans.flatMap(({ ok }, racer) => (ok ? [racer] : []));
  expect(winners).toHaveLength(1);

  const results = await Promise.all((await race("/orders/17", () => ({}))).map((each) => each.json()));
  expect(new Set((results as ToolResult[]).map(textOf))).toEqual(
    new Set([`Parcel label-1 was picked up on mon at #${winners[0]}.`]),
  );
  expect(courier.purchases).toHaveLength(2);
  await courier.close();
});
