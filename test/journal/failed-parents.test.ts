import { type Middleware, type Siblings, textOf, ToolError } from "toolhaft";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { approvalIdOf, callOf, outcomeOf } from "../support/calls.js";
import { shop } from "./shop.js";

const failAfter = (name: string) => async (tools: Siblings) => {
  await tools.call(name);
  throw new ToolError("Out of stock.");
};

describe("the key of a parent that failed", () => {
  it("is not another call's once the parent has written", async () => {
    const { box, paid } = shop(failAfter("pay"));
    await box.execute(callOf("parent"), { key: "k" });
    expect(outcomeOf(await box.execute(callOf("pay"), { key: "k" }))).toBe("key_conflict");
    expect(outcomeOf(await box.execute(callOf("parent"), { key: "k" }))).toBe("tool_error");
    expect(paid).toHaveLength(1);
  });

  it("is free if the parent only read, and the call that takes it is charged and audited", async () => {
    const trail: string[] = [];
    const { box } = shop(failAfter("look"), {
      quotas: [{ name: "payments", tools: ["pay"], limit: 1, every: 86_400_000 }],
      audit: ({ type, name }) => name === "pay" && trail.push(type),
    });
    await box.execute(callOf("parent"), { key: "k" });
    expect(outcomeOf(await box.execute(callOf("pay"), { key: "k" }))).toBe("ok");
    expect(outcomeOf(await box.execute(callOf("pay")))).toBe("denied");
    expect(trail).toEqual(["started", "finished", "refused"]);
  });
});

describe("a parent's finished writes are named", () => {
  const named = { error: { completed: ["pay"] } };

  it("when its value is refused", async () => {
    const { finish } = shop((tools) => tools.call("pay"), { parent: { output: z.number() } as never });
    const result = await finish();
    expect([outcomeOf(result), result]).toMatchObject(["invalid_output", named]);
    expect(textOf(result)).toContain('"pay"');
  });

  it.each([new Error("Down."), new ToolError("No.")])("when middleware then throws %s", async (error) => {
    const refuse: Middleware = async (call, next) => {
      const result = await next(call);
      return call.name === "parent" ? Promise.reject(error) : result;
    };
    const result = await shop((tools) => tools.call("pay"), { middleware: [refuse] }).finish();
    expect(result).toMatchObject(named);
    expect(textOf(result)).toContain('"pay"');
  });

  it("when a rule denies its resume", async () => {
    let verdict: { deny: string } | undefined;
    const { box } = shop((tools) => tools.call("pay").then(() => tools.call("ship")), { policy: [() => verdict] });
    const id = approvalIdOf(await box.execute(callOf("parent")));
    await box.decide(id, { approved: true });
    verdict = { deny: "Frozen." };
    const result = await box.resume(id);
    expect(result).toMatchObject(named);
    expect(textOf(result)).toContain('"pay"');
  });
});
