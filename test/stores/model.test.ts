import { memoryStore } from "toolhaft";
import { test } from "vitest";
import { checkAgainstModel, LEASE } from "./model.js";
import { checkInStorm } from "./storm.js";

test("any order of calls, decisions, aborts, expiry and store faults gives what the model predicts", () =>
  checkAgainstModel(memoryStore({ lease: LEASE }), 300));

test("racing clients on a failing store start each write at most once, and only when approved", () =>
  checkInStorm(memoryStore({ lease: LEASE }), 100));
