import { agent, fromContext, type Model, runtime, textOf, tool, toolbox } from "toolhaft";
import type { Script } from "../../test/support/framework-models.js";
import { type Library, REFUND, SETTLE } from "./library.js";

export function toolhaftModel({ calls, cutOff, onResults }: Script): Model {
  return {
    async generate({ messages }) {
      const last = messages.at(-1);
      if (last?.role !== "tool") {
        const made = calls.map(({ id, name, text }) => ({ id, name, arguments: text }));
        return { text: "", calls: made, finish: cutOff ? "truncated" : "stop" };
      }
      onResults?.(last.results.map((raw) => ({ text: textOf(raw), raw })));
      return { text: "Done.", calls: [], finish: "stop" };
    },
  };
}

export const toolhaft: Library = {
  name: "Toolhaft",
  fixes: {},
  async start({ input, needsApproval: approval, script, signal, ...trial }) {
    const inject = { user: fromContext<string>() };
    const refund = tool({ ...REFUND, input, inject, approval, execute: (order) => trial.refund(order) });
    const settle = tool({
      ...SETTLE,
      input,
      // Under a write, which cannot be entered again, the sibling would be refused rather than paused.
      effect: "idempotent",
      inject: { tools: runtime.tools.required() },
      execute: (order, { tools }) => tools.call(refund, order),
    });
    const box = toolbox([refund, settle], { actor: ({ user }) => user });
    const support = agent({ model: toolhaftModel(script), tools: box });
    const { id, approvals } = await support.run("Go.", { context: { user: "alice" }, signal });
    const [asked] = approvals;
    if (!asked) return undefined;
    return async (user) => {
      // A second decision throws. Going on regardless puts the resume to the test too.
      await box.decide(asked.id, { approved: true }).catch(() => {});
      return support.resume(id, { context: { user } });
    };
  },
};
