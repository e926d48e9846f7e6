import { describe, test } from "vitest";
import { checkAgainstModel, LEASE } from "../../stores/model.js";
import { checkInStorm } from "../../stores/storm.js";
import { LONG } from "../../support/long.js";
import { BACKENDS, storeAt, emptyPlace } from "./backends.js";

describe.each(BACKENDS)("%s", (backend) => {
  const open = async () => storeAt(await emptyPlace(backend), { lease: LEASE });

  test("any order of calls, decisions, aborts, expiry and store faults gives what the model predicts", async () =>
    checkAgainstModel(await open(), LONG ? 300 : 60));

  test("racing clients on a failing store start each write at most once, and only when approved", async () =>
    checkInStorm(await open(), LONG ? 100 : 20));
});
