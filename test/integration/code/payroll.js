// A script that pays, pauses and pays again. Run as a program, this kills itself at one write to the store.
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { tool, toolbox } from "toolhaft";
import { codeMode } from "toolhaft/code";
import { sqliteStore } from "toolhaft/sqlite";

const code = `
  const stamp = Date.now() + Math.random();
  const pay = (who, needsApproval) => tools.pay({ who, needsApproval, stamp, at: Date.now(), luck: Math.random() });
  await pay("ann", false);
  await Promise.all([pay("bob", true), pay("cat", false).then(() => pay("dan", true))]);
  await pay("eve", false);
  return stamp;`;

export function openPayroll(folder, { lease, wrap = (store) => store }) {
  const store = sqliteStore(join(folder, "store.db"), { lease });
  const pay = tool({
    name: "pay",
    description: "Pay someone.",
    input: { type: "object", additionalProperties: true },
    approval: ({ needsApproval }) => needsApproval,
    execute: (input) => appendFileSync(join(folder, "ledger"), `${JSON.stringify(input)}\n`),
  });
  const box = codeMode(toolbox([pay], { store: wrap(store) }));
  return { box, store, run: () => box.execute({ id: "1", name: "run_code", arguments: { code } }, { key: "payroll" }) };
}

/** `moment` counts the instants just before and just after each write. */
function dyingAt(moment, store) {
  const pass = () => moment-- === 0 && process.kill(process.pid, "SIGKILL");
  const dying =
    (name) =>
    async (...given) => (pass(), await store[name](...given).finally(pass));
  return { ...store, put: dying("put"), append: dying("append"), remove: dying("remove") };
}

if (process.argv[1] === import.meta.filename) {
  const [folder, task, lease, moment] = process.argv.slice(2);
  const { box, run } = openPayroll(folder, { lease: Number(lease), wrap: (store) => dyingAt(Number(moment), store) });
  let result = await run();
  if (task === "all") {
    for (const { id } of result.pauses) await box.decide(id, { approved: true });
    result = await box.resume(result.approval.id);
  }
  console.log(JSON.stringify(result));
}
