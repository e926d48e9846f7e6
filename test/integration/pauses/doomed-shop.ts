// The shipping example as a process that kills itself at one moment: 0 is before its first store write, 1 after it, and so on.
import pg from "pg";
import type { Store } from "toolhaft";
import { postgresStore } from "toolhaft/postgres";
import { courierAt } from "../../../examples/shipping/courier.js";
import { startShop } from "../../../examples/shipping/shop.js";

export type Settings = { database: string; schema: string; courierUrl: string; lease: number; dieAt?: number };

const { database, schema, courierUrl, lease, dieAt } = JSON.parse(process.argv[2]!) as Settings;
const real = postgresStore(new pg.Pool({ connectionString: database, max: 4 }), { schema, lease });
let moments = 0;

function pass(): void {
  if (moments++ === dieAt) process.kill(process.pid, "SIGKILL");
}

function mortal<Given extends unknown[]>(write: (...given: Given) => Promise<boolean>): typeof write {
  return (...given) => {
    pass();
    return write(...given).finally(pass);
  };
}

const store: Store = {
  ...real,
  put: mortal((...given) => real.put(...given)),
  append: mortal((...given) => real.append(...given)),
  remove: mortal((...given) => real.remove(...given)),
};
const { url } = await startShop({ store, courier: courierAt(courierUrl) });
process.on("message", () => process.send!(moments));
process.send!(url);
