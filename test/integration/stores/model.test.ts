import { postgresStore } from "toolhaft/postgres";
import { describe, expect, test } from "vitest";
import { checkHistories } from "../../stores/histories/history.js";
import { checkAgainstModel, LEASE } from "../../stores/model.js";
import { checkInStorm } from "../../stores/storm.js";
import { LONG } from "../../support/long.js";
import { BACKENDS, emptyPlace, poolAt, storeAt } from "./backends.js";

describe.each(BACKENDS)("%s", (backend) => {
  const open = async () => storeAt(await emptyPlace(backend), { lease: LEASE });

  test("any order of calls, decisions, aborts, expiry and store faults gives what the model predicts", async () =>
    checkAgainstModel(await open(), LONG ? 300 : 60));

  test("racing clients on a failing store start each write at most once, and only when approved", async () =>
    checkInStorm(await open(), LONG ? 100 : 20));

  test("no history of nested calls makes a payment twice, or says that one which was made did not run", async () => {
    // A listing must find only its own history's records, so each has a new file, or a new schema.
    const pool = backend === "PostgreSQL" ? poolAt(await emptyPlace(backend)) : undefined;
    let count = 0;
    const openEmpty = () => (pool ? postgresStore(pool, { schema: `history_${++count}` }) : storeAt(":memory:"));
    expect(await checkHistories(openEmpty, LONG ? 500 : 25)).toContain("paid");
  });
});
