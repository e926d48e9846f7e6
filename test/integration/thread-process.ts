// One turn of a thread on the SQLite file in its first argument. It pays, and then its model never answers.
import { sqliteStore } from "toolhaft/sqlite";
import { desk } from "../agent/support.js";

const store = sqliteStore(process.argv[2] as string, { lease: 2000 });
const paid: number[] = [];
const hang = (): Promise<never> => new Promise(() => console.log(`paid ${paid.join()}`));
const { thread } = desk([{ calls: [{ name: "refund", arguments: { order: "17", amount: 20 } }] }, hang], {
  store,
  paid,
});
console.log((await thread.send("Refund", { approver: () => true })).status);
