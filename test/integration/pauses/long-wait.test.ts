import { postgresStore } from "toolhaft/postgres";
import { test } from "vitest";
import { ENTRIES } from "../../pauses/entries.js";
import { waitNinetyDays } from "../../pauses/long-wait.js";
import { emptyPlace, poolAt, storeAt } from "../stores/backends.js";

test.each(ENTRIES)("under %s, every kind of pause waits 90 days in SQLite", async (way) => {
  const file = await emptyPlace("SQLite");
  await waitNinetyDays(way, { open: () => storeAt(file) });
});

test.each(ENTRIES)("under %s, every kind of pause waits 90 days in PostgreSQL", async (way) => {
  const pool = poolAt(await emptyPlace("PostgreSQL"));
  await waitNinetyDays(way, {
    open: () => postgresStore(pool),
    // The server's clock cannot be moved on, so every deadline is moved back.
    age: (milliseconds) =>
      pool.query("UPDATE toolhaft_records SET deadline = deadline - $1::interval", [`${milliseconds / 1000} seconds`]),
  });
});
