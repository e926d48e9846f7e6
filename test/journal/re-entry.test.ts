import fc from "fast-check";
import { CallError, memoryStore, type Siblings, steps, textOf, tool, toolbox, ToolError } from "toolhaft";
import { describe, expect, it, vi } from "vitest";
import { approvalIdOf, artifactOf, callOf, outcomeOf, sleep } from "../support/calls.js";
import { description, shop } from "./shop.js";

describe("a parent that is entered again", () => {
  /** What the parent gets from its read, in each of its two entries. */
  async function seenOf(look: () => unknown): Promise<unknown[]> {
    const seen: unknown[] = [];
    await shop(
      async (tools) => [seen.push(await tools.call("look").catch((error: unknown) => error)), await tools.call("ship")],
      { look },
    ).finish();
    return seen;
  }

  it("gets each kind of value intact", async () => {
    const cycle: Record<string, unknown> = { at: new Date(5), none: undefined, big: 5n, list: [undefined, Number.NaN] };
    cycle.self = new Map<unknown, unknown>([[new Set([1]), cycle]]);
    for (const value of [
      undefined,
      cycle,
      new Uint8Array([1, 2]),
      Buffer.from("hi"),
      JSON.parse('{"__proto__":{"a":1}}'),
    ]) {
      expect(await seenOf(() => value)).toStrictEqual([value, value]);
    }
  });

  it("gets an instance as plain data", async () => {
    class Cart {
      total = 30;
      onPay = (): void => {};
    }
    expect((await seenOf(() => new Cart()))[1]).toStrictEqual({ total: 30, onPay: undefined });
  });

  it("gets a failure that it caught, but never an unexpected error's text", async () => {
    const look = vi
      .fn<() => unknown>()
      .mockRejectedValueOnce(new ToolError("Down."))
      .mockRejectedValueOnce(new Error("hunter2"));
    expect((await seenOf(look))[1]).toEqual(Object.assign(new ToolError("Down."), { callId: expect.any(String) }));
    const [, replayed] = await seenOf(look);
    expect(replayed).toBeInstanceOf(CallError);
    expect([(replayed as CallError).code, String(replayed).includes("hunter2"), look.mock.calls.length]).toEqual([
      "unexpected_error",
      false,
      2,
    ]);
  });

  it("runs a failed read again on a retry, and no other", async () => {
    const looks: string[] = [];
    const look = (what: string): unknown => (looks.push(what) === 2 ? JSON.parse("{") : what);
    const body = async (tools: Siblings) => [
      await tools.call("look", { what: "a" }),
      await tools.call("pay"),
      await tools.call("look", { what: "b" }),
    ];
    const { finish, paid } = shop(body, { look, parent: { retry: { attempts: 2 } } });
    expect([outcomeOf(await finish()), looks, paid.length]).toEqual(["ok", ["a", "b", "b"], 1]);
  });

  it("sees its nested calls end in the order that they first did", async () => {
    const branch = fc.array(
      fc.record({ name: fc.constantFrom("look", "look", "pay", "ship"), delay: fc.nat(3), fails: fc.boolean() }),
      { minLength: 1, maxLength: 3 },
    );
    const property = fc.asyncProperty(
      fc.array(branch, { minLength: 2, maxLength: 4 }),
      fc.option(fc.constant("k"), { nil: undefined }),
      async (branches, key) => {
        const entries: string[][] = [];
        async function body(tools: Siblings): Promise<void> {
          const seen: string[] = [];
          entries.push(seen);
          await Promise.all(
            branches.map(async (calls, at) => {
              for (const { name, delay, fails } of calls) {
                // Each input depends on all that has ended so far, so another order would ask for other writes.
                const what = JSON.stringify([delay, fails, at, seen.length]);
                await tools
                  .call(name, { what })
                  .catch((error: unknown) => (error instanceof ToolError ? undefined : Promise.reject(error)));
                seen.push(what);
              }
            }),
          );
        }
        async function look(what: string): Promise<void> {
          const [delay, fails] = JSON.parse(what) as [number, boolean];
          await sleep(delay);
          if (fails) throw new ToolError("Down.");
        }
        const { finish, paid } = shop(body, { look });
        expect(outcomeOf(await finish(key))).toBe("ok");
        for (const seen of entries) expect(entries.at(-1)!.slice(0, seen.length)).toEqual(seen);
        expect(paid).toHaveLength(branches.flat().filter(({ name }) => name !== "look").length);
      },
    );
    await fc.assert(property, { seed: 14, numRuns: 100 });
  });

  it("runs its finally at a pause, and has every pause in one result", async () => {
    const ended = vi.fn();
    const { box } = shop(async (tools) => {
      const [first, second] = [tools.call("ship", { what: "a" }), tools.call("ship", { what: "b" })];
      try {
        return [await first, await second];
      } finally {
        ended();
      }
    });
    expect(await box.execute(callOf("parent"))).toMatchObject({
      pauses: [{ input: { what: "a" } }, { input: { what: "b" } }],
    });
    expect(ended).toHaveBeenCalledOnce();
  });
});

describe.concurrent("another path", () => {
  it.for<[string, (tools: Siblings, entry: number) => unknown, string[]]>([
    [
      "a write with another input",
      (tools, entry) => tools.call("pay", { what: `${entry}` }).then(() => tools.call("ship")),
      ["1"],
    ],
    ["another input for the write that it paused on", (tools, entry) => tools.call("ship", { what: `${entry}` }), []],
    [
      "such a write, not awaited",
      (tools, entry) => (void tools.call("pay", { what: `${entry}` }), tools.call("ship")),
      ["1", "ship"],
    ],
    [
      "such a write beside the pause",
      (tools, entry) => Promise.allSettled([tools.call("pay", { what: `${entry}` }), tools.call("ship")]),
      ["1", "ship"],
    ],
  ])("stops a parent that asks for %s", async ([_what, body, expected], { expect }) => {
    let entries = 0;
    const { finish, paid } = shop((tools) => body(tools, ++entries));
    const result = await finish();
    expect([outcomeOf(result), paid]).toEqual(["outcome_unknown", expected]);
    expect(String(result.status === "error" && result.error.cause)).toMatch(
      /asked for the write "(pay|ship)" in place of.*same input/,
    );
    expect(textOf(result)).not.toContain("in place of");
  });

  it("stops a tool with steps at any other write, and lets it go on once it is mended", async ({ expect }) => {
    const store = memoryStore();
    const paid: string[] = [];
    const deploy = (name: string) =>
      toolbox(
        [
          tool({
            name: "pay",
            description,
            inject: { steps },
            execute: (_, { steps }) =>
              steps.run(name, () => paid.push(name)).then(() => steps.ask("ok", { message: "Well?" })),
          }),
        ],
        { store },
      );
    const id = approvalIdOf(await deploy("card").execute(callOf("pay")));
    await deploy("bank").answer(id, "yes");
    expect(outcomeOf(await deploy("bank").resume(id))).toBe("outcome_unknown");
    const mended = deploy("card");
    await mended.settle((await mended.unknownOutcomes())[0]!.id, { happened: false });
    expect([artifactOf(await mended.resume(id)), paid]).toEqual(["yes", ["card"]]);
  });

  it("lets a parent skip what its own data says is done", async ({ expect }) => {
    const { finish, paid } = shop(async (tools) => {
      for (const what of ["a", "b", "c"]) {
        if (!paid.includes(what)) await tools.call("pay", { what });
        if (!paid.includes(`ship ${what}`)) await tools.call("ship", { what });
      }
    });
    expect([outcomeOf(await finish("k")), paid]).toEqual(["ok", ["a", "ship a", "b", "ship b", "c", "ship c"]]);
  });

  it("lets a retry skip what is done and make the next write", async ({ expect }) => {
    const { finish, paid } = shop(
      async (tools) => {
        await tools.call("pay", { what: `${paid.length}` });
        if (paid.length < 3) throw new Error("flaky");
      },
      { parent: { retry: { attempts: 3 } } },
    );
    expect([outcomeOf(await finish()), paid]).toEqual(["ok", ["0", "1", "2"]]);
  });

  it("waits for a branch that is slow with work of its own", async ({ expect }) => {
    let entries = 0;
    const { finish, paid } = shop((tools) => {
      const isFirst = ++entries === 1;
      const slow = (isFirst ? Promise.resolve() : sleep(600)).then(() => tools.call("pay", { what: "old" }));
      return Promise.all([slow, tools.call("ship"), isFirst || tools.call("pay", { what: "new" })]);
    });
    expect([outcomeOf(await finish()), paid.toSorted()]).toEqual(["ok", ["new", "old", "ship"]]);
  });

  it("takes the approval that a parent no longer asks for off the list", async ({ expect }) => {
    let entries = 0;
    const { box, finish } = shop((tools) =>
      Promise.all((++entries === 1 ? ["a", "b"] : ["a"]).map((what) => tools.call("ship", { what }))),
    );
    expect([outcomeOf(await finish()), await box.approvals()]).toEqual(["ok", []]);
  });
});
