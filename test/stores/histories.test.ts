import { memoryStore } from "toolhaft";
import { expect, test } from "vitest";
import { LONG } from "../support/long.js";
import { checkHistories } from "./histories/history.js";

// HISTORIES=FIRST_SEED+COUNT plays other histories, such as the one that a failure names.
const [firstSeed = 1, count = LONG ? 100_000 : 400] = process.env.HISTORIES?.split("+").map(Number) ?? [];

test("no history makes a payment twice, or says that one which was made did not run", { timeout: 0 }, async () => {
  const seen = await checkHistories(() => memoryStore(), count, firstSeed);
  const pauses = ["approved", "edited", "denied", "question", "event", "client"];
  const endings = ["run done", "run aborted", "run failed", "call ok", "call outcome_unknown", "completed"];
  expect(seen).toEqual(
    expect.arrayContaining([...pauses, ...endings, "settled true", "ready run done", "ready call ok"]),
  );
});
