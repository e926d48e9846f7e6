import type { Client, ElicitResult } from "@modelcontextprotocol/client";
import { memoryStore, runtime, tool, toolbox } from "toolhaft";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { APPROVE, connectTo, overMcp, REVISIONS, served } from "../support/mcp.js";
import { byToken, failed, shop, text } from "./shop.js";

const large = { name: "refund", arguments: { amount: 80 } };
const context = { user: "alice" };

describe.each(REVISIONS)("approval with a client of %s", (revision) => {
  it("shows the user the repaired input with nothing invisible, and runs once on a yes", async () => {
    const { box, refunds } = shop();
    const questions: string[] = [];
    const client = await overMcp(box, revision, {
      context,
      answer: ({ message }) => (questions.push(message), APPROVE),
    });
    const result = await client.callTool({ name: "refund", arguments: { amount: "80", note: "a\u202eb" } });
    expect(result.content).toEqual(text("Refunded 80."));
    expect(questions).toEqual(['Allow "refund" to run with this input?\n{\n  "amount": 80,\n  "note": "a\\u202eb"\n}']);
    expect(refunds).toEqual(["alice 80"]);
  });

  it.each<ElicitResult>([
    { action: "decline" },
    { action: "cancel", content: { approved: true } },
    { action: "accept" },
    { action: "accept", content: { approved: false } },
    { action: "accept", content: { approved: "true" } },
  ])("denies the call on %j", async (answer) => {
    const { box, refunds } = shop();
    const client = await overMcp(box, revision, { context, answer: () => answer });
    expect(await client.callTool(large)).toMatchObject(failed("denied"));
    expect(refunds).toEqual([]);
  });

  it("gives approval_required to a client that cannot ask, and leaves nothing waiting", async () => {
    const { box, refunds } = shop();
    expect(await (await overMcp(box, revision, { context })).callTool(large)).toMatchObject(
      failed("approval_required"),
    );
    expect([refunds, await box.approvals()]).toEqual([[], []]);
  });

  it("asks the host's approver and not the client, where there is one", async () => {
    const client = await overMcp(shop().box, revision, { context, approver: () => false, answer: () => APPROVE });
    expect(await client.callTool(large)).toMatchObject(failed("denied"));
  });

  it("asks for each sibling that needs it, and runs each once", async () => {
    const { box, refunds } = shop();
    const both = tool({
      name: "both",
      description: "Refund twice.",
      effect: "idempotent",
      inject: { tools: runtime.tools.required() },
      execute: async (_, { tools }) => [
        await tools.call("refund", { amount: 60 }),
        await tools.call("refund", { amount: 70 }),
      ],
    });
    const answer = vi.fn(() => APPROVE);
    await (await overMcp(toolbox([box, both]), revision, { context, answer })).callTool({ name: "both" });
    expect(refunds).toEqual(["alice 60", "alice 70"]);
    expect(answer).toHaveBeenCalledTimes(2);
  });
});

describe("an answer that travels with the repeated call", () => {
  const connect = (url: string, token: string): Promise<Client> =>
    connectTo(url, "2026-07-28", { token, answer: () => APPROVE });
  const send = (client: Client, params: object) =>
    client.callTool({ ...large, ...params }, { allowInputRequired: true });
  const yes = { approval: APPROVE };

  async function asked(store = memoryStore()) {
    const { box, refunds } = shop(store);
    const url = await served(box, byToken);
    const alice = await connect(url, "alice");
    const { requestState } = await send(alice, {});
    return { box, refunds, url, alice, requestState, answer: { requestState, inputResponses: yes } };
  }

  it("runs once, however often and however concurrently it is sent", async () => {
    const { refunds, alice, answer } = await asked();
    const results = [...(await Promise.all([1, 2, 3].map(() => send(alice, answer)))), await send(alice, answer)];
    for (const { content } of results) expect(content).toEqual(text("Refunded 80."));
    expect(refunds).toEqual(["alice 80"]);
  });

  it("runs nothing for other arguments, another tool, another caller or a state that was not issued", async () => {
    const { box, refunds, url, alice, answer } = await asked();
    const [approval] = await box.approvals();
    const attempts = [
      send(alice, { ...answer, arguments: { amount: 800 } }),
      send(alice, { ...answer, name: "whoami" }),
      send(await connect(url, "bob"), answer),
      send(alice, { ...answer, requestState: "0".repeat(32) }),
      send(alice, { ...answer, requestState: approval?.id }),
    ];
    await Promise.all(attempts.map((attempt) => expect(attempt).rejects.toThrow("not issued for this call")));
    expect([refunds, await box.approvals()]).toEqual([[], [approval]]);
  });

  it("asks again when the answer comes unasked, or the state comes without an answer", async () => {
    const { refunds, alice, requestState } = await asked();
    expect(await send(alice, { inputResponses: yes })).toMatchObject({ resultType: "input_required" });
    expect(await send(alice, { requestState })).toMatchObject({ resultType: "input_required" });
    expect(refunds).toEqual([]);
  });

  it("cannot overturn a no", async () => {
    const { refunds, alice, requestState, answer } = await asked();
    await send(alice, { requestState, inputResponses: { approval: { action: "decline" } } });
    expect(await send(alice, answer)).toMatchObject(failed("denied"));
    expect(refunds).toEqual([]);
  });

  it("is denied after a day", async () => {
    const { refunds, alice, answer } = await asked();
    vi.setSystemTime(Date.now() + 25 * 60 * 60 * 1000);
    onTestFinished(() => void vi.useRealTimers());
    expect(await send(alice, answer)).toMatchObject(failed("denied"));
    expect(refunds).toEqual([]);
  });

  it("is taken by another server on the same store, under the same user's new token", async () => {
    const store = memoryStore();
    const { answer } = await asked(store);
    const other = shop(store);
    await send(await connect(await served(other.box, byToken), "alice.refreshed"), answer);
    expect(other.refunds).toEqual(["alice 80"]);
  });
});
