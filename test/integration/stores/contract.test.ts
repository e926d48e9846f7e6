import { setTimeout as sleep } from "node:timers/promises";
import { storeSuite } from "toolhaft/testing";
import { beforeEach, describe, expect, test } from "vitest";
import { BACKENDS, record, storeAt, emptyPlace } from "./backends.js";

describe.each(BACKENDS)("%s", (backend) => {
  let place: string;
  beforeEach(async () => void (place = await emptyPlace(backend)));

  for (const { name, run } of storeSuite((options) => storeAt(place, options))) test(name, run);

  test("clears old finished records with their logs, however many, and no others", async () => {
    const store = storeAt(place, { retention: 1, lease: 1 });
    const kept = [record("a", "running"), record("b", "waiting"), record("c", "unknown")];
    const old = Array.from({ length: 700 }, (_, position) => record(`old-${position}`, "running"));
    await Promise.all([...kept, ...old].map((each) => store.put(each, undefined)));
    await store.append("old-0", "old-0-running", "1");
    await Promise.all(old.map(({ key, revision }) => store.put(record(key), revision)));
    await sleep(20);

    const later = storeAt(place);
    for (const key of ["new-1", "new-2"]) await later.put(record(key), undefined);
    expect((await Promise.all(old.map(({ key }) => later.get(key)))).filter(Boolean)).toEqual([]);
    expect(await later.log("old-0")).toEqual([]);
    expect(await Promise.all(kept.map(({ key }) => later.get(key)))).toMatchObject(kept);
  });

  test("a process with shorter settings neither clears another's key nor lapses its lease", async () => {
    const patient = storeAt(place, { retention: Infinity });
    await patient.put(record("done"), undefined);
    await patient.put(record("busy", "running"), undefined);
    await sleep(20);
    const hasty = storeAt(place, { retention: 1, lease: 1 });
    await hasty.put(record("other"), undefined);
    expect([await hasty.get("done"), await hasty.get("busy")]).toMatchObject([record("done"), { lapsed: false }]);
  });
});
